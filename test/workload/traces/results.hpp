#pragma once

#include <string>

#include "core/text.hpp"
#include "simulation/result.hpp"

namespace weft::test {

inline double micros(const simulation::Result& result) {
  return result.step_time.seconds() * 1e6;
}

/// Each on a line of its own.
inline std::string warnings_of(const simulation::Result& result) {
  return join(result.warnings, "\n") + "\n";
}

}  // namespace weft::test
