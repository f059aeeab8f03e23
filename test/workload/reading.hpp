#pragma once

#include "test/support/testing.hpp"
#include "workload/program/kinds.hpp"

namespace weft::test {

/// Reads a `workload` section on a cluster of so many GPUs.
inline workload::Workload read_section(const workload::WorkloadKind& kind, Value section,
                                       int gpus) {
  Value rest = Value::map();
  kind.keys.check(Field(section));
  return kind.read(
      {.section = Field(section), .compute = Field(rest)["compute"], .cluster = {.gpus = gpus}});
}

inline const workload::Program& program_of(const workload::Workload& workload, int rank) {
  return workload.programs.at(workload.program_of_rank.at(rank));
}

}  // namespace weft::test
