#pragma once

#include "test/support/testing.hpp"
#include "workload/kinds.hpp"

namespace weft::test {

/// Reads a `workload` section on a cluster of so many GPUs.
inline Workload read_section(Workload (*reader)(const WorkloadInput&), Value section, int gpus) {
  Value rest = Value::map();
  return reader(
      {.section = Field(section), .compute = Field(rest)["compute"], .cluster = {.gpus = gpus}});
}

inline const Program& program_of(const Workload& workload, int rank) {
  return workload.programs.at(workload.program_of_rank.at(rank));
}

}  // namespace weft::test
