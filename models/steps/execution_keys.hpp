#pragma once

// The keys of an Execution that several kinds of workload have.

#include <string_view>

#include "core/key_types.hpp"
#include "models/steps/execution.hpp"

namespace weft::models {

Type<Precision> precision_type();
Type<Dispatcher> dispatcher_type();
Type<double> skew_type();
/// Of parallelism.
Type<int> degree_type();

inline constexpr std::string_view dispatcher_help =
    "Whether a token is sent once for each expert (alltoall), or once for each destination "
    "(deepep)";
inline constexpr std::string_view skew_help =
    "The standard deviation of the logarithm of an expert's popularity";

/// Reads the GPU and its measured kernels from a `compute` section, which may be absent.
void read_compute(const Field& compute, std::string_view gpu_preset, Execution& execution);
/// Refuses a precision that the GPU lacks. `key` is where it was given.
void check_precision(const Field& key, const Execution& execution);

}  // namespace weft::models
