#include <algorithm>
#include <cmath>

#include "collectives/algorithms/double_tree.hpp"
#include "collectives/algorithms/longest_path.hpp"
#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// A chain through each domain from its head, and a binary tree over the heads. Every rail has
/// channels on both trees.
RankTree tree_of(const Team& team, int channel) {
  const bool second_tree = channel / team.weakest_domain().paths() % 2 == 1;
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

/// Under LL128, NCCL halves the chunks while a channel has too few to fill the pipeline. RCCL does
/// so under Simple too, as NCCL once did.
Bytes chunk_of(const Pricing& pricing, double bytes) {
  const Team& team = pricing.call.team;
  Bytes chunk = pricing.slot();
  const auto shrink = [&](double wanted, Bytes least) {
    while (bytes < wanted * chunk.real() && chunk > least) chunk = chunk / 2;
  };
  const double local = static_cast<double>(team.size()) / team.domain_count();
  const double levels = std::floor(std::log2(team.domain_count()));
  if (pricing.protocol == Protocol::ll128) {
    const double depth = (1 + levels + local / 10) / local;
    shrink(64 * depth, 128_KiB);
    shrink(16 * depth, 32_KiB);
  } else if (pricing.simple() && is_amds(pricing.profile.generation)) {
    const double depth = local - 1 + levels;
    shrink(8 * depth, 128_KiB);
    shrink(4 * depth, 64_KiB);
    shrink(depth, 32_KiB);
  }
  return chunk;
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
    constexpr ByProtocol<Bytes> least{4_KiB, 16_KiB, 32_KiB};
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
    // Among unequal domains the deepest rank may lie in the root's own, but it still waits for the
    // data that cross the network.
    phase.chain.network_hops = double_tree(team.domain_count(), false).height();
    const int period = (team.domain_count() == 1 ? team.rails() : 2) * team.channel_period();
    pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
      const RankTree tree = tree_of(team, channel);
      std::vector<Time> wire(team.size());
      for (int rank = 0; rank < team.size(); ++rank) {
        if (tree.parent(rank) < 0) continue;
        wire[rank] = pattern.add(team, {rank, tree.parent(rank)}, channel, copies);
        pattern.add(team, {tree.parent(rank), rank}, channel, copies);
      }
      Chain& chain = phase.chain;
      chain.local_hops = std::max(chain.local_hops, tree.height() - chain.network_hops);
      chain.wire = std::max(chain.wire, longest_to_root(tree, wire));
    });
    phase.chain = phase.chain.scaled(2);
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    const Profile& profile = pricing.profile;
    Pipeline pipeline{
        .efficiency = pricing.efficiency(),
        // One thread block sends both up and down.
        .channel_rate = std::min(profile.tree_rate, profile.channel_rate[pricing.protocol] / 2),
        .chunk = chunk_of(pricing, pricing.bytes(phase))};
    // From four nodes on, some have two children. A block there sums a third stream on the way up
    // and writes a third on the way down, and every chunk of the channel has to pass it.
    if (pricing.call.team.domain_count() >= 4) {
      pipeline.channel_rate =
          std::min(pipeline.channel_rate, profile.fork_rate * payload_share[pricing.protocol]);
    }
    Pace pace = pipeline_pace(phase, pricing, pipeline);
    // The data cross the network upwards and downwards.
    pace.chain = std::max(pace.chain, through_host(phase, pricing) * 2);
    return pace;
  }
};

}  // namespace

const Algorithm& tree() {
  static const Tree instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
