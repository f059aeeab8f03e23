#include "analysis/calibration/compute/run_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

/// Runs from one source share their quirks, so many of them must not outvote what is plausible.
FitOptions options_for(std::span<const std::size_t> rows) {
  return {.noise = 0.02, .prior = 0.01 * std::sqrt(static_cast<double>(rows.size()))};
}

}  // namespace

RunModel::RunModel(std::vector<TrainingRun> runs, ProfileSettings starts, std::vector<Fold> folds,
                   const Replayer& replayer)
    : runs_(std::move(runs)),
      starts_(std::move(starts)),
      folds_(std::move(folds)),
      replayer_(replayer) {
  std::map<std::string, std::size_t> first;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    first_alike_.push_back(first.try_emplace(to_yaml(runs_[i].scenario), i).first->second);
  }
}

double RunModel::ratio(std::size_t row, const ProfileSettings& settings) {
  std::vector<double> owned;
  for (const ProfileSetting& setting : settings) {
    if (applies_to(setting, runs_[row])) owned.push_back(setting.value);
  }
  const auto [entry, is_new] = predicted_.try_emplace({first_alike_[row], owned});
  if (is_new) {
    const TrainingRun adjusted = with_settings(runs_[row], settings);
    const ScoredRun score = score_run(adjusted, replayer_);
    if (!score.error.empty()) throw InputError(score.error);
    entry->second = score.predicted;
  }
  return entry->second / runs_[row].measured.value();
}

struct RunModel::LocalModel {
  double ratio = 1;
  /// By setting: the fraction of the step that it scales, or if negative, that it divides.
  std::vector<double> shares;

  [[nodiscard]] double residual(const ProfileSettings& from, const ProfileSettings& to) const {
    double factor = 1;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const double change = to[i].value / from[i].value;
      factor += std::abs(shares[i]) * ((shares[i] > 0 ? change : 1 / change) - 1);
    }
    return std::log(ratio * std::max(factor, 0.01));
  }
};

RunModel::LocalModel RunModel::model_at(const ProfileSettings& settings, std::size_t row) {
  constexpr double nudge = 0.95;  // downwards, as the search stays clear of lower bounds
  LocalModel model{ratio(row, settings)};
  for (std::size_t i = 0; i < settings.size(); ++i) {
    ProfileSettings nudged = settings;
    nudged[i].value *= nudge;
    const double gain = ratio(row, nudged) / model.ratio - 1;
    model.shares.push_back(gain < 0 ? gain / (nudge - 1) : -gain / (1 / nudge - 1));
  }
  return model;
}

double RunModel::loss(const ProfileSettings& settings, std::span<const std::size_t> rows) {
  std::vector<double> residuals;
  for (const std::size_t row : rows) residuals.push_back(std::log(ratio(row, settings)));
  const FitOptions options = options_for(rows);
  double total = robust_loss(residuals, options.noise);
  for (std::size_t i = 0; i < settings.size(); ++i) {
    total += std::pow(options.prior * std::log(settings[i].value / starts_[i].value), 2) / 2;
  }
  return total;
}

ProfileSettings RunModel::search(ProfileSettings best, std::span<const std::size_t> rows) {
  constexpr int most_rounds = 8;
  constexpr double agreement = 0.002;

  for (ProfileSetting& setting : best) setting.determined = false;
  double least = loss(best, rows);
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<LocalModel> models;
    for (const std::size_t row : rows) models.push_back(model_at(best, row));
    const auto modelled = [&](const ProfileSettings& trial) {
      std::vector<double> residuals;
      for (const LocalModel& model : models) residuals.push_back(model.residual(best, trial));
      return residuals;
    };
    ProfileSettings next = fit_settings(starts_, options_for(rows), modelled);
    const std::vector<double> expected = modelled(next);
    double surprise = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      surprise += std::abs(std::log(ratio(rows[i], next)) - expected[i]);
    }
    for (int retreat = 0; retreat < 3 && loss(next, rows) > least; ++retreat) {
      for (std::size_t i = 0; i < next.size(); ++i) {
        next[i].value = std::sqrt(next[i].value * best[i].value);
      }
    }
    if (loss(next, rows) > least) break;
    best = next;
    least = loss(best, rows);
    if (surprise < agreement * static_cast<double>(rows.size())) break;
  }
  return best;
}

Prediction RunModel::predict(std::size_t row) {
  const double error = ratio(row, latest_) - 1;
  return {runs_[row].measured.value_or(Time()).seconds() * (1 + error), error};
}

std::vector<FittedValue> RunModel::fit() {
  std::vector<std::size_t> all(runs_.size());
  std::iota(all.begin(), all.end(), 0);
  latest_ = fitted_ = search(starts_, all);
  return fitted_values(starts_, fitted_);
}

void RunModel::fit_fold(std::span<const std::size_t> rows) {
  latest_ = search(fitted_, rows);
}

}  // namespace weft::analysis
