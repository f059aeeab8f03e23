// What NVLS, NVLSTree and CollNet cost, and where they can run.

#include <algorithm>

#include <fmt/core.h>

#include "collectives/algorithms/heads.hpp"

namespace weft::collectives::algorithms {
namespace {

/// NCCL's chunk for one head of one channel, which shrinks while there would be few of them.
double chunk_of(HeadPlan::Across across, const Team& team, double per_head) {
  const bool tree = across == HeadPlan::Across::tree;
  double chunk = (tree && team.domain_count() >= 4 ? 64_KiB : 128_KiB).real();
  if (!tree && per_head < 64 * chunk) chunk /= 2;
  if (!tree && per_head < 8 * chunk) chunk /= 2;
  if (!tree && per_head < 2 * chunk) chunk /= 2;
  if (tree && per_head < 4 * chunk) chunk = (64_KiB).real();
  if (tree && per_head < chunk) chunk /= 2;
  return chunk;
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
  const double chunk = chunk_of(plan_.across, team, per_head);
  const double loops = std::max(1.0, per_head / chunk);
  // A small message leaves most heads of a large domain idle. It is assumed to cost what it does on
  // eight GPUs, where that was measured.
  const double chunks = std::max<double>(bytes / chunk, std::min(heads, 8));

  Pace pace{.efficiency = pricing.efficiency(), .delay = pricing.latency(phase.chain)};
  if (plan_.across == HeadPlan::Across::switches)
    pace.efficiency.network = profile.network.sharp_efficiency;
  const Time links = pricing.on_links(phase, pace.efficiency);
  const bool nvls = plan_.inside == HeadPlan::Inside::nvswitch;
  const Time copying = transfer_time(bytes, nvls ? profile.nvls_rate : profile.channel_rate.simple);
  const Time busy = copying + (nvls ? profile.nvls_step.scaled(chunks) : Time());
  pace.chain = busy;
  if (networked) pace.chain = std::max(pace.chain, pricing.through_proxy(per_head, loops));
  if (pricing.ideal()) return pace;

  // A loop is scattered, reduced and gathered in turn, and crosses the network in between. Only the
  // first has to wait for all of that.
  const int other_stages = pricing.call.operation() == Operation::all_reduce ? 2 : 1;
  pace.delay += (busy * other_stages + links.scaled(phase.chain.network_hops)).scaled(1 / loops);
  return pace;
}

std::optional<std::string> nvswitch_obstacle(const Team& team) {
  const topology::Cluster& cluster = team.fabric().cluster();
  const auto switched = [](const topology::NodeRun& run) {
    return run.spec.nvlink == topology::NvlinkWiring::switched;
  };
  if (!std::ranges::all_of(cluster.node_runs, switched)) return "not every node has an NVSwitch";
  for (int rank = 0; !cluster.faults.empty() && rank < team.size(); ++rank) {
    if (team.fabric().lost_nvswitch(team.gpu(rank)))
      return fmt::format("the link from rank {} to its NVSwitch is dead", rank);
  }
  if (!cluster.nvls) return fmt::format("{} has no NVSwitch that can reduce", cluster.preset);
  if (team.smallest_domain() <= 2) return "it needs more than two ranks in each NVLink domain";
  return std::nullopt;
}

}  // namespace weft::collectives::algorithms
