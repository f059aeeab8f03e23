#include "simulation/blame.hpp"

#include <algorithm>

#include "simulation/fault_trials.hpp"
#include "simulation/session.hpp"
#include "topology/fault_times.hpp"

namespace weft::simulation {
namespace {

using backends::Bottleneck;

/// A larger cluster takes a noticeable time to build and plan.
constexpr int cheap_gpus = 16'384;
/// A large step is not run again if its critical path shows a culprit to cost this much.
constexpr double evident_share = 0.1;

/// A slow GPU costs no more than the path shows. Other faults can act from off it.
bool has_only_slow_gpus(const topology::Cluster& cluster) {
  return cluster.jitter == 0 && cluster.losses.empty() &&
         topology::faults_on_links(cluster.faults).empty();
}

bool is_worth_running_again(const topology::Cluster& cluster, const Result& result) {
  if (result.events <= cheap_events && cluster.gpus <= cheap_gpus) return true;
  const bool is_evident = !result.suspects.empty() &&
                          result.suspects.front().excess >= result.step_time.scaled(evident_share);
  return !is_evident && !has_only_slow_gpus(cluster);
}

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

void find_culprit(const Scenario& scenario, const RunOptions& options, Result& result) {
  const FaultTrials trials(scenario.cluster, result.step_time,
                           {.losses = result.packets.has_value(), .jitter = true});
  std::vector<Bottleneck> culprits = result.suspects;
  for (Bottleneck& suspect : culprits) {
    if (suspect.fault) trials.describe({&*suspect.fault}, suspect);
  }
  const auto has_fault = [](const Bottleneck& suspect) { return suspect.fault.has_value(); };
  const auto worst_fault = [&](const Result& healthy) {
    const auto shown = std::ranges::find_if(culprits, has_fault);
    if (shown != culprits.end() && 2 * shown->excess >= result.step_time - healthy.step_time)
      return *shown;
    const auto run = [&](const auto& cluster) {
      return run_on(cluster, scenario, options).step_time;
    };
    return trials.locate(trials.costliest(run, healthy.step_time, result.step_time),
                         part_grown_most(healthy, result), topology::Fabric(scenario.cluster),
                         result.bottleneck.link);
  };

  const Time notable = result.step_time.scaled(notable_share);
  if (trials.has_faults() && is_worth_running_again(scenario.cluster, result)) {
    const Result healthy = run_on(trials.cluster_with({}), scenario, options);
    const Time added = result.lost_to_faults.emplace(result.step_time - healthy.step_time);
    Bottleneck of_faults = added > notable ? worst_fault(healthy) : Bottleneck();
    of_faults.excess = added;
    std::erase_if(culprits, has_fault);
    culprits.push_back(std::move(of_faults));
  }
  const auto worst = std::ranges::max_element(culprits, {}, &Bottleneck::excess);
  if (worst != culprits.end() && worst->excess > notable) result.bottleneck = *worst;
}

}  // namespace weft::simulation
