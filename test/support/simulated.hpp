#pragma once

#include <string>

#include "simulation/simulate.hpp"
#include "test/support/testing.hpp"

namespace weft::test {

inline simulation::Result simulated(const std::string& scenario,
                                    const simulation::RunOptions& options = {}) {
  return simulation::simulate(simulation::read_scenario(yaml(scenario)), options);
}

/// A program on `ideal` GPUs, whose links move 50 MB in a millisecond.
inline std::string on_ideal(int gpus, const std::string& workload) {
  return "cluster: {preset: ideal, gpus: " + std::to_string(gpus) +
         "}\nworkload:\n  kind: program" + workload;
}

}  // namespace weft::test
