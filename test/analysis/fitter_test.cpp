#include "analysis/calibration/fitter.hpp"

#include "analysis/calibration/errors.hpp"
#include "test/support/testing.hpp"

namespace weft::analysis {
namespace {

/// Predicts one time for every row: at first 8 s, and then the mean of the rows that it is given.
class MeanModel final : public FitModel {
 public:
  explicit MeanModel(std::vector<int> labels) : labels_(std::move(labels)) {}

  [[nodiscard]] std::size_t rows() const override { return measured_.size(); }
  Prediction predict(std::size_t row) override { return {value_, value_ / measured_[row] - 1}; }
  std::vector<FittedValue> fit() override {
    fit_fold(std::vector<std::size_t>{0, 1, 2});
    return {{.section = "toy", .key = "mean", .value = value_}};
  }
  [[nodiscard]] std::vector<Fold> folds() const override { return folds_by_label(labels_); }
  void fit_fold(std::span<const std::size_t> rows) override {
    value_ = 0;
    for (const std::size_t row : rows) value_ += measured_[row];
    value_ /= static_cast<double>(rows.size());
  }

 private:
  std::vector<double> measured_{1, 4, 1};
  std::vector<int> labels_;
  double value_ = 8;
};

TEST_CASE("a fit predicts each row before, after, and without the rows of its fold") {
  MeanModel model({7, 3, 7});
  std::vector<double> fractions;
  ProgressMeter meter([&](const Progress& progress) { fractions.push_back(progress.fraction); });
  const FitOutcome outcome = fit_and_validate(model, meter);

  CHECK(errors_of(outcome.before) == std::vector{7.0, 1.0, 7.0});
  CHECK(errors_of(outcome.fitted) == std::vector{1.0, -0.5, 1.0});  // the mean is 2
  // The two rows of 1 s are predicted from that of 4 s, and it from them.
  CHECK(errors_of(outcome.held_out) == std::vector{3.0, -0.75, 3.0});
  CHECK(outcome.parameters.at(0).name() == "toy.mean");
  CHECK(outcome.parameters.at(0).value.text() == "2");
  CHECK(fractions.front() == 0);
  CHECK(fractions.back() == Approx(2.0 / 3));  // the last of three fits

  MeanModel without_folds({});
  CHECK(fit_and_validate(without_folds, meter).held_out.empty());
}

TEST_CASE("errors of opposite signs cancel in the bias, and not in the mean") {
  const ErrorStatistics errors = statistics_of(std::vector{0.1, -0.3});
  CHECK(errors.median == Approx(0.2));
  CHECK(statistics_of(std::array{-0.9, 0.1, 0.2}).median == 0.2);
  CHECK(describe_errors(errors) == "20.00% mean, 30.00% worst, bias -10.00% over 2 rows");
}

}  // namespace
}  // namespace weft::analysis
