#include <algorithm>
#include <numeric>

#include "collectives/algorithms/longest_path.hpp"
#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/algorithms/ring_order.hpp"
#include "collectives/algorithms/rooted.hpp"

namespace weft::collectives::algorithms {
namespace {

/// With a root, the ring is cut open: a broadcast starts there, and a reduction ends there.
std::vector<Hop> hops_of(const Call& call, int channel, int ways) {
  std::vector<Hop> hops = ring_of(call.team, channel, channel % ways == 1);
  if (!has_root(call.operation())) return hops;
  const auto end = call.operation() == Operation::broadcast ? &Hop::to : &Hop::from;
  std::ranges::rotate(hops, std::ranges::find(hops, call.collective.root, end) + 1);
  hops.pop_back();
  return hops;
}

int steps_of(const Call& call) {
  return (call.operation() == Operation::all_reduce ? 2 : 1) * (call.ranks() - 1);
}

/// In each step every rank passes one n-th of the data to the next: n - 1 steps to reduce and
/// scatter, and as many to gather. Broadcast and reduce pass all of it along a chain. With two
/// ways round, every other channel takes the second.
class Ring final : public Algorithm {
 public:
  explicit Ring(int ways) : ways_(ways) {}

  [[nodiscard]] std::string_view name() const override {
    return ways_ == 1 ? "ring" : "bidirectional_ring";
  }

  [[nodiscard]] bool implements(Operation operation) const override {
    return !is_point_to_point(operation);
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override {
    const ByProtocol<Bytes> least{4_KiB * team.size(), 5_KiB, 32_KiB};
    const int most = channels_for(collective.size, least[protocol], open_channels(team, profile));
    const bool rooted = has_root(collective.operation);
    return whole_multiple(rooted ? rooted_channels(collective.size, protocol, most) : most, ways_);
  }

  [[nodiscard]] Schedule schedule(const Call& call, int channel) const override {
    const int n = call.ranks();
    if (has_root(call.operation())) {
      const bool reduce = call.operation() == Operation::reduce;
      const auto generate = [reduce, hops = hops_of(call, channel, ways_)](int step, auto& out) {
        out.push_back({.hop = hops[step], .reduce = reduce});
      };
      return {.chunks = 1, .steps = n - 1, .generate = generate};
    }
    const int reducing_steps = call.operation() == Operation::all_gather ? 0 : n - 1;
    const auto generate = [=, hops = hops_of(call, channel, ways_)](int step, auto& out) {
      // A chunk is complete when it reaches its owner, and is gathered from there.
      const bool reduce = step < reducing_steps;
      const int behind = reduce ? step + 1 : step - reducing_steps;
      for (int i = 0; i < n; ++i) {
        out.push_back({.hop = hops[i], .chunk = hops[(i + n - behind) % n].from, .reduce = reduce});
      }
    };
    return {.chunks = n, .steps = steps_of(call), .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const double laps =
        has_root(call.operation()) ? 1 : static_cast<double>(steps_of(call)) / call.ranks();
    PhasePattern& phase = pattern.start_phase(laps / call.channels);
    const int period = std::lcm(call.team.channel_period(), ways_);
    pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
      Chain lap;
      std::vector<Time> wires;
      for (const Hop& hop : hops_of(call, channel, ways_)) {
        wires.push_back(pattern.add(call.team, hop, channel, copies));
        lap.extend(call.team.crosses_network(hop), wires.back());
      }
      phase.chain.keep_longer(lap.scaled(laps));
      phase.longest_wire = std::max(phase.longest_wire, longest_round_ring(wires, steps_of(call)));
    });
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    return has_root(pricing.call.operation()) ? rooted_pace(phase, pricing)
                                              : ring_pace(phase, pricing);
  }

 private:
  int ways_;
};

}  // namespace

const Algorithm& ring() {
  static const Ring instance(1);
  return instance;
}

const Algorithm& bidirectional_ring() {
  static const Ring instance(2);
  return instance;
}

}  // namespace weft::collectives::algorithms
