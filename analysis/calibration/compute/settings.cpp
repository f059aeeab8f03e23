#include "analysis/calibration/compute/settings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/plan/profile.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "models/kernels/engine_profile.hpp"

namespace weft::analysis {
namespace {

template <class Profile>
const models::FittedParameter<Profile>* find_in(
    std::span<const models::FittedParameter<Profile>> parameters, std::string_view key) {
  const auto found = std::ranges::find(parameters, key, &models::FittedParameter<Profile>::key);
  return found == parameters.end() ? nullptr : &*found;
}

/// Calls `use` with the description of a parameter.
template <class Use>
auto with_parameter(std::string_view key, Use use) {
  if (const auto* parameter = find_in(models::gpu_parameters(), key)) return use(*parameter);
  if (const auto* parameter = find_in(models::stack_parameters(), key)) return use(*parameter);
  if (const auto* parameter = find_in(models::engine_parameters(), key)) return use(*parameter);
  using Pcie = collectives::PcieCosts;
  const auto read_share = [](const Field& given) { return given.number(0.01, 1); };
  if (key == pcie_figure)
    return use(
        models::FittedParameter<Pcie>{pcie_figure, &Pcie::efficiency, 0.01, 1, {}, read_share});
  throw InputError(fmt::format("'{}' is not a parameter of a GPU, a stack or an engine", key));
}

Value with_unit(std::string_view key, double value, int digits) {
  const models::FigureUnit unit =
      with_parameter(key, [](const auto& parameter) { return parameter.unit; });
  const double number = to_number(fmt::format("{:.{}g}", value / unit.size, digits)).value_or(0);
  return unit.suffix.empty() ? Value(number) : Value(fmt::format("{}{}", number, unit.suffix));
}

}  // namespace

Value ProfileSetting::rounded() const {
  return with_unit(key, value, 4);
}

ProfileSetting read_setting(const Field& figure) {
  return {figure.key(), with_parameter(figure.key(), [&](const auto& parameter) {
            return parameter.read(figure);
          })};
}

bool is_gpu_parameter(std::string_view key) {
  return find_in(models::gpu_parameters(), key) != nullptr;
}

bool is_engine_parameter(std::string_view key) {
  return find_in(models::engine_parameters(), key) != nullptr;
}

bool applies_to(const ProfileSetting& setting, const TrainingRun& run) {
  const std::string& owner = is_gpu_parameter(setting.key) ? run.gpu : run.stack;
  return setting.owners.empty() || std::ranges::count(setting.owners, owner) > 0;
}

TrainingRun with_settings(TrainingRun run, std::span<const ProfileSetting> settings) {
  for (const ProfileSetting& setting : settings) {
    if (!applies_to(setting, run)) continue;
    run.scenario.set_path(
        (is_gpu_parameter(setting.key) ? "compute." : "workload.stack.") + setting.key,
        with_unit(setting.key, setting.value, 12));
  }
  return run;
}

models::GpuProfile with_settings(models::GpuProfile gpu, std::span<const ProfileSetting> settings) {
  for (const ProfileSetting& setting : settings) {
    const bool owned = setting.owners.empty() || std::ranges::count(setting.owners, gpu.name) > 0;
    const auto* parameter = find_in(models::gpu_parameters(), setting.key);
    if (owned && parameter != nullptr) gpu.*parameter->member = setting.value;
  }
  return gpu;
}

ProfileSettings settings_of(const models::GpuProfile& gpu, std::span<const std::string_view> keys) {
  ProfileSettings settings;
  for (const auto& parameter : models::gpu_parameters()) {
    if (std::ranges::count(keys, parameter.key) > 0 && gpu.*parameter.member > 0) {
      settings.push_back({std::string(parameter.key), gpu.*parameter.member});
    }
  }
  return settings;
}

ProfileSettings fit_settings(
    ProfileSettings settings, const FitOptions& options,
    const std::function<std::vector<double>(const ProfileSettings&)>& residuals) {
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

std::vector<FittedValue> fitted_values(const ProfileSettings& starts,
                                       const ProfileSettings& fitted) {
  std::vector<FittedValue> values;
  values.reserve(fitted.size());
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    values.push_back({.key = fitted[i].key,
                      .start = starts[i].rounded(),
                      .value = fitted[i].rounded(),
                      .determined = fitted[i].determined});
  }
  return values;
}

}  // namespace weft::analysis
