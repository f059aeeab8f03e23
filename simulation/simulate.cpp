#include "simulation/simulate.hpp"

#include "backends/observe/stages.hpp"
#include "simulation/best_saving.hpp"
#include "simulation/blame.hpp"
#include "simulation/session.hpp"

namespace weft::simulation {
namespace {

/// Runs a job again with the fabric to itself: on the same GPUs, from the same moment.
void compare_with_alone(Session& session, const Job& job, const RunOptions& options,
                        JobResult& shared, Result& result) {
  const backends::Step alone{
      job.workload, job.gpus, {{job.name, job.workload.ranks(), shared.start}}};
  Result own = session.run(alone, RunOptions::plain(options.on_progress));
  shared.time_alone = own.step_time - shared.start;

  own.step_time = shared.end - shared.start;
  own.warnings.clear();
  backends::assess_training(job.workload, own);
  shared.training = own.training;
  for (const std::string& warning : own.warnings)
    result.warnings.push_back(job.name + ": " + warning);
}

Result run_in_session(const Scenario& scenario, const RunOptions& options) {
  Session session(scenario);
  Result result = session.run(step_of(scenario), options);
  for (std::size_t job = 0; job < scenario.jobs.size(); ++job) {
    compare_with_alone(session, scenario.jobs[job], options, result.jobs[job], result);
  }
  if (options.compare_with_best)
    result.best_would_save = find_saving_of_best(scenario, session, result, options);
  return result;
}

}  // namespace

Result simulate(const Scenario& scenario, const RunOptions& options) {
  Result result = run_in_session(scenario, options);
  // By now the first fabric's memory is free for another.
  if (options.find_culprit) find_culprit(scenario, options, result);
  return result;
}

std::vector<std::string> dry_run(const Scenario& scenario) {
  return Session(scenario).check(step_of(scenario));
}

}  // namespace weft::simulation
