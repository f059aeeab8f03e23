#include "analysis/calibration/training/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "analysis/calibration/least_squares.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

template <class Profile>
const models::FittedParameter<Profile>* find_in(
    std::span<const models::FittedParameter<Profile>> parameters, std::string_view key) {
  const auto found = std::ranges::find(parameters, key, &models::FittedParameter<Profile>::key);
  return found == parameters.end() ? nullptr : &*found;
}

/// Calls `use` with the description of a GPU's or a stack's parameter.
template <class Use>
auto with_parameter(std::string_view key, Use use) {
  if (const auto* parameter = find_in(models::gpu_parameters(), key)) return use(*parameter);
  if (const auto* parameter = find_in(models::stack_parameters(), key)) return use(*parameter);
  throw InputError(fmt::format("'{}' is not a parameter of a GPU or a stack", key));
}

bool is_time(std::string_view key) {
  return with_parameter(key, [](const auto& parameter) { return parameter.is_time; });
}

bool applies_to(const ProfileSetting& setting, const TrainingRun& run) {
  const std::string& owner = is_gpu_parameter(setting.key) ? run.gpu : run.stack;
  return setting.owners.empty() || std::ranges::count(setting.owners, owner) > 0;
}

/// Fits the settings' values, given the residuals of any trial.
std::vector<ProfileSetting> fit_settings(
    std::vector<ProfileSetting> settings, const FitOptions& options,
    const std::function<std::vector<double>(const std::vector<ProfileSetting>&)>& residuals) {
  std::vector<Unknown> unknowns;
  unknowns.reserve(settings.size());
  for (const ProfileSetting& setting : settings) {
    unknowns.push_back(with_parameter(setting.key, [&](const auto& parameter) {
      const double least = std::max(1.1 * parameter.least, setting.value * 1e-3);
      return Unknown{setting.value, std::min(least, setting.value),
                     std::max(parameter.most, setting.value)};
    }));
  }
  const auto assign = [&](std::span<const double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      settings[i].value = std::clamp(values[i], unknowns[i].least, unknowns[i].most);
    }
  };
  const Fit fit = fit_least_squares(
      unknowns,
      [&](std::span<const double> values) {
        assign(values);
        return residuals(settings);
      },
      options);
  assign(fit.values);
  for (std::size_t i = 0; i < settings.size(); ++i) settings[i].determined = fit.determined[i];
  return settings;
}

