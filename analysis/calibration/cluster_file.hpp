#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/profile_fit.hpp"

namespace weft::analysis {

/// A scenario document with the determined values in its profile.
Value with_values(Value document, std::span<const FittedValue> values);

/// The same as the text of a cluster file. `notes` open it as comments, and each fitted value has
/// its meaning beside it.
std::string write_cluster_file(const Value& start, std::span<const FittedValue> values,
                               std::span<const std::string> notes);

/// Wrapped at spaces. A file's name may hold anything, and must not end the comment.
std::string as_comment(std::string note);

/// "launch" or "roce.latency".
std::string dotted_name(const FittedValue& value);

}  // namespace weft::analysis
