#include "analysis/calibration/fitter.hpp"

#include <set>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::analysis {
namespace {

std::vector<Prediction> predict_every_row(FitModel& model, ProgressMeter& progress) {
  std::vector<Prediction> predictions;
  predictions.reserve(model.rows());
  for (std::size_t row = 0; row < model.rows(); ++row) {
    progress.tick();
    predictions.push_back(model.predict(row));
  }
  return predictions;
}

}  // namespace

FitOutcome fit_and_validate(FitModel& model, ProgressMeter& progress) {
  progress.begin("fitting " + counted(static_cast<std::int64_t>(model.rows()), "row"), 0);
  FitOutcome outcome{.before = predict_every_row(model, progress)};
  model.check_start(outcome.before);
  outcome.parameters = model.fit();
  outcome.fitted = predict_every_row(model, progress);

  const std::vector<Fold> folds = model.folds();
  if (!folds.empty()) outcome.held_out.resize(model.rows());
  for (int number = 1; const Fold& fold : folds) {
    progress.begin(fmt::format("cross-validating: fit {} of {}", number, folds.size()),
                   number / static_cast<double>(folds.size() + 1));
    model.fit_fold(fold.fitted);
    for (const std::size_t row : fold.held_out) {
      progress.tick();
      outcome.held_out[row] = model.predict(row);
    }
    ++number;
  }
  return outcome;
}

std::vector<Fold> folds_by_label(std::span<const int> labels) {
  std::vector<Fold> folds;
  for (const int label : std::set(labels.begin(), labels.end())) {
    Fold& fold = folds.emplace_back();
    for (std::size_t row = 0; row < labels.size(); ++row) {
      (labels[row] == label ? fold.held_out : fold.fitted).push_back(row);
    }
  }
  return folds;
}

std::vector<Fold> folds_in_turn(std::size_t rows) {
  if (rows < 2) return {};
  std::vector<int> labels(rows);
  for (std::size_t row = 0; row < rows; ++row) labels[row] = static_cast<int>(row % most_folds);
  return folds_by_label(labels);
}

std::vector<double> errors_of(std::span<const Prediction> predictions) {
  std::vector<double> errors;
  errors.reserve(predictions.size());
  for (const Prediction& prediction : predictions) errors.push_back(prediction.error);
  return errors;
}

}  // namespace weft::analysis
