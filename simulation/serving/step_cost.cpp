#include "simulation/serving/step_cost.hpp"

#include <algorithm>
#include <bit>

#include "core/divide.hpp"

namespace weft::simulation {
namespace {

using workload::ModelPass;
using workload::StepKind;

/// Graphs are captured for 1, 2 and 4 tokens, multiples of 8, and from 256 multiples of 16.
int padded_for_graph(int tokens) {
  if (tokens <= 8) return static_cast<int>(std::bit_ceil(static_cast<unsigned>(tokens)));
  const int unit = tokens <= 256 ? 8 : 16;
  return divide_up(tokens, unit) * unit;
}

double attention_of(const RankWork& work, workload::PassCosts& costs) {
  double seconds = 0;
  if (work.decodes > 0)
    seconds =
        costs.decode_attention(work.decodes, static_cast<double>(work.context) / work.decodes);
  if (work.chunks.empty()) return seconds;
  // One kernel takes all the prompts, so its fixed time counts once.
  const double fixed = costs.prompt_attention(1, 0);
  for (const RankWork::Chunk& chunk : work.chunks)
    seconds += costs.prompt_attention(chunk.tokens, chunk.cached) - fixed;
  return seconds + fixed;
}

/// The draft layer sees every token that the model does, and then runs again, with the head, for
/// each further guess.
void add_drafting(const workload::ServingPool& pool, int most_decodes, workload::PassCosts& costs,
                  StepCost& cost) {
  const double share = costs.draft_share();
  const int guesses = most_decodes > 0 ? pool.draft_tokens : 1;
  const auto of_guess = [&](double ModelPass::* part) {
    return costs.seconds(StepKind::decoding, part, most_decodes);
  };
  cost.dense += share * (cost.dense + (guesses - 1) * of_guess(&ModelPass::dense));
  cost.experts += share * (cost.experts + (guesses - 1) * of_guess(&ModelPass::experts));
  cost.attention *= 1 + share * (cost.kind == StepKind::decoding ? guesses : 1);
  cost.head += guesses * of_guess(&ModelPass::head);
  cost.passes += share * (cost.kind == StepKind::decoding ? guesses : 1);
}

}  // namespace

StepCost cost_of_step(const workload::ServingPool& pool, std::span<const Scheduler> ranks,
                      workload::PassCosts& costs, Exchanges& exchanges) {
  const int verified = 1 + pool.draft_tokens;
  StepCost cost;
  int most_tokens = 0;
  int most_logits = 0;
  int most_decodes = 0;
  for (const Scheduler& rank : ranks) {
    const RankWork& work = rank.work();
    const auto prompts = static_cast<int>(work.chunks.size());
    cost.decodes += work.decodes;
    cost.prompts += prompts;
    cost.yields_tokens = cost.yields_tokens || work.yields_tokens;
    cost.prompt_tokens += work.prompt_tokens;
    most_tokens = std::max(most_tokens, work.decodes * verified + work.prompt_tokens);
    most_logits = std::max(most_logits, work.decodes * verified + prompts);
    most_decodes = std::max(most_decodes, work.decodes);
    cost.attention = std::max(cost.attention, attention_of(work, costs));
  }
  if (cost.prompts > 0) cost.kind = StepKind::prompts;
  const workload::SchedulerSettings& settings = pool.scheduler;
  const bool is_graph =
      most_tokens <= settings.graph_tokens && (cost.prompts == 0 || settings.graph_prompts);
  if (is_graph) most_tokens = padded_for_graph(most_tokens);
  const double mean_tokens =
      (1.0 * cost.decodes * verified + cost.prompt_tokens) / static_cast<double>(ranks.size());

  cost.dense = costs.seconds(cost.kind, &ModelPass::dense, most_tokens);
  cost.experts = costs.seconds(cost.kind, &ModelPass::experts, mean_tokens);
  cost.head = costs.seconds(StepKind::decoding, &ModelPass::head, most_logits);
  if (pool.draft_tokens > 0) add_drafting(pool, most_decodes, costs, cost);
  for (double* part : {&cost.dense, &cost.attention, &cost.experts, &cost.head})
    *part /= exchanges.speed();

  // A gather moves what the ranks have. Anything else waits for the rank that has most.
  const bool only_gathers =
      pool.routing.dispatcher == models::Dispatcher::all_gather && pool.layout.tp == 1;
  cost.exchanged_tokens = only_gathers && !is_graph ? mean_tokens : most_tokens;
  cost.exchanges = exchanges.times(cost.kind, cost.exchanged_tokens);
  cost.exchanges.all *= cost.passes;
  cost.exchanges.on_shared_links *= cost.passes;

  const models::EngineProfile& engine = pool.engine;
  const double slowness = pool.gpu.host_slowness;
  cost.preparing = slowness * (engine.step_host_time + engine.request_host_time * most_decodes);
  cost.gap = slowness * engine.step_gap;
  if (!is_graph)
    cost.launching = cost.passes * costs.seconds(cost.kind, &ModelPass::launches, most_tokens);
  return cost;
}

}  // namespace weft::simulation
