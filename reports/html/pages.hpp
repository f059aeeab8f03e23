#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::simulation {
struct Result;
struct Scenario;
}  // namespace weft::simulation

/// Each function returns one command's report: a whole HTML file that needs no other.
namespace weft::reports::html {

class RunRecording;

/// `trace_path` is empty if no trace was written.
std::string run_page(const std::string& title, const simulation::Scenario& scenario,
                     const simulation::Result& result, const RunRecording& recording,
                     const std::string& trace_path);

// These take the command's JSON document.

std::string collective_page(const Value& document);
std::string score_page(const Value& document);
std::string calibrate_page(const Value& document);
std::string sweep_page(const Value& document);
/// The search must have a candidate.
std::string search_page(const Value& document);
std::string compare_page(const Value& document);

}  // namespace weft::reports::html
