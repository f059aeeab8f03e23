#pragma once

#include <span>
#include <string>

#include "analysis/calibration/fitter.hpp"

namespace weft::analysis {

/// A scenario document with the determined values in its profile.
Value with_values(Value document, std::span<const FittedValue> values);

/// The same as the text of a cluster file. `notes` open it as comments, and each figure says
/// whether it is measured, fitted or assumed.
std::string write_cluster_file(const Value& start, std::span<const FittedValue> values,
                               std::span<const std::string> notes);

}  // namespace weft::analysis
