#include "collectives/algorithms/rooted.hpp"

#include <algorithm>

#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"
#include "core/divide.hpp"

// After NCCL's scheduleCollTasksToPlan and calcCollChunking (src/enqueue.cc), and its kernels in
// src/device/broadcast.h and reduce.h.

namespace weft::collectives::algorithms {
namespace {

/// What nccl-tests times at each size, unless told otherwise.
constexpr int calls_in_benchmark = 20;

/// A chunk is one slot, sent as one slice. Unlike a tree's, it is never made smaller to fill the
/// pipeline sooner.
double rooted_chunk(const PhasePattern& phase, const Pricing& pricing) {
  return std::min(pricing.bytes(phase), pricing.slot().real());
}

/// What each connection gets of the tightest link of one kind.
Rate share_of(topology::LinkKind kind, const PhasePattern& phase, const Pricing& pricing) {
  return phase.tightest.at(static_cast<std::size_t>(kind)).rate * pricing.efficiency()[kind];
}

/// The way down the chain under LL, which nothing can beat.
Time quickest_crossing(const Chain& chain, const Profile& profile) {
  return profile.hop.ll.scaled(chain.hops()) + profile.network.latency.scaled(chain.network_hops) +
         chain.wire;
}

/// How long the first chunk is held on its way, where it goes on only once it is whole.
Time stored_on_the_way(const PhasePattern& phase, const Pricing& pricing) {
  using topology::LinkKind;
  if (pricing.ideal()) return {};
  const Profile& profile = pricing.profile;
  const Chain& chain = phase.chain;
  const double chunk = rooted_chunk(phase, pricing);
  const Rate channel_rate = profile.channel_rate[pricing.protocol];

  // A NIC sends whole chunks under every protocol.
  const Time remote =
      transfer_time(chunk, std::min({share_of(LinkKind::network, phase, pricing), channel_rate,
                                     profile.connection_rate * payload_share[pricing.protocol]}));
  // Between GPUs, LL and LL128 pass on each line as it comes. Only the first chunks of channels
  // that take the same way meet on a link.
  const Rate link = std::min(share_of(LinkKind::nvlink, phase, pricing),
                             share_of(LinkKind::pcie, phase, pricing));
  const auto ways = static_cast<double>(phase.fluids.size());
  const Time local =
      pricing.simple() ? transfer_time(chunk, std::min(link * ways, channel_rate)) : Time();
  // One of the hops is the transfer itself.
  return remote.scaled(chain.network_hops) + local.scaled(chain.local_hops) -
         (chain.network_hops > 0 ? remote : local);
}

}  // namespace

int rooted_channels(Bytes size, Protocol protocol, int most) {
  // A cell is 32 KiB of traffic, and a byte under LL counts as four.
  const Bytes cell = protocol == Protocol::ll ? 8_KiB : 32_KiB;
  const std::int64_t cells = divide_up(std::max(size, 1_B).count(), cell.count());
  return static_cast<int>(divide_up(cells, divide_up(cells, std::int64_t{most})));
}

Pace rooted_pace(const PhasePattern& phase, const Pricing& pricing) {
  const double bytes = pricing.bytes(phase);
  Pace pace{.efficiency = pricing.efficiency(),
            .chain = transfer_time(bytes, pricing.profile.channel_rate[pricing.protocol])};
  if (phase.chain.network_hops > 0) {
    const double chunks = std::max(1.0, bytes / pricing.slot().real());
    pace.chain = std::max(
        {pace.chain, pricing.through_proxy(phase, bytes, chunks), through_host(phase, pricing)});
  }
  pace.delay = pricing.latency(phase.chain) + pricing.rendezvous(phase.chain, bytes) +
               stored_on_the_way(phase, pricing) +
               pricing.drift(pricing.on_links(phase, pace.efficiency), pace.chain);
  return pace;
}

Time overlap_between_calls(const Team& team, const Load& load, const Profile& profile) {
  const Algorithm* algorithm = load.choice.algorithm;
  const bool is_chain = algorithm == &ring() || algorithm == &bidirectional_ring();
  if (!has_root(load.collective.operation) || !is_chain) return {};
  const PhasePattern& phase = load.pattern->front();
  if (phase.chain.hops() <= 1) return {};
  const Call call{team, load.collective, load.choice.channels};
  const Pricing pricing{call, load.choice.protocol, profile};
  // Every call pays for its own hop's fence and flush, and none is counted as quicker than its
  // first line can arrive.
  const Time fences =
      std::max(Time(), pricing.latency(phase.chain) - quickest_crossing(phase.chain, profile));
  const Time filling =
      fences.scaled(1 - 1 / phase.chain.hops()) + stored_on_the_way(phase, pricing);
  return filling.scaled(1 - 1.0 / calls_in_benchmark);
}

}  // namespace weft::collectives::algorithms
