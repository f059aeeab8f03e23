#include "analysis/calibration/refit/range_fit.hpp"

#include <cmath>

namespace weft::analysis {
namespace {

constexpr double covered = 0.8;

/// The loss of quantile regression, which is least where that share of the misses is held.
double pinball(double miss, double range) {
  const double beyond = std::abs(miss) - range;
  return beyond * (beyond > 0 ? covered : covered - 1);
}

/// Tries every other thousandth, up to a half.
template <class Loss>
void minimise(double& figure, Loss loss) {
  double best = figure;
  double least = loss();
  for (int step = 2; step <= 500; step += 2) {
    figure = step / 1000.0;
    if (const double found = loss(); found < least) {
      least = found;
      best = figure;
    }
  }
  figure = best;
}

}  // namespace

workload::ExpectedError range_of(const HeldOutMiss& miss, const ProfileSettings& figures,
                                 bool software_is_new) {
  workload::Uncertainty found;
  for (const ProfileSetting& figure : figures) {
    if (!applies_to(figure, *miss.run)) continue;
    // A table's held-out groups include whole models, so their misses have the experts' error too.
    if (figure.key == "layout_error" || (figure.key == "expert_error" && miss.experts))
      found.layout = std::hypot(found.layout, figure.value);
    if (figure.key == "waiting_error") found.waiting = figure.value;
    if (figure.key == "machine_error" || (figure.key == "software_error" && software_is_new))
      found.machine = std::hypot(found.machine, figure.value);
  }
  return found.at(miss.waiting_share);
}

ProfileSettings fit_range(ProfileSettings figures, std::span<const HeldOutMiss> misses) {
  const auto loss_of = [&](const HeldOutMiss& miss, const std::string& key) {
    const workload::ExpectedError range = range_of(miss, figures, key == "software_error");
    if (key == "software_error") return pinball(miss.across_tables, range.total);
    if (key != "machine_error") return pinball(miss.within_table, range.layout);
    // A user's machine may be like one that was measured, or not.
    return pinball(miss.within_table, range.total) + pinball(miss.across_tables, range.total);
  };
  const auto loss = [&](const std::string& key) {
    double sum = 0;
    for (const HeldOutMiss& miss : misses) sum += miss.run->weight * loss_of(miss, key);
    return sum;
  };
  for (int round = 0; round < 4; ++round) {
    for (ProfileSetting& figure : figures) minimise(figure.value, [&] { return loss(figure.key); });
  }
  return figures;
}

}  // namespace weft::analysis
