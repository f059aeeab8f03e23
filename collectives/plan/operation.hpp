#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace weft::collectives {

enum class Operation : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  alltoall,
  broadcast,
  reduce,
  sendrecv,  ///< Every rank sends to the next.
};
inline constexpr std::array<std::string_view, 7> operation_names{
    "all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "reduce", "sendrecv"};

constexpr std::string_view to_string(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

constexpr bool has_root(Operation operation) {
  return operation == Operation::broadcast || operation == Operation::reduce;
}

/// Whether NCCL runs it as sends and receives.
constexpr bool is_point_to_point(Operation operation) {
  return operation == Operation::alltoall || operation == Operation::sendrecv;
}

/// Whether it is a reduce-scatter, an all-gather, or both in turn.
constexpr bool is_sharded(Operation operation) {
  return !has_root(operation) && !is_point_to_point(operation);
}

/// What each rank of an uneven all-to-all sends to each, row by sender. The diagonal stays local.
using PairSizes = std::vector<std::vector<Bytes>>;

/// One call to the communication library.
struct Collective {
  Operation operation = Operation::all_reduce;
  /// As in nccl-tests: the whole buffer. That is the output of an all-gather, the input of a
  /// reduce-scatter, and all that one rank sends in an all-to-all, itself included.
  Bytes size;
  /// Of a broadcast or reduce, as a position in the group.
  int root = 0;
  /// If set, a sendrecv is the single message from `root` to this position.
  int peer = -1;
  /// Set for an uneven all-to-all, whose `size` is then the largest row's sum.
  std::shared_ptr<const PairSizes> pair_sizes;
};

/// nccl-tests' ratio of bus bandwidth to size over time.
constexpr double bus_factor(Operation operation, int ranks) {
  const double others = static_cast<double>(ranks - 1) / ranks;
  switch (operation) {
    case Operation::all_reduce:
      return 2 * others;
    case Operation::all_gather:
    case Operation::reduce_scatter:
    case Operation::alltoall:
      return others;
    default:
      return 1;
  }
}

}  // namespace weft::collectives
