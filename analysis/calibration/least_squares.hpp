#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

namespace weft::analysis {

/// A positive quantity to fit. The search runs on its logarithm, so its unit does not matter.
struct Unknown {
  double start = 1;
  double least = std::numeric_limits<double>::min();
  double most = std::numeric_limits<double>::max();
};

/// Maps values of the unknowns to relative errors, such as log(predicted / measured).
using Residuals = std::function<std::vector<double>(std::span<const double> values)>;

struct FitOptions {
  /// The scatter of good data. Errors well beyond it count linearly, so outliers pull no harder
  /// than any other miss.
  double noise = 0.02;
  /// How hard each unknown is drawn to its start: moving by a factor of e costs as much as a
  /// residual of this size.
  double prior = 0.03;
};

struct Fit {
  std::vector<double> values;
  /// False where the data say next to nothing of an unknown, or cannot tell it from the others.
  /// Its value is then its start, exactly.
  std::vector<bool> determined;
};

/// Minimises robust_loss by Levenberg-Marquardt, with derivatives by finite differences.
Fit fit_least_squares(std::span<const Unknown> unknowns, const Residuals& residuals,
                      const FitOptions& options = {});

/// The pseudo-Huber loss: r^2 / 2 for a small residual r, and noise x |r| for a large one.
double robust_loss(std::span<const double> residuals, double noise);

}  // namespace weft::analysis
