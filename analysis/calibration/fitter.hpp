#pragma once

// The steps of every fit, whatever was measured: predict, fit, predict again, and cross-validate.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/progress_meter.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// A parameter before and after a fit.
struct FittedValue {
  /// A transport or a library; empty for a profile's top level.
  std::string section;
  std::string key;
  std::string meaning;
  /// As in a file.
  Value start;
  Value value;
  /// If not, the value is the start.
  bool determined = false;

  /// "launch" or "roce.latency".
  [[nodiscard]] std::string name() const { return section.empty() ? key : section + "." + key; }
};

struct Prediction {
  double seconds = 0;
  /// Over the measurement, less one.
  double error = 0;
  /// That of a collective.
  std::string algorithm;
};

/// One round of cross-validation: the rows to fit, and the rest, to predict.
struct Fold {
  std::vector<std::size_t> fitted;
  std::vector<std::size_t> held_out;
};

/// Measured rows, and the parameters by which they are predicted. Its calls throw InputError.
class FitModel {
 public:
  FitModel() = default;
  FitModel(const FitModel&) = delete;
  FitModel& operator=(const FitModel&) = delete;
  virtual ~FitModel() = default;

  [[nodiscard]] virtual std::size_t rows() const = 0;
  /// With the values of the latest fit, or before any, with the starting ones.
  virtual Prediction predict(std::size_t row) = 0;
  /// May refuse rows that are too far from these predictions for a fit to mean anything.
  virtual void check_start(std::span<const Prediction> /*before*/) {}
  /// Fits the parameters to all the rows.
  virtual std::vector<FittedValue> fit() = 0;

  /// Each row is held out of exactly one. Without any, there is no cross-validation.
  [[nodiscard]] virtual std::vector<Fold> folds() const { return {}; }
  /// After fit(), fits the parameters again to the rows of a fold.
  virtual void fit_fold(std::span<const std::size_t> /*rows*/) {}
};

/// The predictions are by row.
struct FitOutcome {
  std::vector<FittedValue> parameters;
  std::vector<Prediction> before;
  std::vector<Prediction> fitted;
  /// By a fit without that row. Empty if the model has no folds.
  std::vector<Prediction> held_out;
};

FitOutcome fit_and_validate(FitModel& model, ProgressMeter& progress);

/// Given a label for each row, holds out the rows of each label in turn.
std::vector<Fold> folds_by_label(std::span<const int> labels);

inline constexpr std::size_t most_folds = 5;
/// Deals the rows out in turn, among up to `most_folds`.
std::vector<Fold> folds_in_turn(std::size_t rows);

std::vector<double> errors_of(std::span<const Prediction> predictions);

}  // namespace weft::analysis
