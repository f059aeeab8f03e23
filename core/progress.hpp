#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace weft::inline core {

/// How far long work has come.
struct Progress {
  /// From 0 to 1.
  double fraction = 0;
  /// A line for people. Reports come far more often than they can be shown, so it is made on
  /// demand.
  std::function<std::string()> describe;
  /// The events, cases or layouts dealt with so far.
  std::int64_t steps = 0;
  /// The work may take hours, so that even a log should have a line now and then.
  bool worth_logging = false;
};

/// Called often, on the thread that asked for the work. It may throw to stop that.
using ProgressListener = std::function<void(const Progress&)>;

}  // namespace weft::inline core
