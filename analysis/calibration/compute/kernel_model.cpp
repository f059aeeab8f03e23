#include "analysis/calibration/compute/kernel_model.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"

namespace weft::analysis {
namespace {

constexpr auto kernel_keys = std::to_array<std::string_view>(
    {"kernel_latency", "gemm_efficiency", "fp8_efficiency", "fp8_block_efficiency",
     "fp4_efficiency", "gemm_ramp", "gemm_tail", "gemm_exposed_memory", "group_latency",
     "attention_efficiency", "attention_ramp", "attention_softmax", "attention_tail",
     "attention_backward_speed", "gemm_energy", "fp8_energy", "fp4_energy", "sustained_clock",
     "sustained_clock_quantized"});

/// Tables of inference kernels include the quantization of the activations.
double kernel_seconds(const models::GpuProfile& gpu, const models::MeasuredKernel& kernel) {
  const auto* gemm = std::get_if<models::GemmShape>(&kernel.shape);
  if (gemm == nullptr) {
    return models::attention_seconds(gpu, std::get<models::AttentionShape>(kernel.shape),
                                     kernel.clock);
  }
  if (!gpu.has_width_of(gemm->precision)) {
    throw InputError(fmt::format(
        "a table has {} kernels, which {} cannot run",
        models::precision_names.at(static_cast<std::size_t>(gemm->precision)), gpu.name));
  }
  double seconds = models::gemm_seconds(gpu, *gemm, kernel.clock);
  if (const int passes = models::quantization_passes(gemm->precision);
      passes > 0 && kernel.clock == models::Clock::burst) {
    const double bytes =
        gemm->count * gemm->m * gemm->k * models::quantization_traffic(gemm->precision, 1);
    seconds += passes * models::elementwise_seconds(gpu, bytes / passes);
  }
  return seconds;
}

}  // namespace

std::vector<double> kernel_errors(const models::GpuProfile& gpu,
                                  std::span<const models::MeasuredKernel> kernels) {
  std::vector<double> errors;
  errors.reserve(kernels.size());
  for (const models::MeasuredKernel& kernel : kernels) {
    errors.push_back(kernel_seconds(gpu, kernel) / kernel.seconds - 1);
  }
  return errors;
}

KernelModel::KernelModel(std::vector<models::MeasuredKernel> kernels, models::GpuProfile gpu,
                         ProgressMeter& progress)
    : kernels_(std::move(kernels)), gpu_(std::move(gpu)), progress_(progress) {}

Prediction KernelModel::predict(std::size_t row) {
  const double error = kernel_errors(gpu_, {&kernels_[row], 1}).front();
  return {kernels_[row].seconds * (1 + error), error};
}

std::vector<FittedValue> KernelModel::fit() {
  const ProfileSettings starts = settings_of(gpu_, kernel_keys);
  const ProfileSettings fitted =
      fit_settings(starts, kernel_fit_options, [&](const ProfileSettings& trial) {
        progress_.tick();
        std::vector<double> residuals = kernel_errors(with_settings(gpu_, trial), kernels_);
        for (double& residual : residuals) residual = std::log1p(residual);
        return residuals;
      });
  gpu_ = with_settings(gpu_, fitted);
  return fitted_values(starts, fitted);
}

}  // namespace weft::analysis
