#pragma once

#include <vector>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::inline core {

/// All the cables between two places.
struct Trunk {
  int from = 0;
  int to = 0;
  int cables = 0;
  Rate capacity;  ///< Of them all, in one direction.
};

/// Adds up the trunks that join the same places, and sorts them.
void merge_parallel(std::vector<Trunk>& trunks);

/// As part of a document. There may be millions, so those that are alike are written together:
/// `[{cables: 2, capacity_bytes_per_s: 1e11, from: [0, 0, 1], to: [1, 2, 2]}]`.
Value write_trunks(const std::vector<Trunk>& trunks);
/// What write_trunks wrote, merged and sorted.
std::vector<Trunk> read_trunks(const Value& written);

}  // namespace weft::inline core
