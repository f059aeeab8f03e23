#pragma once

#include <string>

#include "backends/result.hpp"
#include "core/text.hpp"

namespace weft::test {

inline double micros(const Result& result) {
  return result.step_time.seconds() * 1e6;
}

/// Each on a line of its own.
inline std::string warnings_of(const Result& result) {
  return join(result.warnings, "\n") + "\n";
}

}  // namespace weft::test
