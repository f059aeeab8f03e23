#pragma once

#include "workload/program/uncertainty.hpp"
#include "workload/training/job.hpp"

namespace weft::workload {

/// The errors of the job's stack and GPU, widened for all that no measured run had.
Uncertainty uncertainty_of(const TrainingJob& job, const WorkloadInput& input);

}  // namespace weft::workload
