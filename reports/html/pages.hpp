#pragma once

#include <string>

#include "core/value.hpp"


/// Each function returns one command's report: a whole HTML file that needs no other.
namespace weft::reports::html {


// These take the command's JSON document.

std::string collective_page(const Value& document);
std::string score_page(const Value& document);
std::string calibrate_page(const Value& document);
std::string sweep_page(const Value& document);
/// The search must have a candidate.
std::string search_page(const Value& document);
/// The document must have `details.page`.
std::string run_page(const Value& document);
std::string compare_page(const Value& document);

}  // namespace weft::reports::html
