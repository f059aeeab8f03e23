#pragma once

// What a search covers, and where its promises end.

#include <optional>
#include <string>
#include <vector>

#include "analysis/search/space.hpp"

namespace weft::analysis {

/// Each dimension with the values that it has among the `valid` choices. Warns of a value in the
/// settings that no valid layout has, and throws InputError if there is no valid layout at all.
Value survey_space(const SearchSubject& subject, const SearchSettings& settings,
                   const LayoutSpace& space, const std::vector<bool>& valid,
                   std::vector<std::string>& warnings);

/// What in a scenario could make a simulation faster than its bound.
std::optional<std::string> why_bounds_may_fail(const simulation::Scenario& setting);

/// The most that a rank may allocate.
Bytes largest_fitting_peak(const workload::TrainingJob& job);

}  // namespace weft::analysis
