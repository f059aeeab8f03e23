#pragma once

#include <string>

#include "core/value.hpp"

/// Each function makes a command's result document into a whole HTML file that needs no other.
namespace weft::reports::html {

/// The document must have `details.page`.
std::string run_page(const Value& document);
/// Of a run of a service.
std::string service_page(const Value& document);
std::string collective_page(const Value& document);
std::string synthesis_page(const Value& document);
std::string score_page(const Value& document);
std::string calibrate_page(const Value& document);
std::string sweep_page(const Value& document);
/// The search must have a candidate.
std::string search_page(const Value& document);
std::string service_search_page(const Value& document);
std::string compare_page(const Value& document);

}  // namespace weft::reports::html
