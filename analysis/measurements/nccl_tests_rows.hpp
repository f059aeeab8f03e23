#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "collectives/plan/operation.hpp"

namespace weft::analysis::measurements {

/// The out-of-place half of one row of nccl-tests' table.
struct ResultRow {
  int line = 0;
  Bytes size;
  std::int64_t count = 0;
  std::string_view type;
  /// Nothing in a layout without the column; "none" where it is blank.
  std::optional<std::string_view> redop;
  bool rooted = false;
  double time_us = 0;
  double algbw = 0;
  double busbw = 0;
  /// Whether the results were validated, out of place and in place.
  bool checked = false;
  bool checked_in_place = false;
};

/// Whether the rows' busbw over algbw is what this operation has on so many ranks.
bool bandwidths_match(const std::vector<ResultRow>& rows, collectives::Operation operation,
                      int ranks);

/// The operations whose benchmark could have printed these rows, for logs that do not say.
std::vector<collectives::Operation> possible_operations(const std::vector<ResultRow>& rows,
                                                        int ranks);

}  // namespace weft::analysis::measurements
