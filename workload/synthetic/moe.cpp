// The dispatch and combine of a mixture of experts on their own, as DeepEP's tests time them.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/blocks/dispatch.hpp"
#include "models/steps/execution_keys.hpp"
#include "workload/program/kinds.hpp"
#include "workload/steps/writer.hpp"

namespace weft::workload {
namespace {

enum class Phase : std::uint8_t { dispatch, combine, both };
constexpr std::array<std::string_view, 3> phase_names{"dispatch", "combine", "both"};
constexpr std::array<std::string_view, 2> type_names{"fp8", "bf16"};

struct MoeBenchmark : models::Execution {
  models::RoutedTokens tokens;
  Phase phase = Phase::both;
  /// Of DeepEP's kernels, on all their multiprocessors.
  std::optional<Rate> copy_rate;
};

struct MoeKeys : WorkloadKeys<> {
  Key<int> tokens = add("tokens", type::integer(1, 1 << 24), "On each GPU");
  Key<int> hidden = add("hidden", type::integer(1, 1 << 20), "The width of a token");
  Key<int> experts =
      add("experts", type::integer(1, topology::Cluster::max_gpus), "On all GPUs together");
  Key<int> top_k = add("top_k", type::integer(1), "Experts for each token");
  Key<double> skew = add("skew", models::skew_type(), models::skew_help);
  Key<Phase> phase =
      add("phase", type::choice<Phase>(phase_names).or_else("both"), "What is timed");
  Key<models::Dispatcher> dispatcher =
      add("dispatcher", models::dispatcher_type().or_else("deepep"), models::dispatcher_help);
  Key<std::size_t> dispatch_dtype = add(
      "dispatch_dtype", type::one_of(type_names).or_else("fp8"),
      "Of dispatched tokens. FP8 adds 4 bytes of scale for 128 values. They come back in 16 bits");
  Key<bool> low_latency =
      add("low_latency", type::flag(), "Whether DeepEP takes its kernels for decoding");
  Key<int> sms =
      add("sms", type::integer(1, 1024).or_else(20), "The multiprocessors of DeepEP's kernels");
  Key<Rate> sm_rate = add("sm_rate", type::rate(),
                          "The bytes of tokens that each of them delivers; by default the GPU's "
                          "token_copy_rate, or half of that across NVLink domains");
};

std::optional<Rate> read_copy_rate(const WorkloadInput& input, const MoeBenchmark& benchmark) {
  const Field& section = input.section;
  const auto& keys = keys_of<MoeKeys>();
  const bool is_deepep = benchmark.routing.dispatcher == models::Dispatcher::deepep;
  if (!is_deepep && benchmark.tokens.low_latency)
    section[keys.low_latency].fail("this needs the deepep dispatcher");
  if (!is_deepep || benchmark.tokens.low_latency) {
    for (const Field& given : {section[keys.sms], section[keys.sm_rate]}) {
      if (given.present()) given.fail("this needs the deepep dispatcher, without low_latency");
    }
    return std::nullopt;
  }
  // Across domains, half of the multiprocessors only forward what the NICs brought.
  const double delivering = benchmark.layout.ep_per_domain == benchmark.layout.ep ? 1 : 0.5;
  const Rate usual =
      models::read_gpu_profile(input.compute, input.cluster.preset).token_copy_rate * delivering;
  const int multiprocessors = keys.sms.read(section);
  return keys.sm_rate.read_if_given(section).value_or(usual) * multiprocessors;
}

MoeBenchmark read_moe_benchmark(const WorkloadInput& input) {
  const auto& keys = keys_of<MoeKeys>();
  const Field& section = input.section;
  const int gpus = input.cluster.gpus;
  MoeBenchmark benchmark;
  models::RoutedTokens& tokens = benchmark.tokens;
  tokens.experts = keys.experts.read(section);
  if (gpus == 1 || tokens.experts % gpus != 0) {
    section[keys.experts].fail(
        fmt::format("they must divide evenly among two GPUs or more, and the cluster has {}",
                    with_commas(gpus)));
  }
  tokens.top_k = section[keys.top_k].integer(1, tokens.experts);
  tokens.width = keys.hidden.read(section);
  tokens.count = keys.tokens.read(section);
  tokens.low_latency = keys.low_latency.read_if_given(section).value_or(false);

  benchmark.layout = {.dp = gpus, .ep = gpus};
  benchmark.layout.ep_per_domain = models::expert_ranks_per_domain(benchmark.layout, input.cluster);
  const bool quantized = keys.dispatch_dtype.read(section) == 0;
  benchmark.routing = {.dispatcher = keys.dispatcher.read(section),
                       .skew = keys.skew.read(section),
                       .seed = input.seed,
                       .dispatch_bytes = models::value_bytes(
                           quantized ? models::Precision::fp8_block : models::Precision::bf16)};
  benchmark.phase = keys.phase.read(section);
  benchmark.copy_rate = read_copy_rate(input, benchmark);
  return benchmark;
}

/// DeepEP's kernel copies tokens while they travel, so the slower of the two sets the time.
models::Steps move_and_copy(const MoeBenchmark& benchmark, models::StepMaker& maker,
                            const models::ExpertLoad& load, models::Way way) {
  const models::RoutedTokens& tokens = benchmark.tokens;
  const bool outward = way == models::Way::out;
  const std::string name = outward ? "dispatch" : "combine";
  models::Steps steps = models::move_tokens(maker, name, tokens, load, way);
  if (!benchmark.copy_rate) return steps;

  const double share = load.shares.empty() ? 1 : std::max(1.0, load.shares[load.position]);
  const double rows = share * tokens.count * tokens.places_reached(benchmark.layout.ep);
  const double bytes = rows * tokens.width * (outward ? benchmark.routing.dispatch_bytes : 2);
  const auto first_wait = std::ranges::find_if(steps, [](const models::Step& step) {
    return std::holds_alternative<models::step::Finish>(step);
  });
  steps.insert(first_wait, models::step::Kernel{name, models::KernelKind::routing,
                                                transfer_time(bytes, *benchmark.copy_rate)});
  return steps;
}

std::string describe_moe(const MoeBenchmark& benchmark) {
  const models::RoutedTokens& tokens = benchmark.tokens;
  return fmt::format("MoE {} by {}: {} of width {} on each GPU, to {} of {}",
                     benchmark.phase == Phase::both ? "dispatch and combine"
                                                    : name_in(phase_names, benchmark.phase),
                     name_in(models::dispatcher_names, benchmark.routing.dispatcher),
                     counted(std::llround(tokens.count), "token"),
                     with_commas(std::llround(tokens.width)), tokens.top_k,
                     counted(tokens.experts, "expert"));
}

Workload read_moe_workload(const WorkloadInput& input) {
  const MoeBenchmark benchmark = read_moe_benchmark(input);
  const int ranks = benchmark.layout.ep;
  models::StepMaker maker(benchmark);
  GroupFamilies families(benchmark.layout);

  Workload workload;
  const std::vector<double> shares =
      models::draw_expert_shares(benchmark.tokens.experts, benchmark);
  const int programs = shares.empty() ? 1 : ranks;
  for (int position = 0; position < programs; ++position) {
    models::Steps steps;
    if (benchmark.phase != Phase::combine) {
      steps += move_and_copy(benchmark, maker, {shares, position}, models::Way::out);
    }
    if (benchmark.phase != Phase::dispatch) {
      steps += move_and_copy(benchmark, maker, {shares, position}, models::Way::back);
    }
    ProgramWriter writer(programs > 1 ? fmt::format("ep {}", position) : "experts", families, {});
    workload.programs.push_back(writer.finish(std::array{writer.write(steps)}));
  }
  for (int rank = 0; rank < ranks; ++rank) workload.program_of_rank.push_back(rank % programs);
  workload.groups = families.take();
  workload.description = {describe_moe(benchmark)};
  return workload;
}

}  // namespace

WorkloadKind moe_kind() {
  return {"moe", keys_of<MoeKeys>(), read_moe_workload};
}

}  // namespace weft::workload
