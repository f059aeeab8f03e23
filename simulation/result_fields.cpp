#include "simulation/result_fields.hpp"

#include <cmath>

#include "core/field.hpp"
#include "simulation/campaign_fields.hpp"
#include "simulation/packet_fields.hpp"
#include "simulation/running_costs.hpp"
namespace weft::simulation {
namespace {

Value by_part(const backends::PartTimes& times, workload::Part first) {
  Value parts = Value::map();
  for (auto i = static_cast<std::size_t>(first); i < workload::part_names.size(); ++i) {
    parts.set(workload::part_names.at(i), times[static_cast<workload::Part>(i)].seconds());
  }
  return parts;
}

Value text_or_null(const std::string& text) {
  return text.empty() ? Value() : Value(text);
}

Value stage_fields(const backends::StageResult& stage) {
  Value fields = Value::map();
  fields.set("name", stage.name);
  fields.set("first_rank", stage.first_rank);
  if (stage.layers) fields.set("layers", *stage.layers);
  fields.set("compute_s", stage.compute.seconds());
  fields.set("peak_memory_bytes", stage.peak_memory.count());
  if (stage.reserved_memory) fields.set("reserved_memory_bytes", stage.reserved_memory->count());
  Value& memory = fields.set("memory_bytes", Value::map());
  for (const auto& [name, size] : stage.memory) memory.set(name, size.count());
  return fields;
}

Value transfer_fields(const backends::TransferSummary& transfer) {
  Value fields = Value::map();
  fields.set("group", transfer.group);
  fields.set("op", transfer.operation);
  fields.set("bytes", transfer.size.count());
  fields.set("ranks", transfer.ranks);
  fields.set("first_rank", transfer.first_rank);
  fields.set("count", transfer.count);
  fields.set("algorithm", text_or_null(transfer.algorithm));
  fields.set("protocol", text_or_null(transfer.protocol));
  fields.set("channels", transfer.channels);
  fields.set("time_s", transfer.time.seconds());
  fields.set("time_alone_s", transfer.time_alone.seconds());
  fields.set("binding_link", text_or_null(transfer.binding_link));
  fields.set("far_above_bound", text_or_null(transfer.far_above_bound));
  return fields;
}

void add_training(const backends::TrainingResult& training, Time step_time, Value& fields) {
  fields.set("step_time_low_s", training.error.low_seconds(step_time));
  fields.set("step_time_high_s", training.error.high_seconds(step_time));
  Value& error = fields.set("step_time_error", Value::map());
  error.set("total", training.error.total);
  error.set("layout", training.error.layout);
  Value& unmeasured = error.set("unmeasured", Value::list());
  for (const std::string& what : training.unmeasured) unmeasured.push(what);
  fields.set("tokens_per_s_per_gpu", training.tokens_per_s_per_gpu);
  fields.set("tflops_per_gpu", training.tflops_per_gpu);
  fields.set("mfu", training.mfu);
  fields.set("parameters", training.parameters);
  fields.set("active_parameters", training.active_parameters);
  fields.set("peak_memory_bytes", training.peak_memory.count());
  fields.set("reserved_memory_bytes", training.reserved_memory.count());
  fields.set("fits_in_memory", training.fits_in_memory);
}

Value job_fields(const JobResult& job, int gpus, const RunningCosts& costs) {
  Value fields = Value::map();
  fields.set("name", job.name);
  fields.set("start_s", job.start.seconds());
  fields.set("step_time_s", (job.end - job.start).seconds());
  fields.set("time_alone_s", job.time_alone.seconds());
  fields.set("slowdown", job.slowdown());
  if (job.training) {
    add_training(*job.training, job.end - job.start, fields);
    costs.add_token_costs(gpus, job.training->tokens_per_s_per_gpu * gpus, fields);
  }
  return fields;
}

Value load_fields(const std::string& name, const backends::LinkLoad& load) {
  Value fields = Value::map();
  fields.set("name", name);
  fields.set("bytes", std::round(load.bytes));
  fields.set("mean_utilisation", load.mean_utilisation);
  fields.set("peak_utilisation", load.peak_utilisation ? Value(*load.peak_utilisation) : Value());
  return fields;
}

Value tier_fields(const backends::TierResult& tier) {
  Value fields = load_fields(tier.name, tier);
  Value& hottest = fields.set("hottest", Value::list());
  for (const backends::LinkResult& link : tier.hottest) {
    Value& traffic =
        hottest.push(load_fields(link.name(), link)).set("bytes_by_group", Value::map());
    for (const auto& [group, bytes] : link.traffic) traffic.set(group, std::round(bytes));
  }
  return fields;
}

Value slowdown_fields(const backends::Slowdown& slowdown) {
  Value fields = Value::map();
  fields.set("up_to_bytes", slowdown.up_to.count());
  fields.set("flows", slowdown.flows);
  fields.set("mean", slowdown.mean);
  fields.set("p50", slowdown.p50);
  fields.set("p99", slowdown.p99);
  fields.set("max", slowdown.max);
  return fields;
}

Value stats_fields(const Result& result) {
  Value stats = Value::map();
  stats.set("events", result.events);
  stats.set("replayed_ranks", result.replayed_ranks);
  Value& limits = stats.set("folding_limited_by", Value::list());
  for (const std::string& cause : result.folding_limited_by) limits.push(cause);
  if (result.packets) {
    stats.set("packet_hops", result.packets->hops);
    stats.set("most_packets_held", result.packets->most_held);
  }
  if (result.trace_slices > 0) stats.set("trace_slices", result.trace_slices);
  return stats;
}

}  // namespace

Value bottleneck_fields(const backends::Bottleneck& bottleneck) {
  Value fields = Value::map();
  fields.set("part", name_in(workload::part_names, bottleneck.part));
  if (!bottleneck.link.empty()) fields.set("link", bottleneck.link);
  if (bottleneck.gpu) {
    fields.set("gpu", *bottleneck.gpu);
    fields.set("gpu_name", bottleneck.gpu_name);
  }
  if (!bottleneck.operation.empty()) fields.set("op", bottleneck.operation);
  if (!bottleneck.group.empty()) {
    fields.set("group", bottleneck.group);
    fields.set("rank", bottleneck.rank);
  }
  if (bottleneck.is_measured) fields.set("measured", true);
  if (bottleneck.domains > bottleneck.fewest_domains) {
    fields.set("domains", bottleneck.domains);
    fields.set("fewest_domains", bottleneck.fewest_domains);
  }
  if (bottleneck.faults > 0) {
    fields.set("fault", bottleneck.faulty_part);
    fields.set("faults", bottleneck.faults);
  }
  if (!bottleneck.cause.empty()) fields.set("cause", bottleneck.cause);
  if (bottleneck.excess > Time()) fields.set("excess_s", bottleneck.excess.seconds());
  return fields;
}

Value scenario_fields(const Scenario& scenario) {
  return scenario_fields(scenario, RunningCosts(scenario));
}

Value scenario_fields(const Scenario& scenario, const RunningCosts& costs) {
  Value fields = Value::map();
  fields.set("backend", name_in(backends::backend_names, scenario.simulation.backend));
  fields.set("gpus", scenario.jobs.empty() ? scenario.workload.ranks() : scenario.cluster.gpus);
  costs.add_totals(fields);
  fields.set("scenario", scenario.resolved);
  return fields;
}

Value result_fields(const Scenario& scenario, const Result& result) {
  Value fields = Value::map();
  fields.set("step_time_s", result.step_time.seconds());
  const RunningCosts costs(scenario);
  if (result.training) {
    add_training(*result.training, result.step_time, fields);
    const int gpus = scenario.workload.ranks();
    const double goodput = result.campaign ? result.campaign->times.goodput() : 1;
    costs.add_token_costs(gpus, result.training->tokens_per_s_per_gpu * gpus * goodput, fields);
  }
  if (result.campaign) add_campaign_fields(scenario, *result.campaign, fields);
  if (!result.jobs.empty()) {
    Value& jobs = fields.set("jobs", Value::list());
    for (std::size_t i = 0; i < result.jobs.size(); ++i)
      jobs.push(job_fields(result.jobs[i], scenario.jobs.at(i).workload.ranks(), costs));
  }
  if (scenario.workload.flow_count > 0) {
    fields.set("mean_flow_time_s", result.mean_flow_time.seconds());
    Value& sizes = fields.set("slowdown_by_size", Value::list());
    for (const backends::Slowdown& size : result.slowdown_by_size)
      sizes.push(slowdown_fields(size));
  }

  fields.set("bottleneck", bottleneck_fields(result.bottleneck));
  fields.set("critical_path_s", by_part(result.critical_path, workload::Part::compute))
      .erase(name_in(workload::part_names, workload::Part::pipeline_bubble));
  fields.set("busiest_rank", result.busiest_rank);
  fields.set("breakdown_s", by_part(result.breakdown, workload::Part::compute));
  fields.set("hidden_communication_s", by_part(result.hidden, workload::Part::tp));
  Value& kernels = fields.set("kernels_s", Value::map());
  for (const auto& [name, time] : result.kernels) kernels.set(name, time.seconds());
  Value& stages = fields.set("stages", Value::list());
  for (const backends::StageResult& stage : result.stages) {
    if (stage.compute > Time() || stage.peak_memory > Bytes()) stages.push(stage_fields(stage));
  }
  Value& transfers = fields.set("transfers", Value::list());
  for (const backends::TransferSummary& transfer : result.transfers)
    transfers.push(transfer_fields(transfer));
  Value& tiers = fields.set("tiers", Value::list());
  for (const backends::TierResult& tier : result.tiers) tiers.push(tier_fields(tier));
  fields.set("lost_to_contention_s",
             result.lost_to_contention ? Value(result.lost_to_contention->seconds()) : Value());
  if (result.lost_to_faults) fields.set("lost_to_faults_s", result.lost_to_faults->seconds());
  if (const auto& saving = result.best_would_save) {
    Value& best = fields.set("library_best", Value::map());
    best.set("saves_s", saving->time.seconds());
    best.set("estimated", saving->is_estimate);
  }
  if (result.packets) fields.set("packets", packet_fields(*result.packets));
  fields.set("stats", stats_fields(result));
  fields.fill_from(scenario_fields(scenario, costs));
  return fields;
}

}  // namespace weft::simulation
