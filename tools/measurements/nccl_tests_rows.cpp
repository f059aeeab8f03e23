#include "tools/measurements/nccl_tests_rows.hpp"

#include <algorithm>
#include <cmath>

#include "tools/measurements/vocabulary.hpp"

namespace weft::measurements {
namespace {

/// Whether the count column is per rank, as opposed to the whole buffer.
bool counts_per_rank(Operation operation) {
  return operation == Operation::all_gather || operation == Operation::reduce_scatter ||
         operation == Operation::alltoall;
}

/// Where the layout varies by benchmark, only all_reduce, reduce, reduce_scatter and alltoall have
/// a redop column. Where all have one, sendrecv fills it in although it reduces nothing.
bool redop_matches(const ResultRow& row, Operation operation) {
  const bool reduces = row.redop && row.redop != "none";
  switch (operation) {
    case Operation::all_reduce:
    case Operation::reduce:
    case Operation::reduce_scatter:
      return reduces;
    case Operation::alltoall:
      return row.redop == "none";
    case Operation::sendrecv:
      return true;
    default:
      return !reduces;
  }
}

bool could_print(const ResultRow& row, Operation operation, int ranks) {
  if (const auto width = element_bytes(row.type)) {
    const std::int64_t parts = counts_per_rank(operation) ? ranks : 1;
    if (row.size.count() / *width / parts != row.count) return false;
  }
  // These two cannot run in place, so their in-place results are never validated.
  const bool skips_in_place = operation == Operation::alltoall || operation == Operation::sendrecv;
  if (row.checked && row.checked_in_place == skips_in_place) return false;
  return row.rooted == has_root(operation) && redop_matches(row, operation);
}

}  // namespace

bool bandwidths_match(const std::vector<ResultRow>& rows, Operation operation, int ranks) {
  const ResultRow& fastest = *std::ranges::max_element(rows, {}, &ResultRow::algbw);
  const double factor = bus_factor(operation, ranks);
  constexpr double printed_error = 0.0051;  // two decimals
  return std::abs(fastest.busbw - factor * fastest.algbw) <= printed_error * (1 + factor);
}

std::vector<Operation> possible_operations(const std::vector<ResultRow>& rows, int ranks) {
  const ResultRow& largest = *std::ranges::max_element(rows, {}, &ResultRow::size);
  std::vector<Operation> possible;
  for (std::size_t i = 0; i < operation_names.size(); ++i) {
    const auto operation = static_cast<Operation>(i);
    if (could_print(largest, operation, ranks) && bandwidths_match(rows, operation, ranks)) {
      possible.push_back(operation);
    }
  }
  return possible;
}

}  // namespace weft::measurements
