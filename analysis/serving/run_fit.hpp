// Predicts serving runs under trial figures, and fits those.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/calibration/compute/settings.hpp"
#include "analysis/calibration/fitter.hpp"
#include "analysis/serving/runs.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {

/// With each of the settings that its GPU or engine owns. Throws as a run does, and InputError if
/// it rejects a request, which a measured run did not.
Metrics predict_run(const simulation::Scenario& scenario,
                    std::span<const ProfileSetting> settings = {},
                    const ProgressListener& on_progress = {},
                    std::vector<std::string>* warnings = nullptr);

/// Holds out the runs of each series, or of each model, in turn.
std::vector<Fold> folds_by(std::span<const ServingRun> runs, std::string ServingRun::* label);

/// A run takes milliseconds to seconds, so a fit works on the slopes of each metric's logarithm
/// against each figure's, and finds those again as the figures move.
class ServingFit {
 public:
  /// The runs and the meter must outlive it. Throws InputError for a run that cannot be simulated.
  ServingFit(std::span<const ServingRun> runs, ProfileSettings starts,
             collectives::AddedAlgorithms algorithms, ProgressMeter& progress);

  [[nodiscard]] const ProfileSettings& starts() const { return starts_; }
  [[nodiscard]] std::vector<std::size_t> all_rows() const;
  [[nodiscard]] std::vector<Metrics> predict(std::span<const std::size_t> rows,
                                             const ProfileSettings& settings) const;

  ProfileSettings fit_all();
  /// After fit_all(), with the slopes that it last found.
  [[nodiscard]] ProfileSettings fit_part(std::span<const std::size_t> rows) const;

 private:
  /// One measurement, near the figures `around_`.
  struct Term {
    Metric metric;
    double weight = 0;
    double residual = 0;
    std::vector<double> slopes;
  };

  void find_slopes(const ProfileSettings& around);
  [[nodiscard]] std::vector<Term> terms_of(std::size_t row) const;
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const;

  std::span<const ServingRun> runs_;
  ProfileSettings starts_;
  ProgressMeter* progress_;
  int threads_;
  std::vector<simulation::Scenario> scenarios_;
  ProfileSettings around_;
  std::vector<std::vector<Term>> terms_;  // by row
};

}  // namespace weft::analysis
