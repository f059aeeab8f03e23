#pragma once

#include "workload/training/job.hpp"

namespace weft::workload {

/// Reads `workload.parallel` into the job's layout, and checks it against the GPUs and the model.
void read_layout(const Field& parallel, const topology::Cluster& cluster, TrainingJob& job);

}  // namespace weft::workload