/// Replays are dear, so the search runs on a local model of each run, in which every setting scales
/// or divides a part of the step. The model is taken again at its optimum until the two agree.
class RunFitter {
 public:
  explicit RunFitter(std::span<const TrainingRun> runs) : runs_(runs) {
    std::map<std::string, std::size_t> first;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      first_alike_.push_back(first.try_emplace(to_yaml(runs[i].scenario), i).first->second);
    }
  }

  /// Prediction over measurement.
  double ratio(std::size_t row, const std::vector<ProfileSetting>& settings) {
    std::vector<double> owned;
    for (const ProfileSetting& setting : settings) {
      if (applies_to(setting, runs_[row])) owned.push_back(setting.value);
    }
    const auto [entry, is_new] = predicted_.try_emplace({first_alike_[row], owned});
    if (is_new) {
      const TrainingRun adjusted = with_settings(runs_[row], settings);
      const ScoredRun score = score_run(adjusted);
      if (!score.error.empty()) throw InputError(score.error);
      entry->second = score.predicted;
    }
    return entry->second / runs_[row].measured.value();
  }

  /// Draws the settings towards `starts`, and begins the search at `best`.
  std::vector<ProfileSetting> fit(const std::vector<ProfileSetting>& starts,
                                  std::vector<ProfileSetting> best,
                                  std::span<const std::size_t> rows) {
    constexpr int most_rounds = 8;
    constexpr double agreement = 0.002;

    for (ProfileSetting& setting : best) setting.determined = false;
    double least = loss(best, starts, rows);
    for (int round = 0; round < most_rounds; ++round) {
      std::vector<LocalModel> models;
      for (const std::size_t row : rows) models.push_back(model_at(best, row));
      const auto modelled = [&](const std::vector<ProfileSetting>& trial) {
        std::vector<double> residuals;
        for (const LocalModel& model : models) residuals.push_back(model.residual(best, trial));
        return residuals;
      };
      std::vector<ProfileSetting> next = fit_settings(starts, options_for(rows), modelled);
      const std::vector<double> expected = modelled(next);
      double surprise = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        surprise += std::abs(std::log(ratio(rows[i], next)) - expected[i]);
      }
      for (int retreat = 0; retreat < 3 && loss(next, starts, rows) > least; ++retreat) {
        for (std::size_t i = 0; i < next.size(); ++i) {
          next[i].value = std::sqrt(next[i].value * best[i].value);
        }
      }
      if (loss(next, starts, rows) > least) break;
      best = next;
      least = loss(best, starts, rows);
      if (surprise < agreement * static_cast<double>(rows.size())) break;
    }
    return best;
  }

 private:
  /// Runs from one source share their quirks, so many of them must not outvote what is plausible.
  static FitOptions options_for(std::span<const std::size_t> rows) {
    return {.noise = 0.02, .prior = 0.01 * std::sqrt(static_cast<double>(rows.size()))};
  }

  struct LocalModel {
    double ratio = 1;
    /// By setting: the fraction of the step that it scales, or if negative, that it divides.
    std::vector<double> shares;

    [[nodiscard]] double residual(const std::vector<ProfileSetting>& from,
                                  const std::vector<ProfileSetting>& to) const {
      double factor = 1;
      for (std::size_t i = 0; i < shares.size(); ++i) {
        const double change = to[i].value / from[i].value;
        factor += std::abs(shares[i]) * ((shares[i] > 0 ? change : 1 / change) - 1);
      }
      return std::log(ratio * std::max(factor, 0.01));
    }
  };

  LocalModel model_at(const std::vector<ProfileSetting>& settings, std::size_t row) {
    constexpr double nudge = 0.95;  // downwards, as the search stays clear of lower bounds
    LocalModel model{ratio(row, settings)};
    for (std::size_t i = 0; i < settings.size(); ++i) {
      std::vector<ProfileSetting> nudged = settings;
      nudged[i].value *= nudge;
      const double gain = ratio(row, nudged) / model.ratio - 1;
      model.shares.push_back(gain < 0 ? gain / (nudge - 1) : -gain / (1 / nudge - 1));
    }
    return model;
  }

  double loss(const std::vector<ProfileSetting>& settings,
              const std::vector<ProfileSetting>& starts, std::span<const std::size_t> rows) {
    std::vector<double> residuals;
    for (const std::size_t row : rows) residuals.push_back(std::log(ratio(row, settings)));
    const FitOptions options = options_for(rows);
    double total = robust_loss(residuals, options.noise);
    for (std::size_t i = 0; i < settings.size(); ++i) {
      total += std::pow(options.prior * std::log(settings[i].value / starts[i].value), 2) / 2;
    }
    return total;
  }

  std::span<const TrainingRun> runs_;
  std::vector<std::size_t> first_alike_;
  std::map<std::pair<std::size_t, std::vector<double>>, Time> predicted_;
};

/// Tables of inference kernels include the quantization of the activations.
double kernel_seconds(const models::GpuProfile& gpu, const models::MeasuredKernel& kernel) {
  const auto* gemm = std::get_if<models::GemmShape>(&kernel.shape);
  if (gemm == nullptr) {
    return models::attention_seconds(gpu, std::get<models::AttentionShape>(kernel.shape),
                                     kernel.clock);
  }
  if (gpu.peak_flops(gemm->precision) == 0) {
    throw InputError(fmt::format(
        "a table has {} kernels, which {} cannot run",
        models::precision_names.at(static_cast<std::size_t>(gemm->precision)), gpu.name));
  }
  double seconds = models::gemm_seconds(gpu, *gemm, kernel.clock);
  if (const int passes = models::quantization_passes(gemm->precision);
      passes > 0 && kernel.clock == models::Clock::burst) {
    const double bytes =
        gemm->count * gemm->m * gemm->k * models::quantization_traffic(gemm->precision, 1);
    seconds += passes * models::streaming_seconds(gpu, bytes / passes);
  }
  return seconds;
}

}  // namespace

Value ProfileSetting::rounded() const {
  if (is_time(key))
    return fmt::format("{}us", to_number(fmt::format("{:.4g}", value * 1e6)).value_or(0));
  return to_number(fmt::format("{:.4g}", value)).value_or(0);
}

