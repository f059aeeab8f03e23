// The dispatch and combine of a mixture of experts on their own, as DeepEP's tests time them.

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/blocks/layer.hpp"
#include "models/sharding/read_layout.hpp"
#include "workload/training/program/writer.hpp"

namespace weft::workload {
namespace {

enum class Phase : std::uint8_t { dispatch, combine, both };
constexpr std::array<std::string_view, 3> phase_names{"dispatch", "combine", "both"};
constexpr std::array<std::string_view, 2> type_names{"fp8", "bf16"};

// The bytes of tokens that one multiprocessor of DeepEP's kernels delivers. Across domains, half of
// them forward what the NICs brought. docs/benchmarks.md says which rows these are fitted to.
constexpr std::string_view sm_rate_in_domain = "20GB/s";
constexpr std::string_view sm_rate_across_domains = "11GB/s";

struct Benchmark {
  TrainingJob job;
  models::Experts experts;
  Phase phase = Phase::both;
  /// Of DeepEP's kernels, on all their multiprocessors.
  std::optional<Rate> copy_rate;
};

std::optional<Rate> read_copy_rate(const Field& section, const TrainingJob& job) {
  if (job.routing.dispatcher != Dispatcher::deepep) {
    for (const char* key : {"sms", "sm_rate"}) {
      if (section[key].present()) section[key].fail("this needs the deepep dispatcher");
    }
    return std::nullopt;
  }
  const bool in_domain = job.layout.ep_per_domain == job.layout.ep;
  const int multiprocessors = section["sms"].or_else(20).integer(1, 1024);
  return section["sm_rate"].or_else(in_domain ? sm_rate_in_domain : sm_rate_across_domains).rate() *
         multiprocessors;
}

Benchmark read_benchmark(const WorkloadInput& input) {
  const Field& section = input.section;
  section.allow_keys({"kind", "tokens", "hidden", "experts", "top_k", "skew", "phase", "dispatcher",
                      "dispatch_dtype", "sms", "sm_rate"});
  const int gpus = input.cluster.gpus;
  models::Experts experts{.count = section["experts"].integer(1, topology::Cluster::max_gpus)};
  if (gpus == 1 || experts.count % gpus != 0) {
    section["experts"].fail(
        fmt::format("they must divide evenly among two GPUs or more, and the "
                    "cluster has {}",
                    with_commas(gpus)));
  }
  experts.top_k = section["top_k"].integer(1, experts.count);

  TrainingJob job{.model = {.hidden = section["hidden"].integer(1, 1 << 20), .experts = experts},
                  .seq_length = section["tokens"].integer(1, 1 << 24),
                  .layout = {.dp = gpus, .ep = gpus}};
  job.layout.ep_per_domain = models::expert_ranks_per_domain(job.layout, input.cluster);
  const bool quantized = section["dispatch_dtype"].or_else("fp8").one_of(type_names) == 0;
  job.routing = {
      .dispatcher = section["dispatcher"].or_else("deepep").choice<Dispatcher>(dispatcher_names),
      .skew = section["skew"].or_else(0).number(0, 4),
      .seed = input.seed,
      .dispatch_bytes =
          models::value_bytes(quantized ? models::Precision::fp8_block : models::Precision::bf16)};
  return {job, experts, section["phase"].or_else("both").choice<Phase>(phase_names),
          read_copy_rate(section, job)};
}

/// DeepEP's kernel copies tokens while they travel, so the slower of the two sets the time.
models::Steps move_tokens(const Benchmark& benchmark, models::StepMaker& maker,
                          const models::ExpertLoad& load, bool outward) {
  const TrainingJob& job = benchmark.job;
  models::Steps steps = models::move_expert_tokens(maker, load, outward);
  if (!benchmark.copy_rate) return steps;

  const double share = load.shares.empty() ? 1 : std::max(1.0, load.shares[load.position]);
  const double rows =
      share * job.tokens() * models::places_reached(benchmark.experts, job.layout.ep);
  const double bytes = rows * job.model.hidden * (outward ? job.routing.dispatch_bytes : 2);
  const auto first_wait = std::ranges::find_if(steps, [](const models::Step& step) {
    return std::holds_alternative<models::step::Finish>(step);
  });
  steps.insert(first_wait,
               models::step::Kernel{outward ? "dispatch" : "combine", models::KernelKind::routing,
                                    transfer_time(bytes, *benchmark.copy_rate)});
  return steps;
}

}  // namespace

Workload read_moe_workload(const WorkloadInput& input) {
  const Benchmark benchmark = read_benchmark(input);
  const TrainingJob& job = benchmark.job;
  models::StepMaker maker(job);
  GroupFamilies families(job.layout);

  Workload workload;
  const std::vector<double> shares = models::draw_expert_shares(job);
  const int programs = shares.empty() ? 1 : job.layout.ep;
  for (int position = 0; position < programs; ++position) {
    models::Steps steps;
    if (benchmark.phase != Phase::combine)
      steps += move_tokens(benchmark, maker, {shares, position}, true);
    if (benchmark.phase != Phase::dispatch)
      steps += move_tokens(benchmark, maker, {shares, position}, false);
    ProgramWriter writer(programs > 1 ? fmt::format("ep {}", position) : "experts", families, {});
    workload.programs.push_back(writer.finish(std::array{writer.write(steps)}));
  }
  for (int rank = 0; rank < job.layout.ep; ++rank)
    workload.program_of_rank.push_back(rank % programs);
  workload.groups = families.take();
  workload.description = {
      fmt::format("MoE {} by {}: {} of width {} on each GPU, to {} of {}",
                  benchmark.phase == Phase::both ? "dispatch and combine"
                                                 : name_in(phase_names, benchmark.phase),
                  name_in(dispatcher_names, job.routing.dispatcher),
                  counted(job.seq_length, "token"), with_commas(job.model.hidden),
                  benchmark.experts.top_k, counted(benchmark.experts.count, "expert"))};
  return workload;
}

}  // namespace weft::workload
