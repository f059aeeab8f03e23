#pragma once

#include <string>
#include <string_view>

#include "workload/program.hpp"

namespace weft {

/// For an operation that moves data: "all_reduce", "send", "receive", "host_copy" or "flow".
std::string_view transfer_kind(const Op& op);
Bytes transfer_size(const Op& op);
/// "all_reduce of 1 MiB".
std::string describe_transfer(const Op& op);

}  // namespace weft