bool is_gpu_parameter(std::string_view key) {
  return find_in(models::gpu_parameters(), key) != nullptr;
}

TrainingRun with_settings(TrainingRun run, std::span<const ProfileSetting> settings) {
  for (const ProfileSetting& setting : settings) {
    if (!applies_to(setting, run)) continue;
    run.scenario.set_path(
        (is_gpu_parameter(setting.key) ? "compute." : "workload.stack.") + setting.key,
        is_time(setting.key) ? Value(to_exact_string(Time::from_seconds(setting.value)))
                             : Value(setting.value));
  }
  return run;
}

std::vector<ProfileSetting> fit_to_runs(const std::vector<ProfileSetting>& settings,
                                        std::span<const TrainingRun> runs) {
  std::vector<std::size_t> all(runs.size());
  std::iota(all.begin(), all.end(), 0);
  return RunFitter(runs).fit(settings, settings, all);
}

std::vector<double> run_errors(const std::vector<ProfileSetting>& settings,
                               std::span<const TrainingRun> runs) {
  RunFitter fitter(runs);
  std::vector<double> errors(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) errors[i] = fitter.ratio(i, settings) - 1;
  return errors;
}

std::vector<double> held_out_errors(const std::vector<ProfileSetting>& starts,
                                    const std::vector<ProfileSetting>& fitted,
                                    std::span<const TrainingRun> runs, std::span<const int> folds) {
  RunFitter fitter(runs);
  std::vector<double> errors(runs.size());
  for (const int fold : std::set(folds.begin(), folds.end())) {
    std::vector<std::size_t> others;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (folds[i] != fold) others.push_back(i);
    }
    const std::vector<ProfileSetting> refitted = fitter.fit(starts, fitted, others);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (folds[i] == fold) errors[i] = fitter.ratio(i, refitted) - 1;
    }
  }
  return errors;
}

std::vector<ProfileSetting> settings_of(const models::GpuProfile& gpu,
                                        std::span<const std::string_view> keys) {
  std::vector<ProfileSetting> settings;
  for (const auto& parameter : models::gpu_parameters()) {
    if (std::ranges::count(keys, parameter.key) > 0 && gpu.*parameter.member > 0) {
      settings.push_back({std::string(parameter.key), gpu.*parameter.member});
    }
  }
  return settings;
}

std::vector<ProfileSetting> kernel_settings(const models::GpuProfile& gpu) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"kernel_latency", "gemm_efficiency", "fp8_efficiency", "fp8_block_efficiency",
       "fp4_efficiency", "gemm_ramp", "gemm_tail", "gemm_exposed_memory", "group_latency",
       "attention_efficiency", "attention_ramp", "attention_softmax", "attention_tail",
       "attention_backward_speed", "sustained_clock", "sustained_clock_quantized"});
  return settings_of(gpu, keys);
}

models::GpuProfile with_settings(models::GpuProfile gpu, std::span<const ProfileSetting> settings) {
  for (const ProfileSetting& setting : settings) {
    const bool owned = setting.owners.empty() || std::ranges::count(setting.owners, gpu.name) > 0;
    const auto* parameter = find_in(models::gpu_parameters(), setting.key);
    if (owned && parameter != nullptr) gpu.*parameter->member = setting.value;
  }
  return gpu;
}

std::vector<double> kernel_errors(const models::GpuProfile& gpu,
                                  std::span<const models::MeasuredKernel> kernels) {
  std::vector<double> errors;
  errors.reserve(kernels.size());
  for (const models::MeasuredKernel& kernel : kernels) {
    errors.push_back(kernel_seconds(gpu, kernel) / kernel.seconds - 1);
  }
  return errors;
}

std::vector<ProfileSetting> fit_to_kernels(std::vector<ProfileSetting> settings,
                                           const models::GpuProfile& gpu,
                                           std::span<const models::MeasuredKernel> kernels) {
  return fit_settings(std::move(settings), {.noise = 0.05, .prior = 0.05}, [&](const auto& trial) {
    std::vector<double> residuals = kernel_errors(with_settings(gpu, trial), kernels);
    for (double& residual : residuals) residual = std::log1p(residual);
    return residuals;
  });
}

}  // namespace weft::analysis
