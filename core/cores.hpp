#pragma once

namespace weft::inline core {

/// The processors on which this process may run, which a batch system or `taskset` may limit.
int available_cores();

}  // namespace weft::inline core
