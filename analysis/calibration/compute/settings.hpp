#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/calibration/compute/runs.hpp"
#include "analysis/calibration/fitter.hpp"
#include "analysis/calibration/least_squares.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::analysis {

/// A parameter of the profile of a GPU, a stack or an engine, and its value.
struct ProfileSetting {
  std::string key;
  double value = 1;
  /// The presets that share it. Empty means all.
  std::vector<std::string> owners;
  /// After a fit: whether the measurements said anything of it.
  bool determined = true;

  /// As a preset would write it, to four digits.
  [[nodiscard]] Value rounded() const;
};

/// The one figure of collectives that a fit to whole runs may set.
inline constexpr std::string_view pcie_figure = "pcie.efficiency";

using ProfileSettings = std::vector<ProfileSetting>;

/// From a key and its value, as a preset writes them.
ProfileSetting read_setting(const Field& figure);

// A key that is neither of these must be a stack's.
bool is_gpu_parameter(std::string_view key);
bool is_engine_parameter(std::string_view key);
/// Whether the run's GPU or stack owns the setting.
bool applies_to(const ProfileSetting& setting, const TrainingRun& run);

/// With each of the settings that it owns. Later ones override earlier ones.
TrainingRun with_settings(TrainingRun run, std::span<const ProfileSetting> settings);
models::GpuProfile with_settings(models::GpuProfile gpu, std::span<const ProfileSetting> settings);

/// The GPU's parameters with these keys, at their present values. Those at zero are left out,
/// as a fit only scales.
ProfileSettings settings_of(const models::GpuProfile& gpu, std::span<const std::string_view> keys);

/// Fits the settings' values within their ranges, given the residuals of any trial.
ProfileSettings fit_settings(
    ProfileSettings settings, const FitOptions& options,
    const std::function<std::vector<double>(const ProfileSettings&)>& residuals);

/// The same settings before and after a fit, rounded.
std::vector<FittedValue> fitted_values(const ProfileSettings& starts,
                                       const ProfileSettings& fitted);

}  // namespace weft::analysis
