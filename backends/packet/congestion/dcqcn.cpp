// DCQCN, after Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015.

#include <algorithm>

#include "backends/packet/congestion/congestion_control.hpp"
#include "core/field.hpp"

namespace weft::backends {
namespace {

struct Parameters {
  double gain;
  Time notification_interval;
  Time timer;
  Bytes byte_counter;
  // Shares of the line rate, so that they suit any NIC.
  double increase;
  double hyper_increase;
  double min_rate;
};

/// Cuts its rate on each congestion notification, by more the more of them it has had lately, and
/// climbs back first to the rate before the cut and then beyond.
class Dcqcn final : public CongestionControl {
 public:
  Dcqcn(const Parameters& parameters, const PathFacts& path)
      : parameters_(parameters), line_rate_(path.line_rate), rate_(line_rate_), target_(rate_) {}

  Allowance allowance(Time now) override {
    run_timer(now);
    return {.rate = rate_};
  }

  void on_sent(Time /*now*/, Bytes size) override {
    if (!notified() || (counted_ += size) < parameters_.byte_counter) return;
    counted_ = Bytes();
    ++byte_rounds_;
    increase();
  }

  void on_feedback(const Feedback& feedback) override {
    // It is the receiver that spaces notifications, but they all take equally long to come back.
    if (!feedback.marked || feedback.now < next_notification_) return;
    run_timer(feedback.now);
    target_ = rate_;
    rate_ = std::max(rate_ * (1 - alpha_ / 2), line_rate_ * parameters_.min_rate);
    alpha_ += parameters_.gain * (1 - alpha_);
    timer_rounds_ = byte_rounds_ = 0;
    counted_ = Bytes();
    next_timer_ = feedback.now + parameters_.timer;
    next_notification_ = feedback.now + parameters_.notification_interval;
  }

 private:
  static constexpr int fast_recovery_rounds = 5;

  [[nodiscard]] bool notified() const { return next_timer_ != Time::never(); }

  /// Catches up with the periods that have passed without a notification.
  void run_timer(Time now) {
    for (; next_timer_ <= now; next_timer_ += parameters_.timer) {
      alpha_ *= 1 - parameters_.gain;
      ++timer_rounds_;
      increase();
    }
  }

  void increase() {
    const auto [fewer, more] = std::minmax(timer_rounds_, byte_rounds_);
    double step = 0;
    if (more > fast_recovery_rounds) step = parameters_.increase;
    if (fewer > fast_recovery_rounds) {
      step = parameters_.hyper_increase * static_cast<double>(fewer - fast_recovery_rounds);
    }
    target_ = std::min(target_ + line_rate_ * step, line_rate_);
    rate_ = (rate_ + target_) / 2;
  }

  Parameters parameters_;
  Rate line_rate_;
  Rate rate_;
  Rate target_;
  double alpha_ = 1;
  std::int64_t timer_rounds_ = 0;
  std::int64_t byte_rounds_ = 0;
  Bytes counted_;
  Time next_timer_ = Time::never();
  Time next_notification_;
};

/// The defaults are the paper's, its rates taken as shares of its 40 Gb/s.
CongestionScheme::Maker read_dcqcn(const Field& section) {
  section.allow_keys({"gain", "notification_interval", "timer", "byte_counter", "increase",
                      "hyper_increase", "min_rate"});
  const Parameters parameters{
      .gain = section["gain"].or_else(1.0 / 256).number(0, 1),
      .notification_interval = section["notification_interval"].or_else("50us").time(),
      .timer = section["timer"].or_else("55us").time(),
      .byte_counter = section["byte_counter"].or_else("10MB").bytes(),
      .increase = section["increase"].or_else(0.001).number(0, 1),
      .hyper_increase = section["hyper_increase"].or_else(0.01).number(0, 1),
      .min_rate = section["min_rate"].or_else(0.001).number(1e-6, 1)};
  if (parameters.timer < 1_us) section["timer"].fail("it must be at least 1us");
  return [parameters](const PathFacts& path) { return std::make_unique<Dcqcn>(parameters, path); };
}

}  // namespace

CongestionScheme dcqcn_scheme() {
  return {.name = "dcqcn", .read = read_dcqcn};
}

}  // namespace weft::backends
