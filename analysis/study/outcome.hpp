#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::analysis {

enum class CaseStatus : std::uint8_t { ok, invalid, failed };
inline constexpr std::array<std::string_view, 3> case_status_names{"ok", "invalid", "failed"};

/// What became of one case.
struct CaseOutcome {
  CaseStatus status = CaseStatus::failed;
  std::string error;
  /// It is invalid because of a key, not a value.
  bool unknown_key = false;
  /// What `weft run --json` prints, as text and as a document.
  std::string result_json;
  Value result;
  /// From a dry run: a result with no figures yet, whose empty lists and maps a simulation may
  /// fill.
  Value outline;
  /// The resolved scenario, if the case got that far.
  std::string scenario_yaml;
  /// The keys that a search chose, or null.
  Value layout;
  /// The digest of each path that its scenario names.
  Value files = Value::map();
  /// The other files that it read, such as those under a prefix.
  Value also_read = Value::list();
  /// It was stored without the digest of the code that ran it. It can be merged, but not resumed.
  bool build_is_unknown = false;
};

}  // namespace weft::analysis
