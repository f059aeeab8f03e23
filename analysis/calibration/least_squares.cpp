#include "analysis/calibration/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/errors.hpp"

namespace weft::analysis {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// A point holds log(value / start) for each unknown.
class Solver {
 public:
  Solver(std::span<const Unknown> unknowns, const Residuals& residuals, const FitOptions& options)
      : unknowns_(unknowns),
        residuals_(residuals),
        options_(options),
        free_(unknowns.size(), true) {}

  Fit run() {
    Vector point = descend(Vector::Zero(count()), 60);
    // One by one, send the weakly determined back to their start. Where the others cannot make up
    // for that, the data did bound it, if only from one side.
    for (const int weak : weakly_determined(point)) {
      free_[weak] = false;
      if (point[weak] == 0) continue;
      Vector trial = point;
      trial[weak] = 0;
      const double tolerated = cost(point) + options_.noise * options_.noise;
      if (cost(trial) > tolerated) trial = descend(trial, 4);
      free_[weak] = cost(trial) > tolerated;
      if (!free_[weak]) point = trial;
    }
    return {values(descend(point, 20)), free_};
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(unknowns_.size()); }

  [[nodiscard]] std::vector<double> values(const Vector& point) const {
    std::vector<double> result(unknowns_.size());
    for (int i = 0; i < count(); ++i) result[i] = unknowns_[i].start * std::exp(point[i]);
    return result;
  }

  /// A start outside its bounds widens them.
  [[nodiscard]] double bounded(int i, double coordinate) const {
    const Unknown& unknown = unknowns_[i];
    return std::clamp(coordinate, std::min(0.0, std::log(unknown.least / unknown.start)),
                      std::max(0.0, std::log(unknown.most / unknown.start)));
  }

  [[nodiscard]] double cost(const Vector& point) const {
    return robust_loss(residuals_(values(point)), options_.noise) +
           options_.prior * options_.prior * point.squaredNorm() / 2;
  }

  struct Linearised {
    Matrix curvature;
    Vector gradient;
  };

  /// The normal equations, with each row weighted as the robust loss has it here.
  [[nodiscard]] Linearised linearise(const Vector& point) const {
    const std::vector<double> here = residuals_(values(point));
    const auto rows = std::ssize(here);
    Vector root_weight(rows);
    for (int row = 0; row < rows; ++row) {
      root_weight[row] = 1 / std::sqrt(std::hypot(1, here[row] / options_.noise));
    }
    const auto weighted = [&](const std::vector<double>& errors) -> Vector {
      return Eigen::Map<const Vector>(errors.data(), rows).cwiseProduct(root_weight);
    };
    const Vector base = weighted(here);
    Matrix jacobian = Matrix::Zero(rows, count());
    for (int i = 0; i < count(); ++i) {
      if (!free_[i]) continue;
      constexpr double nudge = 2e-3;
      const double step = bounded(i, point[i] + nudge) == point[i] + nudge ? nudge : -nudge;
      Vector nudged = point;
      nudged[i] += step;
      jacobian.col(i) = (weighted(residuals_(values(nudged))) - base) / step;
    }
    return {jacobian.transpose() * jacobian, jacobian.transpose() * base};
  }

  /// Adds the prior, and takes out each unknown that is held or that presses against a bound.
  void constrain(const Vector& point, Linearised& model) const {
    const double stiffness = options_.prior * options_.prior;
    for (int i = 0; i < count(); ++i) {
      model.curvature(i, i) += stiffness;
      model.gradient[i] += stiffness * point[i];
      const double downhill = point[i] - std::copysign(1e-6, model.gradient[i]);
      if (free_[i] && bounded(i, downhill) == downhill) continue;
      model.curvature.row(i).setZero();
      model.curvature.col(i).setZero();
      model.curvature(i, i) = 1;
      model.gradient[i] = 0;
    }
  }

  [[nodiscard]] Vector descend(Vector point, int iterations) const {
    double least = cost(point);
    double damping = 0.1;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      Linearised model = linearise(point);
      constrain(point, model);
      const double before = least;
      for (int attempt = 0; attempt < 10 && least == before; ++attempt) {
        Matrix damped = model.curvature;
        damped.diagonal().array() += damping;
        Vector trial = point - damped.llt().solve(model.gradient).cwiseMax(-1).cwiseMin(1);
        for (int i = 0; i < count(); ++i) trial[i] = bounded(i, trial[i]);
        const double reached = cost(trial);
        damping *= reached < least ? 0.25 : 5;
        if (reached < least) {
          least = reached;
          point = trial;
        }
      }
      if (before - least <= 1e-4 * before) break;
    }
    return point;
  }

  /// Takes the unknowns in order of what they explain that those before them do not (a pivoted
  /// Cholesky factorisation), and returns those whose standard error exceeds a factor of 1.4.
  [[nodiscard]] std::vector<int> weakly_determined(const Vector& point) const {
    Matrix information = linearise(point).curvature;
    const double enough = std::pow(options_.noise / std::log(1.4), 2);
    std::vector<bool> taken(unknowns_.size());
    for (int best = 0; count() > 0 && information.diagonal().maxCoeff(&best) > enough;) {
      taken[best] = true;
      const Vector pivot = information.col(best);
      information -= pivot * pivot.transpose() / pivot[best];
    }
    std::vector<int> weak;
    for (int i = 0; i < count(); ++i) {
      if (!taken[i]) weak.push_back(i);
    }
    return weak;
  }

  std::span<const Unknown> unknowns_;
  const Residuals& residuals_;
  FitOptions options_;
  std::vector<bool> free_;
};

}  // namespace

double robust_loss(std::span<const double> residuals, double noise) {
  double loss = 0;
  for (const double residual : residuals) {
    loss += noise * (std::sqrt(noise * noise + residual * residual) - noise);
  }
  ensure(std::isfinite(loss), "residuals are finite");
  return loss;
}

Fit fit_least_squares(std::span<const Unknown> unknowns, const Residuals& residuals,
                      const FitOptions& options) {
  for (const Unknown& unknown : unknowns) {
    ensure(unknown.start > 0 && std::isfinite(unknown.start), "an unknown starts positive");
  }
  return Solver(unknowns, residuals, options).run();
}

}  // namespace weft::analysis
