#pragma once

#include <span>
#include <vector>

#include "analysis/calibration/compute/settings.hpp"
#include "analysis/calibration/fitter.hpp"
#include "models/kernels/kernel_table.hpp"

namespace weft::analysis {

inline constexpr FitOptions kernel_fit_options{.noise = 0.05, .prior = 0.05};

/// Measured kernels, and those parameters of a GPU that they can determine.
class KernelModel final : public FitModel {
 public:
  KernelModel(std::vector<models::MeasuredKernel> kernels, models::GpuProfile gpu,
              ProgressMeter& progress);

  [[nodiscard]] std::size_t rows() const override { return kernels_.size(); }
  Prediction predict(std::size_t row) override;
  std::vector<FittedValue> fit() override;

  [[nodiscard]] const std::vector<models::MeasuredKernel>& kernels() const { return kernels_; }

 private:
  std::vector<models::MeasuredKernel> kernels_;
  models::GpuProfile gpu_;
  ProgressMeter& progress_;
};

/// Each kernel's prediction over its measurement, less one.
std::vector<double> kernel_errors(const models::GpuProfile& gpu,
                                  std::span<const models::MeasuredKernel> kernels);

}  // namespace weft::analysis
