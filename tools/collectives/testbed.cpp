#include "tools/collectives/testbed.hpp"

#include "backends/network/network.hpp"

namespace weft {

Testbed::Testbed(Scenario setting, std::vector<GpuId> gpus)
    : scenario(std::move(setting)),
      fabric(scenario.cluster, fabric_options(scenario.simulation)),
      planner(fabric, scenario.collectives),
      group(planner.open("world", std::move(gpus))) {}

Time Testbed::time(const Load& load) const {
  return time_alone(scenario.simulation, scenario.collectives.profile, group.team, load);
}

std::vector<std::string> Testbed::warnings() const {
  std::vector<std::string> all = cluster_warnings(scenario.cluster);
  all.insert(all.end(), scenario.warnings.begin(), scenario.warnings.end());
  for (std::string& warning : planner.warnings()) all.push_back(std::move(warning));
  return all;
}

}  // namespace weft
