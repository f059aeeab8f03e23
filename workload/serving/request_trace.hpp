#pragma once

#include <string>
#include <vector>

#include "workload/serving/requests.hpp"

namespace weft::workload {

/// Requests whose arrivals are not yet on the clock, which some traces outlast.
struct RequestTrace {
  Requests requests;
  /// Of each, since the first. They ascend.
  std::vector<double> seconds;
};

/// Reads Azure's, BurstGPT's or Weft's own table, or Mooncake's JSON lines. It has a request, or
/// else this throws InputError.
RequestTrace read_request_trace(const std::string& path);

}  // namespace weft::workload
