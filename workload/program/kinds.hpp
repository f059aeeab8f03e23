#pragma once

#include <cstdint>

#include "core/field.hpp"
#include "topology/cluster.hpp"
#include "workload/program/workload.hpp"

namespace weft::workload {

/// What the reader of one kind of workload is given.
struct WorkloadInput {
  /// The `workload` section. Its `kind` has been read; the reader checks all its keys.
  Field section;
  /// The `compute` section, which may be absent.
  Field compute;
  /// The workload has one rank for each of its GPUs.
  const topology::Cluster& cluster;
  std::uint64_t seed = 1;
};

Workload read_training_workload(const WorkloadInput& input);
Workload read_program_workload(const WorkloadInput& input);
Workload read_collective_workload(const WorkloadInput& input);
Workload read_flows_workload(const WorkloadInput& input);
Workload read_aicb_workload(const WorkloadInput& input);
Workload read_chakra_workload(const WorkloadInput& input);
Workload read_kineto_workload(const WorkloadInput& input);
Workload read_inference_workload(const WorkloadInput& input);
Workload read_moe_workload(const WorkloadInput& input);

/// By the section's `kind`.
Workload read_workload(const WorkloadInput& input);

/// Checks a `compute` section that the workload does not use, such as a cluster file's.
void check_compute_section(const Field& compute, const topology::Cluster& cluster);

}  // namespace weft::workload
