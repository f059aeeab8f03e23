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
  return {.noise = 0.02,
          .prior = 0.01 * std::sqrt(std::min(100.0, static_cast<double>(rows.size())))};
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

RunModel::LocalModel RunModel::model_at(const ProfileSettings& settings, std::size_t row) {
  constexpr double nudge = 0.95;  // downwards, as the search stays clear of lower bounds
  LocalModel model{ratio(row, settings)};
  ProfileSettings nudged = settings;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    nudged[i].value *= nudge;
    const double gain = ratio(row, nudged) / model.ratio - 1;
    nudged[i].value = settings[i].value;
    if (gain != 0)
      model.shares.push_back(
          {i, settings[i].value, gain < 0 ? gain / (nudge - 1) : -gain / (1 / nudge - 1)});
  }
  return model;
}

double RunModel::LocalModel::ratio_at(const ProfileSettings& settings) const {
  double factor = 1;
  for (const auto& [setting, at, fraction] : shares) {
    const double change = settings[setting].value / at;
    factor += std::abs(fraction) * ((fraction > 0 ? change : 1 / change) - 1);
  }
  return ratio * std::max(factor, 0.01);
}

double RunModel::update_models(const ProfileSettings& settings) {
  constexpr double tolerance = 0.01;
  double errors = 0;
  for (std::size_t row = 0; row < runs_.size(); ++row) {
    const double off = ratio(row, settings) / models_[row].ratio_at(settings);
    errors += std::abs(off - 1);
    if (std::abs(off - 1) > tolerance) {
      models_[row] = model_at(settings, row);
    } else {
      models_[row].ratio *= off;
    }
  }
  return errors / static_cast<double>(runs_.size());
}

ProfileSettings RunModel::solve(std::span<const std::size_t> rows) const {
  return fit_settings(starts_, options_for(rows), [&](const ProfileSettings& trial) {
    std::vector<double> residuals;
    residuals.reserve(rows.size());
    for (const std::size_t row : rows)
      residuals.push_back(runs_[row].weight * std::log(models_[row].ratio_at(trial)));
    return residuals;
  });
}

double RunModel::loss(const ProfileSettings& settings, std::span<const std::size_t> rows) {
  std::vector<double> residuals;
  for (const std::size_t row : rows)
    residuals.push_back(runs_[row].weight * std::log(ratio(row, settings)));
  const FitOptions options = options_for(rows);
  double total = robust_loss(residuals, options.noise);
  for (std::size_t i = 0; i < settings.size(); ++i) {
    total += std::pow(options.prior * std::log(settings[i].value / starts_[i].value), 2) / 2;
  }
  return total;
}

ProfileSettings RunModel::search(std::span<const std::size_t> rows) {
  constexpr int most_rounds = 8;
  constexpr double agreement = 0.002;

  ProfileSettings best = starts_;
  for (ProfileSetting& setting : best) setting.determined = false;
  models_.clear();
  for (const std::size_t row : rows) models_.push_back(model_at(best, row));
  double least = loss(best, rows);
  for (int round = 0; round < most_rounds; ++round) {
    ProfileSettings next = solve(rows);
    for (int retreat = 0; retreat < 3 && loss(next, rows) > least; ++retreat) {
      for (std::size_t i = 0; i < next.size(); ++i) {
        next[i].value = std::sqrt(next[i].value * best[i].value);
      }
    }
    if (loss(next, rows) > least) break;
    best = next;
    least = loss(best, rows);
    if (update_models(best) < agreement) break;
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
  latest_ = fitted_ = search(all);
  return fitted_values(starts_, fitted_);
}

void RunModel::fit_fold(std::span<const std::size_t> rows) {
  latest_ = solve(rows);
}

}  // namespace weft::analysis
