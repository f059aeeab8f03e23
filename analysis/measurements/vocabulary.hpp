#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collectives/plan/operation.hpp"
#include "core/units.hpp"

// The many spellings that benchmarks use. Those named parse_ throw InputError, without a location.
namespace weft::analysis::measurements {

/// Takes "all_reduce", "AllReduce", "all-to-all" and the like.
std::optional<collectives::Operation> operation_named(std::string_view name);
collectives::Operation parse_operation(std::string_view name);

std::optional<int> element_bytes(std::string_view type);

/// Both take NCCL's spellings too, and "auto".
std::string parse_algorithm(std::string_view name);
std::string parse_protocol(std::string_view name);

/// A measured time, given as a count of `unit`.
Time parse_measured_time(double count, Time unit);

}  // namespace weft::analysis::measurements
