#include <cmath>

#include <fmt/format.h>

#include "core/text.hpp"
#include "models/steps/execution_keys.hpp"
#include "workload/serving/job.hpp"
#include "workload/serving/memory.hpp"

namespace weft::workload {
namespace {

struct ReplicaKeys : KeyTable {
  Key<int> tp = add("tp", models::degree_type(), "Tensor parallelism");
  Key<int> pp = add("pp", models::degree_type(), "Pipeline stages");
  Key<int> ep = add("ep", models::degree_type(),
                    "Into how many sets a stage's experts are dealt. If it has more GPUs than "
                    "that, each expert is cut among the rest");
  Key<int> attention_dp = add("attention_dp", type::integer(1, topology::Cluster::max_gpus),
                              "Tensor groups that have their own requests but share the experts; "
                              "by default as many as ep needs");
};

/// A pool's keys stand in the workload itself, and again under `prefill`.
template <class Table>
struct PoolKeys : Table {
  Key<Field> parallel = this->add("parallel", type::section<ReplicaKeys>().or_else(Value::map()),
                                  "The layout of one replica");
  Key<int> replicas =
      this->add("replicas", type::integer(1, topology::Cluster::max_gpus),
                "How many; by default one for prefill, and else as many as the GPUs make");
  Key<Field> moe =
      this->add("moe", type::section<ServedMoeKeys>(), "How tokens reach their experts");
  Key<Field> scheduler =
      this->add("scheduler", scheduler_type(), "What differs from the engine's defaults");
};

struct SpeculationKeys : KeyTable {
  Key<int> draft_tokens =
      add("draft_tokens", type::integer(1, 16).required(), "Guessed for each request in a step");
  Key<double> tokens_gained =
      add("tokens_gained", type::number(1, 17),
          "By a request in a step, on average; by default as if 70% of guesses held");
};

struct LimitKeys : KeysOf<LatencyLimits> {
  LimitKeys() {
    add("ttft", type::time(), "On the time to the first token", &LatencyLimits::ttft);
    add("tpot", type::time(), "On a request's mean time between tokens", &LatencyLimits::tpot);
    add("latency", type::time(), "On the time to the last token", &LatencyLimits::latency);
    add("percentile", type::number(1, 100).or_else(90),
        "The requests in a hundred that must meet each limit", &LatencyLimits::percentile);
  }
};

struct ServingKeys : PoolKeys<ServedModelKeys> {
  Key<Field> prefill = add("prefill", type::section<PoolKeys<KeyTable>>(),
                           "A pool that computes the prompts, and leaves decoding to the other");
  Key<Router> router = add("router", type::choice<Router>(router_names).or_else("round_robin"),
                           "Which replica gets a request");
  Key<Field> speculative =
      add("speculative", type::section<SpeculationKeys>(), "Speculative decoding");
  Key<Field> requests = add("requests", requests_type().required(), "What is asked, and when");
  Key<Field> limits = add("limits", type::section<LimitKeys>(), "The latencies that count as good");
};

void read_replica_layout(const Field& parallel, const topology::Cluster& cluster,
                         ServingPool& pool) {
  const auto& keys = keys_of<ReplicaKeys>();
  models::Layout& layout = pool.layout;
  layout.tp = keys.tp.read(parallel);
  layout.pp = keys.pp.read(parallel);
  layout.ep = keys.ep.read(parallel);
  layout.dp = keys.attention_dp.read(
      parallel, pool.model.has_experts() ? std::max(1, layout.ep / layout.tp) : 1);
  if (const double gpus = 1.0 * layout.tp * layout.pp * layout.dp; gpus > cluster.gpus)
    parallel.fail(
        fmt::format("a replica takes {:.0f} GPUs, but there are only {}", gpus, cluster.gpus));
  if (layout.pp > pool.model.layers)
    parallel[keys.pp].fail("the model has only " + counted(pool.model.layers, "layer"));
  if (layout.dp > 1 && !pool.model.has_experts())
    parallel[keys.attention_dp].fail(pool.model.name + " has no experts to share; use replicas");
  // Replicas need not fill the cluster, but a refusal's advice is best if they do.
  const int heads = std::max(1, pool.model.units_along(models::Axis::tp));
  const int tp_gpus =
      heads % layout.tp == 0 || layout.tp % heads == 0 ? layout.stage_ranks() : cluster.gpus;
  pool.model.check({models::Axis::tp, parallel[keys.tp], tp_gpus, pool});
  pool.model.check({models::Axis::ep, parallel[keys.ep], layout.stage_ranks(), pool});
  layout.ep_per_domain = models::expert_ranks_per_domain(layout, cluster);
}

void read_pool_routing(const Field& section, ServingPool& pool) {
  const Key<Field>& key = keys_of<PoolKeys<KeyTable>>().moe;
  if (!pool.model.has_experts()) {
    if (section[key].present()) section[key].fail(pool.model.name + " has no experts");
    return;
  }
  const models::Layout& layout = pool.layout;
  const bool deals_whole_experts = layout.ep == layout.stage_ranks() && layout.ep > 1;
  // Up to top_k ranks, sending a token to them all moves no more than sending it to its experts.
  const bool is_wide = deals_whole_experts && layout.dp > 1 && layout.ep > pool.model.top_k();
  const Field moe = key.read(section, Value::map());
  read_served_moe(moe, is_wide ? models::Dispatcher::deepep : models::Dispatcher::all_gather, pool);
  if (pool.routing.dispatcher != models::Dispatcher::all_gather && !deals_whole_experts)
    moe[keys_of<ServedMoeKeys>().dispatcher].fail(
        "this needs ep to be tp x attention_dp, and above 1");
}

ServingPool read_pool(const Field& section, ServingPool pool, const Value& scheduler,
                      const topology::Cluster& cluster) {
  const auto& keys = keys_of<PoolKeys<KeyTable>>();
  read_replica_layout(keys.parallel.read(section), cluster, pool);
  read_pool_routing(section, pool);
  const Field settings = keys.scheduler.read(section);
  pool.scheduler = read_scheduler(settings, scheduler);
  if (pool.role != PoolRole::prefill && pool.scheduler.max_tokens <= pool.draft_tokens)
    settings["max_tokens"].fail("one request's step has " +
                                counted(pool.draft_tokens + 1, "token"));
  pool.memory = divide_memory(pool, section[keys.parallel], settings);
  return pool;
}

void read_speculation(const Field& section, ServingPool& pool) {
  // Between the rates that InferenceX measured for DeepSeek's own draft layer and for EAGLE-3.
  constexpr double usual_acceptance = 0.7;
  const auto& keys = keys_of<SpeculationKeys>();
  pool.draft_tokens = keys.draft_tokens.read(section);
  const double usual =
      (1 - std::pow(usual_acceptance, pool.draft_tokens + 1)) / (1 - usual_acceptance);
  pool.tokens_gained = keys.tokens_gained.read_if_given(section).value_or(usual);
  if (pool.tokens_gained > pool.draft_tokens + 1)
    section[keys.tokens_gained].fail("the most is one more than draft_tokens");
}

/// By default it takes all of `gpus`.
int count_replicas(const Field& section, const ServingPool& pool, int gpus) {
  const auto& keys = keys_of<PoolKeys<KeyTable>>();
  const int each = pool.layout.ranks();
  const std::string left =
      counted(gpus, "GPU") + (pool.role == PoolRole::decode ? " that prefill leaves" : "");
  const std::optional<int> given = keys.replicas.read_if_given(section);
  if (given && *given > gpus / each)
    section[keys.replicas].fail(fmt::format(
        "{} of {} need more than the {}", counted(*given, "replica"), counted(each, "GPU"), left));
  if (!given && (gpus < each || gpus % each != 0))
    section[keys.parallel].fail(
        fmt::format("replicas of {} do not fill the {}; change either, or give replicas",
                    counted(each, "GPU"), left));
  return given.value_or(gpus / each);
}

std::vector<ServingPool> read_pools(const WorkloadInput& input) {
  const auto& keys = keys_of<ServingKeys>();
  const Field& section = input.section;
  const std::optional<Field> prefill = keys.prefill.read_if_given(section);
  ServingPool common{read_served_model(input), prefill ? PoolRole::decode : PoolRole::aggregated};
  if (const auto speculative = keys.speculative.read_if_given(section))
    read_speculation(*speculative, common);
  ServingPool main =
      read_pool(section, common, scheduler_defaults(common.engine.name), input.cluster);
  if (!prefill) {
    main.replicas = count_replicas(section, main, input.cluster.gpus);
    return {std::move(main)};
  }
  common.role = PoolRole::prefill;
  ServingPool first =
      read_pool(*prefill, std::move(common), section[keys.scheduler].value(), input.cluster);
  static_cast<void>(keys.replicas.read(*prefill, 1));
  first.replicas = count_replicas(*prefill, first, input.cluster.gpus);
  main.replicas = count_replicas(section, main, input.cluster.gpus - first.gpus());
  // The larger replicas come first, so that the smaller do not push them across nodes.
  if (first.layout.ranks() >= main.layout.ranks() || first.gpus() % main.layout.ranks() == 0) {
    main.first_rank = first.gpus();
  } else {
    first.first_rank = main.gpus();
  }
  return {std::move(first), std::move(main)};
}

Workload read_serving_workload(const WorkloadInput& input) {
  const auto& keys = keys_of<ServingKeys>();
  const Field& section = input.section;
  ServingJob job{.pools = read_pools(input),
                 .router = keys.router.read(section),
                 .requests = read_requests(keys.requests.read(section), input.seed)};
  if (const auto limits = keys.limits.read_if_given(section))
    job.limits = keys_of<LimitKeys>().read(*limits);

  const ServingPool& main = job.pools.back();
  Workload workload{.description = {fmt::format("{} serves {}", main.engine.name, main.describe())},
                    .programs = {Program()},
                    .warnings = job.requests.warnings,
                    .library = main.engine.name};
  for (const ServingPool& pool : job.pools) {
    workload.description.push_back(pool.describe_layout());
    workload.program_of_rank.resize(workload.ranks() + pool.gpus());
  }
  workload.description.push_back(job.requests.describe());
  std::ranges::copy(main.warnings(), std::back_inserter(workload.warnings));
  if (main.scheduler.balance_steps > 0 &&
      std::ranges::all_of(job.pools, [](const ServingPool& pool) { return pool.layout.dp == 1; }))
    workload.warnings.emplace_back("scheduler.balance_steps has no effect with one attention rank");
  if (main.scheduler.batch_wait_share < 1 && main.scheduler.batch_wait_steps == 0)
    workload.warnings.emplace_back(
        "scheduler.batch_wait_share has no effect without batch_wait_steps");
  if (job.pools.size() > 1 && job.pools.back().scheduler.stream_interval > 1)
    workload.warnings.emplace_back(
        "scheduler.stream_interval has no effect with separate pools, where streaming is free");
  workload.serving = std::make_shared<const ServingJob>(std::move(job));
  return workload;
}

}  // namespace

std::string ServingPool::replica_noun() const {
  if (role == PoolRole::aggregated) return "replica";
  return fmt::format("{} replica", name_in(pool_role_names, role));
}

std::string ServingPool::describe_layout() const {
  std::vector<std::string> degrees;
  for (const auto& [name, degree] : {std::pair{"tp", layout.tp},
                                     {"pp", layout.pp},
                                     {"attention dp", layout.dp},
                                     {"ep", layout.ep}}) {
    if (degree > 1) degrees.push_back(fmt::format("{} {}", name, degree));
  }
  return fmt::format("{} of {}", counted(replicas, replica_noun()),
                     degrees.empty() ? "one GPU" : join(degrees));
}

WorkloadKind serving_kind() {
  return {"serving", keys_of<ServingKeys>(), read_serving_workload};
}

}  // namespace weft::workload
