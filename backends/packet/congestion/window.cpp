// A window that follows ECN marks, after DCTCP (Alizadeh et al., SIGCOMM 2010).

#include <algorithm>

#include "backends/packet/congestion/congestion_control.hpp"
#include "core/field.hpp"

namespace weft::backends {
namespace {

/// Starts with the largest window. After each window's worth of acknowledgements it shrinks by half
/// the recent share of marked bytes, or else grows by a packet.
class Window final : public CongestionControl {
 public:
  Window(double round_trips, double gain, const PathFacts& path)
      : gain_(gain),
        packet_(path.packet),
        largest_(packet_ + Bytes::rounded(round_trips * path.round_trip.seconds() *
                                          path.line_rate.bytes_per_second())),
        window_(largest_) {}

  Allowance allowance(Time /*now*/) override { return {.window = window_}; }

  void on_feedback(const Feedback& feedback) override {
    acknowledged_ += feedback.acknowledged;
    if (feedback.marked) marked_ += feedback.acknowledged;
    if (acknowledged_ < window_) return;
    alpha_ += gain_ * (marked_ / acknowledged_ - alpha_);
    resize(marked_ > Bytes() ? window_.scaled(1 - alpha_ / 2) : window_ + packet_);
  }

  void on_loss(Time /*now*/) override { resize(window_ / 2); }

 private:
  void resize(Bytes window) {
    window_ = std::clamp(window, packet_, largest_);
    acknowledged_ = marked_ = Bytes();
  }

  double gain_;
  Bytes packet_;
  Bytes largest_;
  Bytes window_;
  double alpha_ = 1;
  Bytes acknowledged_;
  Bytes marked_;
};

CongestionScheme::Maker read_window(const Field& section) {
  section.allow_keys({"round_trips", "gain"});
  const double round_trips = section["round_trips"].or_else(2).number(0, 1e6);
  const double gain = section["gain"].or_else(1.0 / 16).number(0, 1);
  return [=](const PathFacts& path) { return std::make_unique<Window>(round_trips, gain, path); };
}

}  // namespace

CongestionScheme window_scheme() {
  return {.name = "window", .hears_every_packet = true, .read = read_window};
}

}  // namespace weft::backends
