// DCQCN, after Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015.

#include <algorithm>

#include "backends/packet/congestion/congestion_control.hpp"
#include "core/key_types.hpp"

namespace weft::backends {
namespace {

struct Parameters {
  double gain = 0;
  Time notification_interval;
  Time timer;
  Bytes byte_counter;
  // Shares of the line rate, so that they suit any NIC.
  double increase = 0;
  double hyper_increase = 0;
  double min_rate = 0;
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
struct DcqcnKeys : KeysOf<Parameters> {
  Key<double> gain = add("gain", type::number(0, 1).or_else(1.0 / 256),
                         "The weight of news in the estimate of congestion", &Parameters::gain);
  Key<Time> notification_interval =
      add("notification_interval", type::time().or_else("50us"),
          "The least time between two notifications", &Parameters::notification_interval);
  Key<Time> timer = add("timer", type::time().or_else("55us"),
                        "The time between increases of the rate", &Parameters::timer);
  Key<Bytes> byte_counter =
      add("byte_counter", type::size().or_else("10MB"), "The bytes between increases of the rate",
          &Parameters::byte_counter);
  Key<double> increase =
      add("increase", type::number(0, 1).or_else(0.001),
          "The additive step, as a share of the line rate", &Parameters::increase);
  Key<double> hyper_increase =
      add("hyper_increase", type::number(0, 1).or_else(0.01),
          "The larger step, as a share of the line rate", &Parameters::hyper_increase);
  Key<double> min_rate = add("min_rate", type::number(1e-6, 1).or_else(0.001),
                             "The lowest rate, as a share of the line rate", &Parameters::min_rate);
};

CongestionScheme::Maker read_dcqcn(const Field& section) {
  const auto& keys = keys_of<DcqcnKeys>();
  const Parameters parameters = keys.read(section);
  if (parameters.timer < 1_us) section[keys.timer].fail("it must be at least 1us");
  return [parameters](const PathFacts& path) { return std::make_unique<Dcqcn>(parameters, path); };
}

}  // namespace

CongestionScheme dcqcn_scheme() {
  return {.name = "dcqcn",
          .help = "The parameters of DCQCN",
          .keys = &keys_of<DcqcnKeys>(),
          .read = read_dcqcn};
}

}  // namespace weft::backends
