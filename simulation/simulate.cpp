#include "simulation/simulate.hpp"

#include "backends/observe/stages.hpp"
#include "simulation/simulation.hpp"

namespace weft::simulation {
namespace {

/// Up to here a second replay is too quick to notice.
constexpr std::int64_t cheap_events = 2'000'000;

/// Runs a job again with the fabric to itself: on the same GPUs, from the same moment.
void compare_with_alone(const Scenario& scenario, const Job& job, JobResult& shared,
                        Result& result) {
  const Scenario alone{.cluster = scenario.cluster,
                       .collectives = scenario.collectives,
                       .workload = job.workload,
                       .placement = job.gpus,
                       .jobs = {{.name = job.name, .gpus = job.gpus, .start = shared.start}},
                       .simulation = scenario.simulation};
  const RunOptions options;
  Result own = Simulation(alone, options).run();
  shared.time_alone = own.step_time - shared.start;

  own.step_time = shared.end - shared.start;
  own.warnings.clear();
  backends::assess_training(job.workload, own);
  shared.training = own.training;
  for (const std::string& warning : own.warnings)
    result.warnings.push_back(job.name + ": " + warning);
}

}  // namespace

Result simulate(const Scenario& scenario, const RunOptions& options) {
  const Simulation simulation(scenario, options);
  Result result = simulation.run();
  if (!result.contended) {
    result.lost_to_contention = Time();
  } else if (options.on_link || result.packets ||
             (result.events <= cheap_events && scenario.workload.flow_count == 0)) {
    result.lost_to_contention =
        result.step_time - simulation.time_on(backends::Backend::analytical);
  }
  for (std::size_t job = 0; job < scenario.jobs.size(); ++job) {
    compare_with_alone(scenario, scenario.jobs[job], result.jobs[job], result);
  }
  return result;
}

std::vector<std::string> dry_run(const Scenario& scenario) {
  const RunOptions options;
  return Simulation(scenario, options).warnings();
}

}  // namespace weft::simulation
