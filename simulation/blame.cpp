#include "simulation/blame.hpp"

#include <algorithm>

#include "simulation/fault_trials.hpp"
#include "simulation/session.hpp"

namespace weft::simulation {
namespace {

using backends::Bottleneck;

/// A large step is not run again if its critical path shows a culprit to cost this much.
constexpr double evident_share = 0.1;

Result run_on(const topology::Cluster& cluster, const Scenario& scenario,
              const RunOptions& options) {
  const Scenario site{.cluster = cluster};
  return Session(site, scenario.simulation, scenario.collectives)
      .run(step_of(scenario), RunOptions::plain(options.on_progress));
}

workload::Part part_grown_most(const Result& healthy, const Result& result) {
  std::vector<Time> growth;
  std::ranges::transform(result.critical_path, healthy.critical_path, std::back_inserter(growth),
                         std::minus());
  return static_cast<workload::Part>(std::ranges::max_element(growth) - growth.begin());
}

}  // namespace

void find_culprit(const Scenario& scenario, const topology::Fabric& fabric,
                  const RunOptions& options, Result& result) {
  const FaultTrials trials(scenario.cluster, result.step_time, result.packets.has_value());
  const bool is_cheap = result.events <= cheap_events;
  const auto worst_fault = [&](const Result& healthy, Time added) {
    std::vector<topology::Fault> likely;
    for (const Bottleneck& suspect : result.suspects) {
      if (suspect.fault && 2 * suspect.excess >= added) return suspect;
      if (suspect.fault) likely.push_back(*suspect.fault);
    }
    const topology::Fault fault = trials.costliest(
        likely, [&](const auto& cluster) { return run_on(cluster, scenario, options).step_time; },
        is_cheap ? Time::never() : healthy.step_time + added / 2);
    return trials.name(fault, part_grown_most(healthy, result), fabric, result.bottleneck.link);
  };

  std::vector<Bottleneck> culprits = result.suspects;
  const bool is_evident =
      !culprits.empty() && culprits.front().excess >= result.step_time.scaled(evident_share);
  if (trials.has_faults() && (is_cheap || !is_evident)) {
    const Result healthy = run_on(trials.cluster_with(nullptr), scenario, options);
    const Time added = result.lost_to_faults.emplace(result.step_time - healthy.step_time);
    std::erase_if(culprits, [](const Bottleneck& suspect) { return suspect.fault.has_value(); });
    if (added > result.step_time.scaled(notable_share))
      culprits.emplace_back(worst_fault(healthy, added)).excess = added;
  }
  const auto worst = std::ranges::max_element(culprits, {}, &Bottleneck::excess);
  if (worst != culprits.end() && worst->excess > result.step_time.scaled(notable_share))
    result.bottleneck = *worst;
}

}  // namespace weft::simulation
