#pragma once

// A study's `search` section, which gives each case its own best layout.

#include "analysis/search/search.hpp"
#include "analysis/study/study.hpp"
#include "core/field.hpp"

namespace weft::analysis {

/// Throws InputError if the section is bad, or lists a dimension that the cases set.
void check_search(const Field& section, const Study& study);

/// The search settings of one case, in which any dimension that the case sets is pinned.
Value search_for(const Case& chosen, const Value& section);

/// Throws InputError for what is wrong with a scenario whatever its layout.
void check_searchable(const Value& scenario, const Value& settings,
                      collectives::AddedAlgorithms algorithms);

struct BestLayout {
  Value layout;
  /// As from `weft run --json`, with the search's own warnings.
  Value result;
};

/// The fastest layout that fits in memory, or the fewest GPUs that meet a service's limits. If
/// there is none, the one that comes closest.
BestLayout find_best_layout(Value scenario, Value settings, const SearchOptions& options);

}  // namespace weft::analysis
