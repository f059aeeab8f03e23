#include "simulation/serving/document.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/result_document.hpp"
#include "simulation/result_fields.hpp"
#include "simulation/run_document.hpp"
#include "simulation/running_costs.hpp"
#include "simulation/serving/summary.hpp"
#include "workload/serving/memory.hpp"

namespace weft::simulation {
namespace {

Value spread_fields(const std::optional<Spread>& spread) {
  Value fields = Value::map();
  for (const auto& [name, member] : {std::pair{"mean", &Spread::mean},
                                     {"p50", &Spread::p50},
                                     {"p90", &Spread::p90},
                                     {"p99", &Spread::p99},
                                     {"max", &Spread::max}}) {
    fields.set(name, spread ? Value((*spread.*member).seconds()) : Value());
  }
  return fields;
}

Value history_fields(const std::vector<PoolLoad>& history, Time interval) {
  Value fields = Value::map();
  fields.set("interval_s", interval.seconds());
  Value& waiting = fields.set("waiting", Value::list());
  Value& running = fields.set("running", Value::list());
  Value& cache_use = fields.set("cache_use", Value::list());
  for (const PoolLoad& load : history) {
    waiting.push(load.waiting);
    running.push(load.running);
    cache_use.push(std::round(load.cache_use * 1e4) / 1e4);
  }
  return fields;
}

Value pool_fields(const workload::ServingPool& pool, const PoolResult& result, Time duration,
                  Time interval) {
  Value fields = Value::map();
  fields.set("role", name_in(workload::pool_role_names, pool.role));
  fields.set("layout", pool.describe_layout());
  fields.set("replicas", pool.replicas);
  fields.set("gpus", pool.gpus());
  fields.set("first_rank", pool.first_rank);
  fields.set("weight_bytes", pool.memory.weights.count());
  fields.set("activation_bytes", pool.memory.activations.count());
  fields.set("cache_bytes", pool.memory.cache.count() / pool.layout.pp);
  const double per_token = workload::CacheSizes(pool).per_token();
  fields.set("cache_tokens",
             per_token > 0 ? Value(std::llround(pool.memory.cache.real() / per_token)) : Value());
  fields.set("peak_cache_use", result.peak_cache_use);
  fields.set("steps", result.steps);
  fields.set("mean_batch", static_cast<double>(result.requests_in_steps) /
                               std::max(1.0, static_cast<double>(result.steps)));
  // Of one stage of one replica, on average.
  Value& parts = fields.set("breakdown_s", Value::map());
  double idle = duration.seconds();
  for (std::size_t part = 0; part < step_part_names.size(); ++part) {
    const double seconds = result.seconds.at(part) / pool.replicas / pool.layout.pp;
    parts.set(step_part_names.at(part), seconds);
    idle -= seconds;
  }
  parts.set("idle", std::max(0.0, idle));
  fields.set("history", history_fields(result.history, interval));
  return fields;
}

Value serving_fields(const Scenario& scenario, const ServingSummary& summary,
                     const ServingResult& result) {
  const workload::ServingJob& job = *scenario.workload.serving;
  const double output_rate = summary.per_second(summary.output_tokens);
  Value fields = Value::map();
  fields.set("completed", summary.completed);
  fields.set("rejected", summary.rejected);
  fields.set("failed", summary.failed);
  fields.set("duration_s", summary.duration.seconds());
  fields.set("ttft_s", spread_fields(summary.ttft));
  fields.set("tpot_s", spread_fields(summary.tpot));
  fields.set("itl_s", spread_fields(summary.itl));
  fields.set("latency_s", spread_fields(summary.latency));
  fields.set("requests_per_s", summary.per_second(summary.completed));
  fields.set("goodput_per_s", summary.per_second(summary.good));
  fields.set("input_tokens_per_s", summary.per_second(summary.input_tokens));
  fields.set("output_tokens_per_s", output_rate);
  fields.set("output_tokens_per_s_per_gpu", output_rate / scenario.workload.ranks());
  const bool has_pace = summary.tpot && summary.tpot->mean > Time();
  fields.set("output_tokens_per_s_per_user",
             has_pace ? Value(1 / summary.tpot->mean.seconds()) : Value());
  const RunningCosts costs(scenario);
  costs.add_token_costs(scenario.workload.ranks(), output_rate, fields);
  fields.set("meets_limits", summary.meets_limits());
  fields.set("overloaded", summary.overloaded);
  Value& limits = fields.set("limits", Value::list());
  for (const LimitCheck& check : summary.limits) {
    Value& entry = limits.push(Value::map());
    entry.set("name", check.name);
    entry.set("percentile", job.limits.percentile);
    entry.set("limit_s", check.limit.seconds());
    entry.set("value_s", check.value.seconds());
    entry.set("met", check.is_met());
  }
  const auto longest = std::ranges::max_element(summary.leg_seconds) - summary.leg_seconds.begin();
  fields.set("bottleneck", bottleneck_fields(result.culprit)).set("part", leg_names.at(longest));
  if (result.lost_to_faults) fields.set("lost_to_faults_s", result.lost_to_faults->seconds());
  Value& legs = fields.set("request_breakdown_s", Value::map());
  for (std::size_t leg = 0; leg < leg_names.size(); ++leg)
    legs.set(leg_names.at(leg), summary.leg_seconds.at(leg));
  fields.set("preemptions", summary.preemptions);
  fields.set("prefix_hit_rate", static_cast<double>(summary.reused_tokens) /
                                    std::max(1.0, static_cast<double>(summary.input_tokens)));
  Value& pools = fields.set("pools", Value::list());
  for (std::size_t i = 0; i < job.pools.size(); ++i)
    pools.push(
        pool_fields(job.pools[i], result.pools[i], summary.duration, result.history_interval));
  Value& stats = fields.set("stats", Value::map());
  stats.set("events", result.events);
  if (result.trace_slices > 0) stats.set("trace_slices", result.trace_slices);
  fields.fill_from(scenario_fields(scenario, costs));
  return fields;
}

}  // namespace

Value serving_document(const Scenario& scenario, const ServingResult& result) {
  const ServingSummary summary = summarise(*scenario.workload.serving, result);
  Value document = result_document(serving_fields(scenario, summary, result), result.warnings);
  add_scenario_details(scenario, details_of(document));
  return document;
}

Value serving_outline(const Scenario& scenario) {
  const ServingResult blank{.pools =
                                std::vector<PoolResult>(scenario.workload.serving->pools.size())};
  return result_document(serving_fields(scenario, {.duration = 1_ms}, blank), {});
}

void write_requests_csv(const Scenario& scenario, const ServingResult& result, OutputFile& file) {
  std::string row =
      "request,status,arrival_s,input_tokens,output_tokens,replica,prefill_replica,reused_tokens,"
      "preemptions,ttft_s,tpot_s,latency_s";
  for (const std::string_view leg : leg_names) row += fmt::format(",{}_s", leg);
  file.write(row + "\n");
  const auto seconds = [](std::optional<Time> time) {
    return time ? fmt::format("{:.9f}", time->seconds()) : "";
  };
  const auto index = [](int replica) { return replica >= 0 ? std::to_string(replica) : ""; };
  for (std::size_t i = 0; i < result.journeys.size(); ++i) {
    const Journey& journey = result.journeys[i];
    const workload::Request& request = scenario.workload.serving->requests.all[i];
    const auto if_served = [&](std::optional<Time> time) {
      return journey.was_served() ? seconds(time) : "";
    };
    const char* unserved = journey.failed ? "failed" : "rejected";
    row = fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}", i,
                      journey.was_served() ? "completed" : unserved, seconds(journey.sent),
                      request.input, request.output, index(journey.replica),
                      index(journey.prefill_replica), journey.reused_tokens, journey.preemptions,
                      if_served(journey.ttft()), if_served(journey.tpot(request.output)),
                      if_served(journey.latency()));
    for (const Time leg : journey.legs()) row += "," + if_served(leg);
    file.write(row + "\n");
  }
}

}  // namespace weft::simulation
