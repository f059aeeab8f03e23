#pragma once

#include <optional>
#include <string_view>

#include "analysis/measurements/formats.hpp"

namespace weft::analysis::measurements {

/// What a file itself says of a row, or of all the rows of a run.
struct Stated : Conditions {
  int line = 0;
  std::optional<collectives::Operation> operation;
  std::optional<int> ranks;
};

/// Adds what the manifest says, and works out ranks, nodes and GPUs per node from one another.
/// Refuses a contradiction, and ranks that stay unknown. The operation may stay unknown.
void reconcile(Stated& stated, const Input& input);

/// A row with no size or time yet. `stated` has been reconciled; an unknown operation is refused.
/// `detail` tells its series from others of the same file, operation and ranks.
Measurement begin_row(const Stated& stated, const Input& input, std::string_view detail);

/// A time in microseconds from a log.
Time logged_time(double microseconds, const Input& input, int line);

/// "run.log:12: WHY".
std::string located(const Input& input, int line, std::string_view why);
/// The end of a message about something that a file leaves out.
std::string manifest_hint(const Input& input, std::string_view entry);

}  // namespace weft::analysis::measurements
