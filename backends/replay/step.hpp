#pragma once

#include <span>
#include <string>
#include <vector>

#include "topology/fabric.hpp"
#include "workload/program/workload.hpp"

namespace weft::backends {

/// What is to be replayed: rank programs, and where and when they run. It owns neither.
struct Step {
  /// A run of consecutive ranks.
  struct Job {
    std::string name;
    int ranks = 0;
    /// It starts no earlier than this, and only when the earlier jobs in `after` have ended.
    Time start;
    std::vector<int> after;
  };

  const workload::Workload& workload;
  /// The GPU of each rank. If empty, rank r is on GPU r.
  std::span<const topology::GpuId> placement;
  /// If empty, all ranks start at once.
  std::vector<Job> jobs;

  [[nodiscard]] topology::GpuId gpu_of(int rank) const {
    return placement.empty() ? rank : placement[rank];
  }
};

}  // namespace weft::backends
