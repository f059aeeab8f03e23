#pragma once

#include <span>

#include "analysis/calibration/compute/settings.hpp"
#include "workload/program/uncertainty.hpp"

namespace weft::analysis {

/// How far a run was missed by two fits that had not seen it, as logarithms of ratios.
struct HeldOutMiss {
  const TrainingRun* run = nullptr;
  /// One had seen other runs of its machine and software, and the other had not.
  double within_table = 0;
  double across_tables = 0;
  bool experts = false;
  double waiting_share = 0;
};

/// By those of the figures that the run's stack and GPU have.
workload::ExpectedError range_of(const HeldOutMiss& miss, const ProfileSettings& figures,
                                 bool software_is_new);

/// The errors of stacks and machines whose ranges come nearest to holding four misses in five.
ProfileSettings fit_range(ProfileSettings figures, std::span<const HeldOutMiss> misses);

}  // namespace weft::analysis
