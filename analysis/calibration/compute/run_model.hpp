#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analysis/calibration/compute/scored_run.hpp"
#include "analysis/calibration/compute/settings.hpp"
#include "analysis/calibration/fitter.hpp"

namespace weft::analysis {

/// Measured training runs, and settings that are fitted to their step times through the same replay
/// that predicts them. A run that cannot be simulated throws InputError.
///
/// Replays are dear, so the search runs on a local model of each run, in which every setting scales
/// or divides a part of the step. The model is taken again at its optimum until the two agree.
class RunModel final : public FitModel {
 public:
  /// Every run must have been measured. Before a fit, each is predicted as its scenario stands.
  RunModel(std::vector<TrainingRun> runs, ProfileSettings starts, std::vector<Fold> folds,
           const Replayer& replayer);

  [[nodiscard]] std::size_t rows() const override { return runs_.size(); }
  Prediction predict(std::size_t row) override;
  std::vector<FittedValue> fit() override;
  [[nodiscard]] std::vector<Fold> folds() const override { return folds_; }
  /// To save replays, the search begins at the fit to all the runs.
  void fit_fold(std::span<const std::size_t> rows) override;

  [[nodiscard]] const std::vector<TrainingRun>& runs() const { return runs_; }
  /// To all the runs, and not rounded.
  [[nodiscard]] const ProfileSettings& fitted() const { return fitted_; }

 private:
  struct LocalModel;

  /// Prediction over measurement.
  double ratio(std::size_t row, const ProfileSettings& settings);
  LocalModel model_at(const ProfileSettings& settings, std::size_t row);
  double loss(const ProfileSettings& settings, std::span<const std::size_t> rows);
  /// Begins at `best`, and draws the settings towards their starts.
  ProfileSettings search(ProfileSettings best, std::span<const std::size_t> rows);

  std::vector<TrainingRun> runs_;
  ProfileSettings starts_;
  std::vector<Fold> folds_;
  Replayer replayer_;
  ProfileSettings fitted_;
  ProfileSettings latest_;
  /// For each run, the first with the same scenario.
  std::vector<std::size_t> first_alike_;
  /// By that run, and the values of the settings that it owns.
  std::map<std::pair<std::size_t, std::vector<double>>, Time> predicted_;
};

}  // namespace weft::analysis
