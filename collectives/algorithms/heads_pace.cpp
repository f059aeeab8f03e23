// What NVLS, NVLSTree and CollNet cost, and where they can run.

#include <algorithm>

#include <fmt/core.h>

#include "collectives/algorithms/heads.hpp"

namespace weft::collectives::algorithms {
namespace {

/// NCCL's chunk for one head of one channel, which shrinks while there would be few of them.
double head_chunk(const HeadPlan& plan, const Pricing& pricing, double per_head) {
  const auto shrink = [per_head](Bytes chunk, int wanted, Bytes least) {
    while (per_head < wanted * chunk.real() && chunk > least) chunk = chunk / 2;
    return chunk;
  };
  if (plan.inside == HeadPlan::Inside::direct) {
    return shrink(shrink(pricing.slot(), 128, 128_KiB), 16, 32_KiB).real();
  }
  if (plan.across == HeadPlan::Across::tree) {
    const Team& team = pricing.call.team;
    Bytes most = team.domain_count() >= 4 ? 64_KiB : 128_KiB;
    // AWS's plugin sets NCCL_NVLSTREE_MAX_CHUNKSIZE.
    if (team.fabric().cluster().transport == topology::Transport::efa) most = 512_KiB;
    most = shrink(shrink(most, 32, 256_KiB), 16, 128_KiB);
    return shrink(shrink(most, 4, 64_KiB), 1, 32_KiB).real();
  }
  const Bytes most = std::min(pricing.slot(), 128_KiB);
  return shrink(shrink(shrink(most, 64, 64_KiB), 8, 32_KiB), 2, 16_KiB).real();
}

/// How long one channel takes to pass `bytes` through the NVSwitch.
Time through_nvswitch(const HeadPlan& plan, const Pricing& pricing, double bytes, int heads) {
  const Profile& profile = pricing.profile;
  // A small message leaves most heads of a large domain idle. It is assumed to cost what it does on
  // eight GPUs, where that was measured.
  const double chunks =
      std::max<double>(bytes / head_chunk(plan, pricing, bytes / heads), std::min(heads, 8));
  // An all-reduce divides a thread block between the copy into the FIFO and that out of it. The
  // other operations make only one of the two.
  Rate rate = profile.nvls_rate;
  if (pricing.call.operation() == Operation::all_gather) rate = profile.copy_rate;
  if (pricing.call.operation() == Operation::reduce_scatter) rate = profile.channel_rate.simple;
  return transfer_time(bytes, rate) + profile.nvls_step.scaled(chunks);
}

/// What NVLS takes for the same call in one domain alone. Its channels there saturate the NVSwitch,
/// so the further ones that serve the network cannot do better.
Time in_one_domain(const Pricing& pricing, double bytes) {
  const double crowding = static_cast<double>(pricing.call.channels) /
                          std::min(pricing.call.channels, pricing.profile.nvls_channels);
  return through_nvswitch({HeadPlan::Inside::nvswitch, HeadPlan::Across::switches}, pricing,
                          bytes * crowding,
                          std::min(pricing.call.team.largest_domain(), most_heads));
}

/// How long the first loop's chunks take to cross the network. `links` is one loop's time there.
Time first_crossing(const PhasePattern& phase, const Pricing& pricing, Time links, double chunk) {
  const double hops = phase.chain.network_hops;
  if (hops <= 2) return hops > 0 ? links : Time();
  // The channels start together, so each waits for the others' chunks as it leaves the leaves and
  // the root: half of an inner node's load each time. In between they follow each other, and a hop
  // costs one chunk.
  return links + (pricing.message() + pricing.to_nic(chunk)).scaled(hops - 2);
}

}  // namespace

Time HeadAlgorithm::start(const Pricing& pricing) const {
  const Profile& profile = pricing.profile;
  const bool nvls = plan_.inside == HeadPlan::Inside::nvswitch;
  return pricing.launch() +
         (nvls ? profile.nvls_latency : profile.simple_setup + 2 * profile.hop.simple);
}

Pace HeadAlgorithm::pace(const PhasePattern& phase, const Pricing& pricing) const {
  const Profile& profile = pricing.profile;
  const Team& team = pricing.call.team;
  const bool networked = team.domain_count() > 1;
  const double bytes = pricing.bytes(phase);
  const int heads = std::min(networked ? team.rails() : team.size(), most_heads);
  const double per_head = bytes / heads;
  const double chunk = head_chunk(plan_, pricing, per_head);
  const double loops = std::max(1.0, per_head / chunk);

  Pace pace{.efficiency = pricing.efficiency(), .delay = pricing.latency(phase.chain)};
  if (plan_.across == HeadPlan::Across::switches)
    pace.efficiency.network = profile.network.sharp_efficiency;
  const Time links = pricing.on_links(phase, pace.efficiency);
  const bool nvls = plan_.inside == HeadPlan::Inside::nvswitch;
  const Time busy = nvls ? through_nvswitch(plan_, pricing, bytes, heads)
                         : transfer_time(bytes, profile.channel_rate.simple);
  pace.chain = busy;
  // Half of a loop's messages go down a tree, and the first are posted while others still go up.
  const double posted = plan_.across == HeadPlan::Across::tree ? loops - 0.5 : loops;
  if (networked) pace.chain = std::max(pace.chain, pricing.through_proxy(phase, per_head, posted));
  if (networked && nvls && pricing.call.operation() == Operation::all_reduce) {
    pace.chain = std::max(pace.chain, in_one_domain(pricing, bytes));
  }
  if (pricing.ideal()) return pace;

  // A loop is scattered, reduced and gathered in turn, and crosses the network in between. Only the
  // first has to wait for all of that.
  const int other_stages = pricing.call.operation() == Operation::all_reduce ? 2 : 1;
  pace.delay += busy.scaled(other_stages / loops) + pricing.rendezvous(phase.chain, per_head) +
                first_crossing(phase, pricing, links.scaled(1 / loops), per_head / loops);
  return pace;
}

std::optional<std::string> HeadAlgorithm::operation_obstacle(const Team& team,
                                                             Operation operation) const {
  if (operation == Operation::all_reduce || !implements(operation)) return std::nullopt;
  if (team.largest_domain() > most_heads) {
    return fmt::format("with more than {} ranks in an NVLink domain it runs only all_reduce",
                       most_heads);
  }
  if (team.domain_count() > 1 && team.largest_domain() > team.rails()) {
    return "where ranks share a NIC it runs only all_reduce";
  }
  return std::nullopt;
}

int nvls_channels(const Team& team, const Collective& collective, const Profile& profile) {
  // Blackwell has 24 in one domain, and 32 across several.
  const bool more = profile.generation == Generation::blackwell && team.domain_count() > 1;
  // A channel wants 32 KiB of traffic, and an all-reduce moves its bytes twice.
  return channels_for(collective.size,
                      collective.operation == Operation::all_reduce ? 16_KiB : 32_KiB,
                      more ? profile.nvls_channels * 4 / 3 : profile.nvls_channels);
}

bool has_nvswitches(const Team& team) {
  return std::ranges::all_of(team.fabric().cluster().node_runs, [](const topology::NodeRun& run) {
    return run.spec.nvlink == topology::NvlinkWiring::switched;
  });
}

std::optional<std::string> nvswitch_obstacle(const Team& team) {
  const topology::Cluster& cluster = team.fabric().cluster();
  if (!has_nvswitches(team)) return "not every node has an NVSwitch";
  for (int rank = 0; !cluster.faults.empty() && rank < team.size(); ++rank) {
    if (team.fabric().lost_nvswitch(team.gpu(rank)))
      return fmt::format("the link from rank {} to its NVSwitch is dead", rank);
  }
  if (!cluster.nvls) return fmt::format("{} has no NVSwitch that can reduce", cluster.preset);
  if (team.smallest_domain() < 2) return "it needs at least two ranks in each NVLink domain";
  if (team.domain_count() > 1 && team.rails() < 2) {
    return "it needs at least two ranks with NICs of their own in each NVLink domain";
  }
  return std::nullopt;
}

}  // namespace weft::collectives::algorithms
