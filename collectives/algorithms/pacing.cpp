#include "collectives/algorithms/pacing.hpp"

#include <algorithm>

namespace weft::collectives::algorithms {

namespace {

/// An LL128 ring has no second slice to send while it waits for a hop, so its waits come on top of
/// its time on NVLink. This is that time, and zero under other protocols.
Time in_step_on_nvlink(const PhasePattern& phase, const Pricing& pricing) {
  if (pricing.protocol != Protocol::ll128 || pricing.ideal()) return {};
  const Rate share = phase.tightest.at(static_cast<std::size_t>(topology::LinkKind::nvlink)).rate;
  return transfer_time(pricing.bytes(phase),
                       share * pricing.efficiency().nvlink * pricing.profile.ll128_efficiency);
}

/// A message takes its slots of the connection's buffer however little it holds, and they are free
/// again only once it has made its `crossing` and word of that has come back, without a flush.
Time waiting_for_slots(double slots, Time crossing, const Pricing& pricing) {
  if (pricing.ideal() || slots <= buffer_slots) return {};
  const Time back = crossing - (pricing.simple() ? pricing.profile.network.flush : Time());
  return (crossing + back).scaled(slots / buffer_slots);
}

}  // namespace

Time through_host(double bytes, const Pricing& pricing) {
  if (pricing.protocol != Protocol::ll || pricing.ideal()) return {};
  // What NCCL's own model credits a host with, over all the channels. It has less for the rings and
  // trees of more than two nodes.
  const bool many = pricing.call.team.domain_count() > 2 && is_sharded(pricing.call.operation());
  const Rate host_rate = 1_GBps * (many ? 20.4 : 39);
  return transfer_time(bytes, host_rate);
}

Time through_host(const PhasePattern& phase, const Pricing& pricing) {
  if (phase.chain.network_hops == 0) return {};
  return through_host(pricing.bytes(phase) * pricing.call.channels, pricing);
}

Pace ring_pace(const PhasePattern& phase, const Pricing& pricing) {
  const Profile& profile = pricing.profile;
  const Chain& chain = phase.chain;
  const Rate channel_rate = profile.channel_rate[pricing.protocol];
  const double bytes = pricing.bytes(phase);
  const double per_step = bytes / chain.hops();

  // Simple moves chunks of four slots as two slices, so that one travels while the other is
  // waited for. A larger part takes several loops round the ring.
  const Bytes chunk = pricing.slot() * (pricing.simple() ? 4 : 1);
  const double loops = std::max(1.0, per_step / chunk.real());
  const double slices = pricing.simple() ? std::clamp(per_step / (32_KiB).real(), 1.0, 2.0) : 1;

  Pace pace{.efficiency = pricing.efficiency()};
  const Time links = pricing.on_links(phase, pace.efficiency);
  // LL polls line by line, so only its first loop waits for the hosts on the way round.
  const Time waits =
      (profile.hop[pricing.protocol].scaled(chain.hops() * slices) + pricing.network_latency(chain))
          .scaled(pricing.protocol == Protocol::ll ? 1 : loops) +
      pricing.held_in_hosts(chain, per_step) + pricing.rendezvous(chain, per_step);
  // A NIC sends only whole slices.
  const Time stored = links.scaled(chain.network_hops / chain.hops() / slices);
  pace.chain = waits + std::max({transfer_time(bytes, channel_rate), stored,
                                 in_step_on_nvlink(phase, pricing)});
  if (chain.network_hops > 0) {
    const Time crossing =
        pricing.network_latency(chain).scaled(1 / std::max(1.0, chain.network_hops));
    const double steps = chain.hops() * loops;
    // Every step's message passes each proxy, and the last has then still to cross the network.
    const Time proxied =
        std::max(pricing.through_proxy(phase, bytes, steps * slices) + crossing,
                 waiting_for_slots(steps * (pricing.simple() ? 4 : 1), crossing, pricing));
    // Under any protocol, a loop must come round the wires before the next begins.
    pace.chain =
        std::max({pace.chain, proxied, through_host(phase, pricing), chain.wire.scaled(loops)});
  }

  // Each loop ends with a step that receives and sends nothing. The links idle through it while
  // the channels are in step, and less so once they have drifted apart by a step's length.
  const bool only_copies = pricing.simple() && pricing.call.operation() == Operation::all_gather;
  const Time last_steps = transfer_time(per_step, only_copies ? profile.copy_rate : channel_rate);
  const Time spread = pricing.drift(links, {});
  const double steps_apart = spread > Time() ? spread / links * chain.hops() * loops : 0;
  // Loop follows loop at the mean latency, but the last chunk to arrive took the longest way.
  const Time detour = std::max(Time(), phase.longest_wire - chain.wire);
  const Time end = std::max(links + spread + last_steps.scaled(1 / (1 + steps_apart)),
                            pace.chain + detour + last_steps);
  pace.delay = end - std::max(links, pace.chain);
  return pace;
}

Pace pipeline_pace(const PhasePattern& phase, const Pricing& pricing, const Pipeline& pipeline) {
  const Chain& chain = phase.chain;
  const double bytes = pricing.bytes(phase);
  const double chunks = std::max(1.0, bytes / pipeline.chunk.real());

  Pace pace{.efficiency = pipeline.efficiency, .delay = pricing.latency(chain)};
  const Time links = pricing.on_links(phase, pace.efficiency);
  pace.chain = transfer_time(bytes, pipeline.channel_rate);
  if (chain.network_hops > 0) {
    const double messages = std::max(chunks, phase.messages);
    pace.chain = std::max(
        {pace.chain, pricing.through_proxy(phase, bytes, messages), through_host(phase, pricing)});
  }
  if (pricing.ideal()) return pace;
  pace.delay += pricing.drift(links, pace.chain) + pricing.held_in_hosts(chain, bytes) +
                pricing.rendezvous(chain, bytes);

  // The first chunk passes every hop before the pipeline is full. Over NVLink, only Simple waits
  // for the whole of it.
  Time fill = links.scaled(chain.network_hops / chunks);
  if (pricing.simple()) {
    fill += transfer_time(bytes / chunks * chain.local_hops, pricing.profile.channel_rate.simple);
  }
  pace.delay += fill.scaled(1 - 1 / chain.hops());
  return pace;
}

}  // namespace weft::collectives::algorithms
