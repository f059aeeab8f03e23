#pragma once

#include <string>
#include <string_view>

#include "workload/program/program.hpp"

namespace weft::backends {

/// For an operation that moves data: "all_reduce", "send", "receive", "host_copy" or "flow".
std::string_view transfer_kind(const workload::Op& op);
Bytes transfer_size(const workload::Op& op);
/// "all_reduce of 1 MiB".
std::string describe_transfer(const workload::Op& op);

}  // namespace weft::backends
