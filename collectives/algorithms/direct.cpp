#include <algorithm>

#include "collectives/algorithms/registry.hpp"

namespace weft::algorithms {
namespace {

constexpr int local_peer_channels = 32;
constexpr int remote_peer_channels = 2;

std::vector<Hop> sendrecv_hops(const Team& team, const Collective& collective) {
  if (collective.peer >= 0) return {team.hop_by_rail(collective.root, collective.peer)};
  std::vector<Hop> hops;
  for (int rank = 0; rank < team.size() && team.size() > 1; ++rank) {
    hops.push_back(team.hop_by_rail(rank, (rank + 1) % team.size()));
  }
  return hops;
}

void note_hop(Chain& chain, bool network, Time wire) {
  if (network) chain = {.network_hops = 1, .wire = std::max(chain.wire, wire)};
}

/// All pairs of an all-to-all as one fluid: NCCL's rounds tie every sender to every receiver.
class AllPairs {
 public:
  AllPairs(const Call& call, PatternBuilder& pattern)
      : call_(call),
        team_(call.team),
        pattern_(pattern),
        phase_(pattern.start_phase((call.ranks() - 1.0) / call.ranks() / call.channels)) {}

  void lay_out() {
    phase_.chain.local_hops = 1;
    for (const Team::Domain& domain : team_.domains()) {
      const std::span ranks(domain.ranks);
      for (std::size_t first = 0, end = 0; first < ranks.size(); first = end) {
        while (end < ranks.size() && node_of(ranks[end]) == node_of(ranks[first])) ++end;
        send_from_node(ranks.subspan(first, end - first));
      }
    }
  }

 private:
  [[nodiscard]] int node_of(int rank) const { return team_.fabric().node_of(team_.gpu(rank)); }

  /// A rank's channels are shared among its peers.
  [[nodiscard]] double connections(int from, int to) const {
    const double even = call_.channels / (call_.ranks() - 1.0);
    const Collective& collective = call_.collective;
    if (!collective.pair_sizes || collective.size == Bytes()) return even;
    return even * call_.ranks() * ((*collective.pair_sizes)[from][to] / collective.size);
  }

  /// Under PXN a node's traffic for one destination leaves by one NIC, and is routed once.
  void send_from_node(std::span<const int> senders) {
    const std::size_t count = senders.size();
    std::vector<double> relayed(count * count);  // by gateway, then sender
    std::vector<int> rails;
    for (const int rank : senders) rails.push_back(team_.fabric().rail_of(team_.gpu(rank)));

    for (int to = 0; to < call_.ranks(); ++to) {
      const bool remote = team_.crosses_network({senders[0], to});
      const int rail = team_.fabric().rail_of(team_.gpu(to));
      const std::size_t gateway =
          remote && team_.pxn() ? std::ranges::find(rails, rail) - rails.begin() : count;
      double merged = 0;
      for (std::size_t i = 0; i < count; ++i) {
        if (senders[i] == to) continue;
        const double weight = connections(senders[i], to);
        if (gateway < count && (i == gateway || rails[i] != rail)) {
          merged += weight;
          relayed[gateway * count + i] += weight;
        } else {
          note_hop(phase_.chain, remote, pattern_.add(team_, {senders[i], to}, 0, weight));
        }
      }
      if (gateway < count) {
        note_hop(phase_.chain, remote, pattern_.add(team_, {senders[gateway], to}, 0, merged));
      }
    }
    for (std::size_t i = 0; i < relayed.size(); ++i) {
      if (i % count == i / count || relayed[i] == 0) continue;
      pattern_.add(team_, {senders[i % count], senders[i / count]}, 0, relayed[i]);
    }
  }

  const Call& call_;
  const Team& team_;
  PatternBuilder& pattern_;
  PhasePattern& phase_;
};

/// Every piece goes straight to the rank that needs it, as sends and receives.
class Direct final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "direct"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::sendrecv || operation == Operation::alltoall;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol != Protocol::ll128;
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& /*profile*/) const override {
    const bool remote = collective.peer >= 0
                            ? team.crosses_network({collective.root, collective.peer})
                            : team.domain_count() > 1;
    const bool few = remote && collective.operation == Operation::sendrecv;
    return channels_for(collective.size, 16_KiB, few ? remote_peer_channels : local_peer_channels);
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    if (call.operation() == Operation::sendrecv) {
      const auto generate = [hops = sendrecv_hops(call.team, call.collective)](int, auto& out) {
        for (const Hop& hop : hops) out.push_back({.hop = hop, .chunk = hop.from});
      };
      return {.chunks = n, .steps = 1, .generate = generate};
    }
    const auto generate = [n, &team = call.team](int step, auto& out) {
      for (int from = 0; from < n; ++from) {
        const int to = (from + step + 1) % n;
        out.push_back({.hop = team.hop_by_rail(from, to), .chunk = from * n + to});
      }
    };
    return {.chunks = n * n, .steps = n - 1, .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    if (call.operation() == Operation::alltoall) {
      AllPairs(call, pattern).lay_out();
      return;
    }
    PhasePattern& phase = pattern.start_phase(1.0 / call.channels);
    phase.chain.local_hops = 1;
    for (const Hop& hop : sendrecv_hops(call.team, call.collective)) {
      const bool remote = call.team.crosses_network(hop);
      const int period = remote && call.team.fabric().hashes_routes() ? 0 : 1;
      pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
        note_hop(phase.chain, remote, pattern.add(call.team, hop, channel, copies));
      });
    }
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    return {.efficiency = pricing.efficiency(),
            .cap = pricing.profile.p2p_channel_rate,
            .delay = pricing.latency(phase.chain)};
  }
};

}  // namespace

const Algorithm& direct() {
  static const Direct instance;
  return instance;
}

}  // namespace weft::algorithms
