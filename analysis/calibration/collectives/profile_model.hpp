#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/collectives/profile_fit.hpp"
#include "analysis/calibration/collectives/testbeds.hpp"
#include "analysis/calibration/fitter.hpp"
#include "analysis/calibration/tables.hpp"

namespace weft::analysis {

/// The rows of collectives that can be fitted, and the profile that predicts them.
class ProfileModel final : public FitModel {
 public:
  /// Throws InputError if no row is left, or one is faster than its links allow.
  ProfileModel(Measurements measured, const TableTask& task, ProgressMeter& progress);

  [[nodiscard]] std::size_t rows() const override { return rows_.size(); }
  Prediction predict(std::size_t row) override;
  void check_start(std::span<const Prediction> before) override;
  std::vector<FittedValue> fit() override;
  /// Every other size of each curve predicts the rest, and then the other way round.
  [[nodiscard]] std::vector<Fold> folds() const override;
  void fit_fold(std::span<const std::size_t> rows) override;

  [[nodiscard]] const std::vector<Measurement>& measurements() const { return rows_; }
  /// With the profile as it was before any fit.
  Testbeds& start() { return start_; }
  /// The preset of the rows; empty if they have several.
  [[nodiscard]] const std::string& system() const { return system_; }
  /// About the files, and the rows that were left out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[noreturn]] void refuse(std::string_view why) const;
  template <class Test>
  void leave_out(std::string_view reason, Test test);
  void select_rows();
  std::vector<FittedValue> fit_to(std::span<const Measurement> rows);

  const TableTask& task_;
  ProgressMeter& progress_;
  FitScope scope_;
  std::vector<Measurement> rows_;
  std::vector<std::string> warnings_;
  std::string first_place_;
  Testbeds start_;
  std::optional<Testbeds> fitted_;
  std::string system_;
};

/// The values that the rows have for a member, except the empty one.
std::set<std::string> distinct(std::span<const Measurement> rows, std::string Measurement::* name);

}  // namespace weft::analysis
