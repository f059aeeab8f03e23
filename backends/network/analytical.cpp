#include <algorithm>
#include <utility>

#include "backends/network/fluid_network.hpp"
#include "core/errors.hpp"

namespace weft::backends {
namespace {

class AnalyticalNetwork final : public FluidNetwork {
 public:
  using FluidNetwork::FluidNetwork;

  void set_capacities(std::span<const LinkCapacity> changes) override {
    if (capacities_.empty()) capacities_ = parts().traffic.capacities;
    for (const auto [link, capacity] : changes) capacities_[link] = capacity.bytes_per_second();
    for (int run = 0; run < std::ssize(moves_); ++run) {
      if (moves_[run].finish == Time::never() || pace_of(run).rate == moves_[run].pace.rate)
        continue;
      move_fluids(run, halt(run));
    }
  }

 private:
  struct Move {
    Time finish = Time::never();  // unless it is moving
    collectives::Bottleneck pace;
    std::uint32_t version = 0;
  };

  /// As planned, unless one of its links has changed since.
  [[nodiscard]] collectives::Bottleneck pace_of(int run) const {
    const Traffic::Phase& phase = phase_of(run);
    const Traffic& traffic = traffic_of(run);
    const auto changed = [&](const LinkUse& use) {
      return capacities_[use.link] != traffic.capacities[use.link];
    };
    if (capacities_.empty() || std::ranges::none_of(traffic.uses_of(phase), changed)) {
      return phase.alone;
    }
    std::map<LinkId, double> weights;
    for (const LinkUse& use : traffic.uses_of(phase)) weights[use.link] += use.weight;
    collectives::Bottleneck pace{.rate = phase.cap};
    for (const auto& [link, weight] : weights) {
      const Rate rate(capacities_[link] / weight);
      if (rate < pace.rate) pace = {rate, link};
    }
    ensure(pace.rate > Rate(), "no transfer crosses a dead link");
    return pace;
  }

  void move_fluids(int run, double bytes) override {
    Engine& engine = parts().engine;
    if (run >= std::ssize(moves_)) moves_.resize(run + 1);
    Move& move = moves_[run];
    move.pace = pace_of(run);
    move.finish = engine.now() + transfer_time(bytes, move.pace.rate);
    engine.schedule(move.finish, *this, {run, move.version});
    report(run, 1);
  }

  /// Returns the bytes that it has left.
  double halt(int run) {
    Move& move = moves_[run];
    const Time early = std::exchange(move.finish, Time::never()) - parts().engine.now();
    ++move.version;
    report(run, -1);
    return early.seconds() * move.pace.rate.bytes_per_second();
  }

  void on_fluid_event(Ticket ticket) override {
    if (ticket.version != moves_[ticket.subject].version) return;
    halt(ticket.subject);
    finish_phase(ticket.subject, moves_[ticket.subject].pace.link);
  }

  void drop_fluids(Leftovers& left) override {
    for (auto& [run, bytes] : left) {
      if (run < std::ssize(moves_) && moves_[run].finish != Time::never()) bytes = halt(run);
    }
  }

  void report(int run, double sign) const {
    if (parts().observer == nullptr) return;
    parts().observer->on_load_change(traffic_of(run).uses_of(phase_of(run)),
                                     sign * moves_[run].pace.rate.bytes_per_second(),
                                     parts().engine.now());
  }

  std::vector<Move> moves_;         // by run
  std::vector<double> capacities_;  // empty until one changes
};

}  // namespace

std::unique_ptr<Network> make_analytical_network(const NetworkParts& parts) {
  return std::make_unique<AnalyticalNetwork>(parts);
}

}  // namespace weft::backends
