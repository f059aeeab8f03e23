#include "simulation/serving/blame.hpp"

#include "simulation/fault_trials.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"

namespace weft::simulation {

void find_culprit(const Scenario& scenario, const ProgressListener& on_progress,
                  ServingResult& result) {
  if (scenario.cluster.faults.empty()) return;
  const workload::ServingJob& job = *scenario.workload.serving;
  const ServingSummary summary = summarise(job, result);
  const FaultTrials trials(scenario.cluster, summary.duration, {});
  if (!trials.has_faults()) return;
  const auto latency_on = [&](const topology::Cluster& cluster) {
    Scenario other = scenario;
    other.cluster = cluster;
    return summarise(job, serve(other, job, RunOptions::plain(on_progress))).latency.mean;
  };
  const Time added =
      result.lost_to_faults.emplace(summary.latency.mean - latency_on(trials.cluster_with({})));
  if (added <= summary.latency.mean.scaled(notable_share)) return;
  const auto effect =
      trials.costliest(latency_on, summary.latency.mean - added, summary.latency.mean);
  result.culprit =
      trials.locate(effect, workload::Part::compute, topology::Fabric(scenario.cluster));
  result.culprit.excess = added;
}

}  // namespace weft::simulation
