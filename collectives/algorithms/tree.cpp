#include <algorithm>

#include "collectives/algorithms/double_tree.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::algorithms {
namespace {

/// A chain through each domain from its head, and a binary tree over the heads. Every rail has
/// channels on both trees.
RankTree tree_of(const Team& team, int channel) {
  const bool second_tree = channel / team.rails() % 2 == 1;
  std::vector<int> parents(team.size());
  for (int index = 0; const Team::Domain& domain : team.domains()) {
    const int above = double_tree_parent(index++, team.domain_count(), second_tree);
    parents[domain.visit(channel, 0)] = above < 0 ? -1 : team.domains()[above].visit(channel, 0);
    for (int i = 1; i < domain.size(); ++i) {
      parents[domain.visit(channel, i)] = domain.visit(channel, i - 1);
    }
  }
  return RankTree(std::move(parents));
}

/// The double binary tree: chunks are reduced up to the root while earlier ones come back down.
class Tree final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "tree"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_reduce;
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override {
    constexpr ByProtocol<Bytes> least{4_KiB, 5_KiB, 32_KiB};
    return channels_for(collective.size, least[protocol], open_channels(team, profile));
  }

  [[nodiscard]] Schedule schedule(const Call& call, int channel) const override {
    const RankTree tree = tree_of(call.team, channel);
    return {.chunks = 1, .steps = 2 * tree.height(), .generate = [tree](int step, auto& out) {
              tree.all_reduce_step(step, 0, out);
            }};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const Team& team = call.team;
    PhasePattern& phase = pattern.start_phase(1.0 / call.channels);
    const int period = team.domain_count() == 1 ? team.rails() : 2 * team.channel_period();
    pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
      const RankTree tree = tree_of(team, channel);
      std::vector<Time> wire(team.size());
      int deepest = 0;
      for (int rank = 0; rank < team.size(); ++rank) {
        if (tree.parent(rank) < 0) continue;
        wire[rank] = pattern.add(team, {rank, tree.parent(rank)}, channel, copies);
        pattern.add(team, {tree.parent(rank), rank}, channel, copies);
        if (tree.depth(rank) == tree.height()) deepest = rank;
      }
      if (channel > 0) return;
      for (int rank = deepest; tree.parent(rank) >= 0; rank = tree.parent(rank)) {
        phase.chain.extend(team.crosses_network({rank, tree.parent(rank)}), wire[rank]);
      }
    });
    phase.chain = phase.chain.scaled(2);
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    Pace pace{.efficiency = pricing.efficiency()};
    pace.efficiency.network *= pricing.profile.tree_network_efficiency;
    // One thread block sends both up and down.
    pace.cap = pricing.profile.channel_rate[pricing.protocol] / 2;

    // The first chunk has to pass every level before the pipeline is full. Chunks shrink until
    // there are several for each level.
    const double hops = phase.chain.local_hops + phase.chain.network_hops;
    const double bytes = pricing.bytes(phase);
    const double chunk = std::min({bytes, slot_payload[pricing.protocol].real(),
                                   std::max((32_KiB).real(), bytes / (4 * hops))});
    pace.delay = pricing.latency(phase.chain) + transfer_time(chunk * (hops - 1), pace.rate(phase));
    return pace;
  }
};

}  // namespace

const Algorithm& tree() {
  static const Tree instance;
  return instance;
}

}  // namespace weft::algorithms
