#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"

namespace weft::analysis {

inline constexpr std::array<std::string_view, 2> direction_names{"min", "max"};

/// A dotted field of the result, on which cases are ranked.
struct Objective {
  std::string field;
  bool more_is_better = false;
  /// Its place in the study, for messages.
  std::string where;

  /// Why a result, or the outline of one, cannot be ranked on it. Empty if it can.
  [[nodiscard]] std::string fault_in(const Value& result, bool is_outline) const;
};

/// Reads a study's `frontier`. Throws InputError.
std::vector<Objective> read_objectives(const Field& given);

/// Which cases a case can be held against: those of the same work, or for figures that are per
/// token or per GPU, those of its family, whose work differs only in its amount.
struct Rivalry {
  std::size_t work = 0;
  std::size_t family = 0;
};

/// Sets `on_frontier` in each of a study's cases, and returns its `frontier`. Objectives that are
/// not given follow from the results; if those have nothing to trade, it returns null.
Value mark_frontier(std::vector<Objective> objectives, std::span<const Rivalry> rivalries,
                    Value& cases);

}  // namespace weft::analysis
