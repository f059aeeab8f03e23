// How far a real step may lie from a simulated one. An error here is half of an 80% range, as the
// logarithm of a ratio, and independent ones add as squares.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace weft::workload {

struct ExpectedError {
  double total = 0;
  /// The part that another layout of the same model, software and machine would not share.
  double layout = 0;

  [[nodiscard]] double low_seconds(Time step) const { return step.seconds() * std::exp(-total); }
  [[nodiscard]] double high_seconds(Time step) const { return step.seconds() * std::exp(total); }
};

/// What is known of the error before a step has run.
struct Uncertainty {
  double layout = 0;
  /// If the whole step waited for transfers or the host.
  double waiting = 0;
  /// What all layouts share: of the machine, the software and the expert kernels.
  double machine = 0;
  /// That of the runs to which a user fitted the profile, and from 0 to 1 how like them this is.
  double calibrated = 0;
  double likeness = 0;
  /// From 0 to 1, how far those runs have left the error of this step's layout untested.
  double new_layout = 0;
  /// What this step has that no measured run had.
  std::vector<std::string> unmeasured;

  [[nodiscard]] ExpectedError at(double waiting_share) const {
    const double own = std::hypot(layout, waiting * waiting_share);
    const double near_runs = std::hypot(std::sqrt(1 - new_layout) * calibrated,
                                        std::sqrt(new_layout) * std::fmax(calibrated, own));
    const double total = std::hypot(std::sqrt(1 - likeness) * std::hypot(own, machine),
                                    std::sqrt(likeness) * near_runs);
    return {total, std::fmin(own, total)};
  }
};

}  // namespace weft::workload
