#pragma once

// The work of a run is what it was asked to get done, as opposed to the cluster, the layout and
// the software that do it. Only runs of the same work can be ranked by time.

#include <span>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft::analysis {

/// One setting that defines the work.
struct WorkTerm {
  /// Dotted, as in a scenario.
  std::string key;
  std::string text;
  /// Equal for all spellings of one value.
  std::string identity;
  /// It says how much there is to do, as a batch does, so that rates per GPU compare across it.
  bool is_amount = false;
};
using Work = std::vector<WorkTerm>;

/// From a result's resolved scenario. The terms that say most come first.
Work work_of(const Value& result);
Work without_amounts(Work work);
/// Equal for the same work.
std::string identity_of(const Work& work);

/// For each of these different works, a map of just enough terms to tell it from the others.
std::vector<Value> distinguishing_terms(std::span<const Work> works);

}  // namespace weft::analysis
