#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"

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
  for (const workload::Part part : all_parts()) {
    if (part < workload::Part::tp) continue;
    exposed += run.result.breakdown[part];
    hidden += run.result.hidden[part];
  }
  const Time compute = run.result.breakdown[workload::Part::compute];
  page.figure("Compute", show(compute.seconds(), Unit::seconds),
              show(run.share_of_step(compute), Unit::share) + " of the step");
  page.figure("Communication and waiting", show(exposed.seconds(), Unit::seconds),
              hidden > Time()
                  ? "and " + show(hidden.seconds(), Unit::seconds) + " hidden under compute"
                  : show(run.share_of_step(exposed), Unit::share) + " of the step");
}

void add_figures(const Run& run, Page& page) {
  const simulation::Result& result = run.result;
  page.figure(run.has_breakdown() ? "Step time" : "Time to finish",
              show(result.step_time.seconds(), Unit::seconds),
              "on " + counted(std::llround(run.fields["gpus"].number_or_zero()), "GPU"));
  if (result.training) {
    page.figure("Throughput", show(result.training->tokens_per_s_per_gpu, Unit::plain),
                "tokens/s per GPU");
    page.figure("MFU", show(result.training->mfu, Unit::share), "of the GPUs' peak FLOP/s");
  }
  if (const auto fullest =
          std::ranges::max_element(result.stages, {}, &backends::StageResult::peak_memory);
      fullest->peak_memory > Bytes()) {
    const bool overflows = result.training && !result.training->fits_in_memory;
    std::string note = "on " + run.name_of(fullest->first_rank);
    if (result.training) {
      note = fmt::format("{} {}", overflows ? "does not fit in" : "fits in",
                         to_string(run.memory_facts()->memory_capacity));
    }
    page.figure("Peak memory", to_string(fullest->peak_memory), note, overflows);
  }
  if (!result.training && run.has_breakdown() && result.breakdown[workload::Part::compute] > Time())
    add_time_figures(run, page);
  if (run.scenario.workload.flow_count > 0) {
    page.figure("Mean flow time", show(result.mean_flow_time.seconds(), Unit::seconds),
                "over " + counted(run.scenario.workload.flow_count, "flow"));
  }
  if (const Time lost = result.lost_to_contention.value_or(Time());
      run.share_of_step(lost) >= 0.0005) {
    page.figure("Lost to contention", show(lost.seconds(), Unit::seconds),
                show(run.share_of_step(lost), Unit::share) + " of the time");
  }
  if (const auto cost = run.fields["cost"].number()) {
    page.figure("Cost", show(*cost, Unit::plain),
                "the network is " + show(run.fields["network_cost"].number_or_zero(), Unit::plain));
  }
}

/// What limits the longest of the transfers in this part of the breakdown.
Html limit_on(const Run& run, workload::Part part) {
  const auto longest = std::ranges::find(run.result.transfers, part, [&](const auto& transfer) {
    return run.part_of(transfer.group);
  });
  if (longest == run.result.transfers.end()) return ".";
  const Html limit = longest->binding_link.empty()
                         ? Html("latency or a copy rate, not by a link")
                         : "the link " + tag("code", longest->binding_link);
  return fmt::format("; its {} of {} is limited by ", longest->operation,
                     to_string(longest->size)) +
         limit + ".";
}

void explain_breakdown(const Run& run, Page& page) {
  const backends::PartTimes& times = run.result.breakdown;
  std::vector<workload::Part> parts = all_parts();
  std::ranges::stable_sort(parts, std::greater(), [&](workload::Part part) { return times[part]; });
  const workload::Part first = parts[0];
  const workload::Part second = parts[1];
  const bool only_transfers =
      first == workload::Part::other && times[first] == run.result.step_time;
  page.conclude(
      tag("b",
          capitalised(only_transfers ? "communication" : part_phrase(first)) + " bounds the step") +
      (times[first] == run.result.step_time
           ? ", and takes all of it"
           : ", taking " + show(run.share_of_step(times[first]), Unit::share) + " of it") +
      limit_on(run, first));
  if (run.share_of_step(times[second]) < notable) return;
  page.conclude(fmt::format("Next comes {}, with {}", part_phrase(second),
                            time_and_share(run, times[second])) +
                limit_on(run, second));
}

/// A slow GPU that has the most compute holds up all the rest.
void name_straggler(const Run& run, Page& page) {
  const int rank = run.result.busiest_rank;
  const int gpu = run.scenario.placement.empty() ? rank : run.scenario.placement[rank];
  for (const topology::Fault& fault : run.scenario.cluster.faults) {
    if (fault.target != topology::Fault::Target::gpu || fault.index != gpu ||
        fault.at >= run.result.step_time)
      continue;
    page.conclude("The most compute is on " +
                  tag("b", fmt::format("rank {}, which runs at {} speed", rank,
                                       show(fault.speed, Unit::share))) +
                  ".");
  }
}

void explain_jobs(const Run& run, Page& page) {
  const simulation::JobResult& last =
      *std::ranges::max_element(run.result.jobs, {}, &simulation::JobResult::end);
  const simulation::JobResult& worst =
      *std::ranges::max_element(run.result.jobs, {}, &simulation::JobResult::slowdown);
  page.conclude("The last job to end is " + tag("b", last.name) + ".");
  if (worst.slowdown() < 1 + notable) {
    page.conclude("Sharing the fabric slows no job by as much as 1%.");
  } else {
    page.conclude("Sharing the fabric hurts " + tag("b", worst.name) + " most: it takes " +
                  tag("b", show(worst.slowdown(), Unit::factor)) + " as long as it would alone.");
  }
}

void name_busiest_link(const Run& run, Page& page) {
  const backends::LinkResult* busiest = nullptr;
  for (const backends::TierResult& tier : run.result.tiers) {
    if (tier.hottest.empty()) continue;
    const backends::LinkResult& link = tier.hottest.front();
    // Of equals the later tier is named, since PCIe only repeats what its NIC carries.
    if (busiest == nullptr || link.mean_utilisation >= busiest->mean_utilisation) busiest = &link;
  }
  if (busiest == nullptr) return;
  page.conclude("The busiest link is " + tag("code", busiest->name()) + ", at " +
                tag("b", show(busiest->mean_utilisation, Unit::share)) + " of its capacity.");
}

}  // namespace

void add_answer(const Run& run, Page& page) {
  add_figures(run, page);
  const simulation::Result& result = run.result;
  if (result.training && !result.training->fits_in_memory) {
    page.conclude(tag("b", "bad", "This layout does not fit in memory."));
  }
  if (result.step_time == Time()) page.conclude("Nothing in this workload takes any time.");
  if (run.has_breakdown()) explain_breakdown(run, page);
  if (result.breakdown[workload::Part::compute] > Time()) name_straggler(run, page);
  if (!result.jobs.empty()) explain_jobs(run, page);
  if (run.scenario.workload.flow_count > 0 && result.jobs.empty()) {
    page.conclude("The last flow ends at " +
                  tag("b", show(result.step_time.seconds(), Unit::seconds)) + ".");
  }
  if (!run.has_breakdown()) name_busiest_link(run, page);
  if (const Time lost = result.lost_to_contention.value_or(Time());
      run.share_of_step(lost) >= notable) {
    page.conclude(fmt::format("With links to themselves, transfers would save {}.",
                              time_and_share(run, lost)));
  }
}

}  // namespace weft::reports::html
