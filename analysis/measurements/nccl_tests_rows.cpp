#include "analysis/measurements/nccl_tests_rows.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/measurements/vocabulary.hpp"

namespace weft::analysis::measurements {
namespace {

/// Whether the count column is per rank, as opposed to the whole buffer.
bool counts_per_rank(collectives::Operation operation) {
  return operation == collectives::Operation::all_gather ||
         operation == collectives::Operation::reduce_scatter ||
         operation == collectives::Operation::alltoall;
}

/// Where the layout varies by benchmark, only all_reduce, reduce, reduce_scatter and alltoall have
/// a redop column. Where all have one, sendrecv fills it in although it reduces nothing.
bool redop_matches(const ResultRow& row, collectives::Operation operation) {
  const bool reduces = row.redop && row.redop != "none";
  switch (operation) {
    case collectives::Operation::all_reduce:
    case collectives::Operation::reduce:
    case collectives::Operation::reduce_scatter:
      return reduces;
    case collectives::Operation::alltoall:
      return row.redop == "none";
    case collectives::Operation::sendrecv:
      return true;
    default:
      return !reduces;
  }
}

bool could_print(const ResultRow& row, collectives::Operation operation, int ranks) {
  if (const auto width = element_bytes(row.type)) {
    const std::int64_t parts = counts_per_rank(operation) ? ranks : 1;
    if (row.size.count() / *width / parts != row.count) return false;
  }
  // These two cannot run in place, so their in-place results are never validated.
  const bool skips_in_place = operation == collectives::Operation::alltoall ||
                              operation == collectives::Operation::sendrecv;
  if (row.checked && row.checked_in_place == skips_in_place) return false;
  return row.rooted == collectives::has_root(operation) && redop_matches(row, operation);
}

}  // namespace

bool bandwidths_match(const std::vector<ResultRow>& rows, collectives::Operation operation,
                      int ranks) {
  const ResultRow& fastest = *std::ranges::max_element(rows, {}, &ResultRow::algbw);
  const double factor = collectives::bus_factor(operation, ranks);
  constexpr double printed_error = 0.0051;  // two decimals
  return std::abs(fastest.busbw - factor * fastest.algbw) <= printed_error * (1 + factor);
}

std::vector<collectives::Operation> possible_operations(const std::vector<ResultRow>& rows,
                                                        int ranks) {
  const ResultRow& largest = *std::ranges::max_element(rows, {}, &ResultRow::size);
  std::vector<collectives::Operation> possible;
  for (std::size_t i = 0; i < collectives::operation_names.size(); ++i) {
    const auto operation = static_cast<collectives::Operation>(i);
    if (could_print(largest, operation, ranks) && bandwidths_match(rows, operation, ranks)) {
      possible.push_back(operation);
    }
  }
  return possible;
}

}  // namespace weft::analysis::measurements
