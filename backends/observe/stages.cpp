#include "backends/observe/stages.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "topology/fault_times.hpp"

namespace weft::backends {
namespace {

std::vector<Share<Time>> kernels_by_category(const workload::Program& program) {
  std::map<workload::NameId, Time> totals;
  workload::for_each_op(program, [&totals](const workload::Op& op, double runs) {
    if (const auto* kernel = std::get_if<workload::op::Compute>(&op.action)) {
      totals[kernel->category] += kernel->duration.scaled(runs);
    }
  });
  std::vector<Share<Time>> shares;
  shares.reserve(totals.size());
  for (const auto& [category, time] : totals) {
    shares.push_back({category == 0 ? "other" : program.names[category], time});
  }
  std::ranges::stable_sort(shares, std::greater(), &Share<Time>::amount);
  return shares;
}

/// About how long kernels take under a GPU's faults, as if these struck while it was busy.
double seconds_under(topology::Faults faults, Time kernels) {
  const double healthy = kernels.seconds();
  if (faults.empty() || healthy == 0) return healthy;
  Time last;
  double lost = 0;  // to faults that end
  for (const topology::Fault& fault : faults) {
    if (!topology::ends(fault)) last = std::max(last, fault.at);
  }
  for (const topology::Fault& fault : faults) {
    if (!topology::ends(fault)) continue;
    const double length = (fault.until - fault.at).seconds();
    const double times = fault.every > Time() ? std::max(1.0, healthy / fault.every.seconds()) : 1;
    lost += times * (1 - fault.speed) *
            (fault.speed > 0 ? std::min(length, healthy / fault.speed) : length);
  }
  const double speed = topology::speed_under(faults, topology::at_best(faults, last));
  return lost + (speed > 0 ? healthy / speed : healthy);
}

/// A bubble is other stages' compute, and is as well known as that.
double waiting_share(const Measures& result) {
  using enum workload::Part;
  const Time busy =
      result.breakdown[compute] + result.breakdown[optimizer] + result.breakdown[pipeline_bubble];
  return result.step_time > busy ? 1 - busy / result.step_time : 0;
}

}  // namespace

void survey_stages(const workload::Workload& workload, const Wiring& wiring, Measures& result) {
  for (const workload::Program& program : workload.programs) {
    StageResult& stage = result.stages.emplace_back(StageResult{program.name, -1});
    for (const Share<Time>& share : kernels_by_category(program)) stage.compute += share.amount;
  }
  double most = -1;
  for (int rank = 0; rank < workload.ranks(); ++rank) {
    StageResult& stage = result.stages[workload.program_of_rank[rank]];
    if (stage.first_rank < 0) stage.first_rank = rank;
    const double compute = seconds_under(wiring.faults_of(rank), stage.compute);
    if (compute > most) {
      most = compute;
      result.busiest_rank = rank;
    }
  }
  result.kernels =
      kernels_by_category(workload.programs[workload.program_of_rank[result.busiest_rank]]);
}

void assess_training(const workload::Workload& workload, Measures& result) {
  if (!workload.training) return;
  const workload::TrainingFacts& facts = *workload.training;
  const double gpu_seconds = result.step_time.seconds() * workload.ranks();
  const StageResult& fullest =
      *std::ranges::max_element(result.stages, {}, &StageResult::peak_memory);
  for (StageResult& stage : result.stages)
    stage.reserved_memory = stage.peak_memory.scaled(1 + facts.allocator_slack);
  const Bytes reserved = fullest.reserved_memory.value_or(Bytes());
  const Bytes needed = reserved.scaled(1 + facts.allocator_margin) + facts.memory_reserved;
  const double waiting = waiting_share(result);
  result.training = {.tokens_per_s_per_gpu = facts.tokens / gpu_seconds,
                     .mfu = facts.model_flops / gpu_seconds / facts.peak_flops,
                     .peak_memory = fullest.peak_memory,
                     .fits_in_memory = fullest.peak_memory <= facts.room_for_tensors(),
                     .tflops_per_gpu = facts.model_flops / gpu_seconds / 1e12,
                     .parameters = facts.parameters,
                     .active_parameters = facts.active_parameters,
                     .reserved_memory = reserved,
                     .waiting_share = waiting,
                     .error = facts.uncertainty.at(waiting),
                     .unmeasured = facts.uncertainty.unmeasured};
  for (std::size_t i = 0; i < facts.layers.size(); ++i)
    result.stages.at(i).layers = facts.layers[i];
  if (result.training->fits_in_memory) return;
  result.warnings.push_back(fmt::format(
      "does not fit in memory by {}: {} needs {} ({} of tensors, plus context, buffers and "
      "allocator slack) and the GPU has {}",
      to_string(needed - facts.memory_capacity), fullest.name, to_string(needed),
      to_string(fullest.peak_memory), to_string(facts.memory_capacity)));
}

}  // namespace weft::backends
