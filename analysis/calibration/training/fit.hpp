#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/training/score.hpp"
#include "models/kernels/kernel_table.hpp"

namespace weft::analysis {

/// A parameter of a GPU's or a stack's profile, and its value.
struct ProfileSetting {
  std::string key;
  double value = 1;
  /// The GPUs or stacks that share it. Empty means all.
  std::vector<std::string> owners;
  /// After a fit: whether the measurements said anything of it.
  bool determined = true;

  /// As a preset would write it, to four digits.
  [[nodiscard]] Value rounded() const;
};

/// Whether a key is one of gpu_parameters(); if not, it must be one of stack_parameters().
bool is_gpu_parameter(std::string_view key);

/// The run, with each of the settings that its GPU or stack owns.
TrainingRun with_settings(TrainingRun run, std::span<const ProfileSetting> settings);

/// Moves the settings from their present values to fit the runs' step times, through the same
/// replay that predicts them. Throws InputError if a run cannot be simulated.
std::vector<ProfileSetting> fit_to_runs(const std::vector<ProfileSetting>& settings,
                                        std::span<const TrainingRun> runs);

/// Each run's predicted step time over its measured one, less one.
std::vector<double> run_errors(const std::vector<ProfileSetting>& settings,
                               std::span<const TrainingRun> runs);

/// The error of each run's step time when the settings are fitted without the runs of its fold.
/// To save replays, each search begins at `fitted`, the fit to all the runs.
std::vector<double> held_out_errors(const std::vector<ProfileSetting>& starts,
                                    const std::vector<ProfileSetting>& fitted,
                                    std::span<const TrainingRun> runs, std::span<const int> folds);

/// The parameters of `gpu` that tables of kernels can determine, with their present values.
std::vector<ProfileSetting> kernel_settings(const models::GpuProfile& gpu);
models::GpuProfile with_settings(models::GpuProfile gpu, std::span<const ProfileSetting> settings);
std::vector<ProfileSetting> fit_to_kernels(std::vector<ProfileSetting> settings,
                                           const models::GpuProfile& gpu,
                                           std::span<const models::MeasuredKernel> kernels);
/// Each kernel's prediction over its measurement, less one.
std::vector<double> kernel_errors(const models::GpuProfile& gpu,
                                  std::span<const models::MeasuredKernel> kernels);

/// The GPU's parameters with these keys, at their present values. Those at zero are left out,
/// as a fit only scales.
std::vector<ProfileSetting> settings_of(const models::GpuProfile& gpu,
                                        std::span<const std::string_view> keys);

}  // namespace weft::analysis
