#include "tools/collectives/testbed.hpp"

#include <algorithm>
#include <ranges>

#include "backends/network/network.hpp"
#include "backends/packet/advice.hpp"
#include "backends/packet/meter.hpp"
#include "topology/tiers.hpp"
#include "topology/unreached.hpp"

namespace weft {

Testbed::Testbed(Scenario setting, std::vector<GpuId> gpus)
    : scenario(std::move(setting)),
      fabric(scenario.cluster, fabric_options(scenario.simulation)),
      planner(fabric, scenario.collectives),
      group(planner.open("world", std::move(gpus))) {
  if (scenario.simulation.packets) packets = std::make_unique<PacketMeter>(fabric, nullptr, Time());
}

Testbed::~Testbed() = default;

Time Testbed::time(const Load& load) const {
  return time_alone(scenario.simulation, scenario.collectives.profile, group.team, load,
                    packets.get());
}

std::optional<std::string> Testbed::warn_if_long(Operation operation,
                                                 std::span<const Bytes> sizes) {
  if (!packets) return std::nullopt;
  if (operation == Operation::alltoall) check_alltoall(group.team.size());
  PacketWork total;
  for (const Bytes size : sizes) {
    const PacketWork work =
        packet_work(planner.plan(group, {operation, size}), fabric, *scenario.simulation.packets);
    total = {total.packets + work.packets, total.hops + work.hops};
  }
  return weft::warn_if_long(total);
}

std::vector<std::string> Testbed::warnings() const {
  std::vector<std::string> all = cluster_warnings(scenario.cluster);
  all.insert(all.end(), scenario.warnings.begin(), scenario.warnings.end());
  for (std::string& warning : planner.warnings()) all.push_back(std::move(warning));
  if (packets) {
    if (auto warning = warn_if_uncongested(packets->result(), *scenario.simulation.packets))
      all.push_back(std::move(*warning));
  }
  return all;
}

std::vector<std::string> Testbed::unreached() const {
  std::vector<bool> used(fabric.graph().links.size());
  for (const Communicator::Cached& cached : group.patterns) {
    for (const PhasePattern& phase : *cached.pattern) {
      for (const LinkUse& use : std::views::join(phase.fluids)) used[use.link] = true;
    }
  }
  Reach reach{.carried = [&used](LinkId link) -> bool { return used[link]; }};
  for (LinkId link = 0; link < std::ssize(used); ++link) {
    if (used[link]) reach.tier = std::max(reach.tier, tier_of(fabric, link));
  }
  return warn_of_unreached(fabric, reach);
}

}  // namespace weft
