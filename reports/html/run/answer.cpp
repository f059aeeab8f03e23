#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/costs.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/text/bottleneck_text.hpp"

namespace weft::reports::html {
namespace {

/// A smaller share of the step is not worth a sentence.
constexpr double notable = 0.01;

std::string time_and_share(const Run& run, Time time) {
  return fmt::format("{} ({})", show(time.seconds(), Unit::seconds),
                     show(run.share_of_step(time), Unit::share));
}

/// For workloads that have no throughput to show.
void add_time_figures(const Run& run, Page& page) {
  Time exposed;
  Time hidden;
  for (const Data& part : run["hidden_communication_s"].items()) {
    exposed += run.exposed(part.key());
    hidden += part.time();
  }
  const Time compute = run.exposed("compute");
  page.figure("Compute", show(compute.seconds(), Unit::seconds),
              show(run.share_of_step(compute), Unit::share) + " of the step");
  page.figure("Communication and waiting", show(exposed.seconds(), Unit::seconds),
              hidden > Time()
                  ? "and " + show(hidden.seconds(), Unit::seconds) + " hidden under compute"
                  : show(run.share_of_step(exposed), Unit::share) + " of the step");
}

std::vector<std::string> jobs_too_large(const Run& run) {
  std::vector<std::string> names;
  for (const Data& job : run["jobs"].items()) {
    if (job["fits_in_memory"].is_false()) names.push_back(job["name"].text());
  }
  return names;
}

void add_memory_figure(const Run& run, Page& page) {
  const Data fullest = run.fullest_stage();
  if (!fullest.present()) return;
  const bool overflows = run["fits_in_memory"].is_false() || !jobs_too_large(run).empty();
  std::string note = "on " + run.name_of(fullest["first_rank"]);
  if (run.is_training() || (overflows && run.recorded("gpu_memory").present())) {
    note = fmt::format("{} the {} that tensors may use", overflows ? "more than" : "of",
                       to_string(run.recorded("gpu_memory")["for_tensors_bytes"].bytes()));
  }
  page.figure("Peak memory", to_string(fullest["peak_memory_bytes"].bytes()), note, overflows);
}

void add_figures(const Run& run, Page& page) {
  const auto shown = [&run](const char* field, Unit unit) {
    return show(run[field].number_or_zero(), unit);
  };
  if (run["campaign"].present()) {
    page.figure("Time to train", shown("wall_time_s", Unit::seconds),
                shown("goodput", Unit::share) + " goodput");
  }
  page.figure(run.has_breakdown() ? "Step time" : "Time to finish",
              shown("step_time_s", Unit::seconds), "on " + counted(run["gpus"].integer(), "GPU"));
  if (run.is_training()) {
    const auto unmeasured = run["step_time_error"]["unmeasured"].texts();
    page.figure("80% range",
                "±" + show(run["step_time_error"]["total"].number_or_zero(), Unit::share),
                shown("step_time_low_s", Unit::seconds) + " to " +
                    shown("step_time_high_s", Unit::seconds) +
                    (unmeasured.empty() ? "" : "; not measured: " + join(unmeasured)));
    page.figure("Throughput", shown("tokens_per_s_per_gpu", Unit::plain), "tokens/s per GPU");
    page.figure("MFU", shown("mfu", Unit::share), "of the GPUs' peak FLOP/s");
  }
  add_memory_figure(run, page);
  if (!run.is_training() && run.has_breakdown() && run.exposed("compute") > Time())
    add_time_figures(run, page);
  if (run.flows() > 0) {
    page.figure("Mean flow time", shown("mean_flow_time_s", Unit::seconds),
                "over " + counted(run.flows(), "flow"));
  }
  if (const double lost = run.share_of_step(run["lost_to_contention_s"].time()); lost >= 0.0005) {
    page.figure("Lost to contention", shown("lost_to_contention_s", Unit::seconds),
                show(lost, Unit::share) + " of the time");
  }
  add_cost_figures(run, page);
}

void explain_bottleneck(const Run& run, Page& page) {
  const BottleneckStory story = tell_bottleneck(run);
  page.conclude(tag("b", capitalised(story.subject)) + story.rest);
  for (const std::string& sentence : story.more) page.conclude(sentence);
  // Otherwise the bubble is the culprit's doing.
  const Time bubble = run.exposed("pipeline_bubble");
  if (run.has_breakdown() && !run["bottleneck"]["cause"].present() &&
      run.share_of_step(bubble) >= notable) {
    page.conclude(fmt::format("The stages wait for each other: {} stands idle for {}.",
                              run.name_of(run["busiest_rank"]), time_and_share(run, bubble)));
  }
}

void explain_jobs(const Run& run, Page& page) {
  const std::vector<Data> jobs = run["jobs"].items();
  const auto end_of = [](Data job) { return job["start_s"].time() + job["step_time_s"].time(); };
  const auto slowdown_of = [](Data job) { return job["slowdown"].number_or_zero(); };
  const Data last = *std::ranges::max_element(jobs, {}, end_of);
  const Data worst = *std::ranges::max_element(jobs, {}, slowdown_of);
  page.conclude("The last job to end is " + tag("b", last["name"].text()) + ".");
  if (slowdown_of(worst) < 1 + notable) {
    page.conclude("Sharing the fabric slows no job by as much as 1%.");
  } else {
    page.conclude("Sharing the fabric hurts " + tag("b", worst["name"].text()) +
                  " most: it takes " + tag("b", show(slowdown_of(worst), Unit::factor)) +
                  " as long as it would alone.");
  }
}

}  // namespace

void add_answer(const Run& run, Page& page) {
  add_figures(run, page);
  if (run["fits_in_memory"].is_false())
    page.conclude(tag("b", "bad", "This layout does not fit in memory."));
  for (const std::string& job : jobs_too_large(run))
    page.conclude(tag("b", "bad", "The job " + job + " does not fit in memory."));
  if (run.step_time() == Time()) page.conclude("Nothing in this workload takes any time.");
  if (run.step_time() > Time()) explain_bottleneck(run, page);
  page.conclude(conclude_what_if(run));
  if (run.has_jobs()) {
    explain_jobs(run, page);
  } else if (run.flows() > 0) {
    page.conclude("The last flow ends at " +
                  tag("b", show(run.step_time().seconds(), Unit::seconds)) + ".");
  }
  if (const Time lost = run["lost_to_contention_s"].time(); run.share_of_step(lost) >= notable) {
    page.conclude(fmt::format("With links to themselves, transfers would save {}.",
                              time_and_share(run, lost)));
  }
}

}  // namespace weft::reports::html
