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
/// or divides a part of the step. At its optimum, a model that is off is taken again.
class RunModel final : public FitModel {
 public:
  /// Every run must have been measured. Before a fit, each is predicted as its scenario stands.
  RunModel(std::vector<TrainingRun> runs, ProfileSettings starts, std::vector<Fold> folds,
           const Replayer& replayer);

  [[nodiscard]] std::size_t rows() const override { return runs_.size(); }
  Prediction predict(std::size_t row) override;
  std::vector<FittedValue> fit() override;
  [[nodiscard]] std::vector<Fold> folds() const override { return folds_; }
  /// To save replays, it uses the local models of the fit to all the runs.
  void fit_fold(std::span<const std::size_t> rows) override;

  [[nodiscard]] const std::vector<TrainingRun>& runs() const { return runs_; }
  /// To all the runs, and not rounded.
  [[nodiscard]] const ProfileSettings& fitted() const { return fitted_; }

 private:
  struct LocalModel {
    /// The fraction of the step that a setting scales from its value `at`, or if negative, divides.
    struct Share {
      std::size_t setting = 0;
      double at = 0;
      double fraction = 0;
    };

    double ratio = 1;
    std::vector<Share> shares;

    [[nodiscard]] double ratio_at(const ProfileSettings& settings) const;
  };

  /// Prediction over measurement.
  double ratio(std::size_t row, const ProfileSettings& settings);
  LocalModel model_at(const ProfileSettings& settings, std::size_t row);
  /// Brings every local model into line with the replay. Returns their mean error before that.
  double update_models(const ProfileSettings& settings);
  /// The optimum of the local models, with the settings drawn towards their starts.
  [[nodiscard]] ProfileSettings solve(std::span<const std::size_t> rows) const;
  double loss(const ProfileSettings& settings, std::span<const std::size_t> rows);
  ProfileSettings search(std::span<const std::size_t> rows);

  std::vector<TrainingRun> runs_;
  ProfileSettings starts_;
  std::vector<Fold> folds_;
  Replayer replayer_;
  ProfileSettings fitted_;
  ProfileSettings latest_;
  /// By run.
  std::vector<LocalModel> models_;
  /// For each run, the first with the same scenario.
  std::vector<std::size_t> first_alike_;
  /// By that run, and the values of the settings that it owns.
  std::map<std::pair<std::size_t, std::vector<double>>, Time> predicted_;
};

}  // namespace weft::analysis
