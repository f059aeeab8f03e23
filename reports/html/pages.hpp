#pragma once

#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft::simulation {
struct Result;
struct Scenario;
}  // namespace weft::simulation

namespace weft::analysis {
struct TableReport;
}  // namespace weft::analysis

/// Each function returns one command's report: a whole HTML file that needs no other.
namespace weft::reports::html {

class RunRecording;

/// `trace_path` is empty if no trace was written.
std::string run_page(const std::string& title, const simulation::Scenario& scenario,
                     const simulation::Result& result, const RunRecording& recording,
                     const std::string& trace_path);

struct CollectiveCurves {
  std::string operation;
  int ranks = 0;
  std::string cluster;
  /// The fields of `weft collective --json`, as the scenario chooses and for every algorithm.
  /// The second may be null.
  Value chosen;
  Value algorithms;
  Value scenario;
  std::vector<std::string> warnings;
};
std::string collective_page(const CollectiveCurves& curves);

std::string score_page(const std::string& title, const analysis::TableReport& report);
/// `file` is the text of the cluster file that was written.
std::string calibrate_page(const std::string& title, const analysis::TableReport& report,
                           const std::string& file);

// These take the command's JSON document.

std::string sweep_page(const Value& document);
/// The search must have a candidate.
std::string search_page(const Value& document);
std::string compare_page(const Value& document);

}  // namespace weft::reports::html
