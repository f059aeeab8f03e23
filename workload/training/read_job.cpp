#include <fmt/core.h>

#include "core/text.hpp"
#include "models/sharding/read_layout.hpp"
#include "workload/training/job.hpp"

namespace weft::workload {
namespace {

constexpr int max_passes = 1 << 22;

void read_batch(const Field& section, TrainingJob& job) {
  job.seq_length = section["seq_length"].integer(1, 1 << 26);
  job.micro_batch = section["micro_batch"].or_else(1).integer(1, 1 << 20);
  const Field field = section["global_batch"];
  const int batch = field.integer(1);
  const models::Layout& layout = job.layout;
  // Interleaving advances micro-batches in groups of one for each stage.
  const std::int64_t round = std::int64_t{job.micro_batch} * layout.dp;
  const std::int64_t unit = round * (layout.vp > 1 ? layout.pp : 1);
  if (batch % unit != 0) {
    const std::int64_t below = batch / unit * unit;
    field.fail(fmt::format("{} is not a multiple of micro_batch x dp{} = {}; try {}{}", batch,
                           layout.vp > 1 ? " x pp (as vp is above 1)" : "", unit,
                           below > 0 ? fmt::format("{} or ", below) : "", below + unit));
  }
  job.micro_batches = static_cast<int>(batch / round);
  if (job.micro_batches > max_passes / layout.vp) {
    field.fail(fmt::format("that makes {} micro-batches for each pipeline; the most is {}",
                           with_commas(job.micro_batches), with_commas(max_passes / layout.vp)));
  }
}

void read_sequence_split(const Field& section, TrainingJob& job) {
  const models::Layout& layout = job.layout;
  const Field parallel = section["parallel"];
  job.sequence_parallel =
      section["sequence_parallel"].or_else(layout.tp > 1).boolean() && layout.tp > 1;
  job.context_exchange =
      section["context_exchange"].or_else("ring").choice<ContextExchange>(context_exchange_names);
  const std::string tokens = fmt::format("the sequence of {} tokens", job.seq_length);
  if (layout.cp > 1) {
    models::require_divides(parallel["cp"], layout.cp, job.seq_length,
                            tokens + " into two pieces for each rank", 2);
    if (job.context_exchange == ContextExchange::alltoall) {
      const int heads = job.model.key_value_heads() / layout.tp;
      models::require_divides(
          parallel["cp"], layout.cp, heads,
          fmt::format("the {} of a tensor rank, as an all-to-all exchange needs",
                      counted(heads, "key/value head")));
    } else if (job.model.sliding_window > 0 ||
               job.stack.attention == models::AttentionKernel::unfused) {
      section["context_exchange"].fail(
          "a ring needs fused attention and no sliding window; use alltoall");
    }
  }
  if (job.sequence_parallel) {
    models::require_divides(parallel["tp"], layout.tp, job.seq_length,
                            tokens + ", as sequence parallelism needs", layout.cp);
  }
}

void read_sharding(const Field& section, TrainingJob& job) {
  job.sharding = section["data_parallel"].or_else("zero1").choice<Sharding>(sharding_names);
  constexpr std::array<std::string_view, 3> types{"fp32", "bf16", "fp16"};
  job.gradient_bytes = section["grad_dtype"].or_else("fp32").one_of(types) == 0 ? 4 : 2;

  const Field field = section["shard_size"];
  if (!field.present()) return;
  if (job.sharding == Sharding::ddp) field.fail("ddp shards nothing; use zero1, zero2 or fsdp");
  models::Layout& layout = job.layout;
  const int ranks = layout.dp * layout.cp;
  const int size = field.integer(1);
  models::require_divides(field, size, ranks,
                          fmt::format("the dp x cp = {} data-parallel ranks", ranks));
  if (size * layout.tp % (layout.ep * layout.etp) != 0) {
    field.fail(
        fmt::format("shard_size x tp must be a multiple of ep x etp = {}", layout.ep * layout.etp));
  }
  layout.replicas = ranks / size;
}

void read_routing(const Field& section, TrainingJob& job) {
  if (!job.model.experts) {
    if (section["moe"].present()) section["moe"].fail(job.model.name + " has no experts");
    return;
  }
  const Field moe = section.section("moe", {"dispatcher", "capacity_factor", "skew"});
  ExpertRouting& routing = job.routing;
  routing.dispatcher = moe["dispatcher"].or_else("alltoall").choice<Dispatcher>(dispatcher_names);
  routing.capacity_factor = moe["capacity_factor"].or_else(0).number(0, 64);
  routing.skew = moe["skew"].or_else(0).number(0, 4);
  if (routing.capacity_factor > 0 && routing.skew > 0) {
    moe["skew"].fail("padding to capacity_factor hides any skew; give one of the two");
  }
  if (routing.capacity_factor > 0 && routing.dispatcher == Dispatcher::deepep) {
    moe["capacity_factor"].fail("deepep sends no padding; use the alltoall dispatcher");
  }
  if (job.layout.tp > 1 && !job.sequence_parallel) {
    section["sequence_parallel"].fail("experts with tp above 1 need sequence parallelism");
  }
}

void read_schedule(const Field& section, TrainingJob& job) {
  const models::Layout& layout = job.layout;
  job.chunks = models::read_chunks(section["pipeline_layout"].or_else("even"), job.model,
                                   layout.pp * layout.vp);
  job.schedule = &read_pipeline_schedule(section["schedule"], layout.vp);

  const Field overlap = section["overlap"].or_else(Value::list());
  job.overlap = models::read_set<Overlap>(overlap, overlap_names);
  if (job.overlaps(Overlap::tp) && layout.tp > 1 && !job.sequence_parallel) {
    overlap.fail("overlapping tp needs sequence parallelism");
  }
  if (job.overlaps(Overlap::moe_a2a)) {
    if (!job.model.experts) overlap.fail("moe_a2a needs a model with experts");
    if (layout.vp == 1 && (layout.pp > 1 || job.schedule->name != "1f1b")) {
      overlap.fail("moe_a2a needs the interleaved schedule, or 1f1b with pp of 1");
    }
  }
}

void read_memory_savings(const Field& section, TrainingJob& job) {
  job.recompute =
      models::read_set<Recompute>(section["recompute"].or_else(Value::list()), recompute_names);
  for (const Recompute part : job.recompute) {
    const bool in_experts =
        part == Recompute::moe || part == Recompute::moe_act || part == Recompute::shared_experts;
    if ((in_experts && !job.model.experts) ||
        (part == Recompute::mla_up_proj && !job.model.latent)) {
      section["recompute"].fail(
          fmt::format("{} has no {}", job.model.name, name_in(recompute_names, part)));
    }
  }
  const int longest = std::ranges::max(job.chunks, {}, &models::Chunk::layers).layers;
  if (job.recomputes(Recompute::full)) job.recompute_layers = longest;
  if (const Field field = section["recompute_layers"]; field.present()) {
    if (!job.recomputes(Recompute::full)) field.fail("this needs recompute: full");
    job.recompute_layers = field.integer(1, longest);
  }
  job.offload_layers = section["offload_layers"].or_else(0).integer(0, std::max(0, longest - 1));
  if (job.offload_layers > 0 && job.overlaps(Overlap::moe_a2a)) {
    section["offload_layers"].fail("offloading cannot be combined with overlapping moe_a2a");
  }
}

}  // namespace

void read_precision(const Field& section, TrainingJob& job) {
  const Field field = section["precision"].or_else("bf16");
  job.precision = field.choice<models::Precision>(models::precision_names);
  const auto supports = [&](models::Precision precision) {
    return job.gpu.peak_flops(precision) > 0 &&
           (precision != models::Precision::fp8_mx || job.gpu.has_microscaling());
  };
  if (supports(job.precision)) return;
  std::vector<std::string> valid;
  for (std::size_t i = 0; i < models::precision_names.size(); ++i) {
    if (supports(static_cast<models::Precision>(i)))
      valid.emplace_back(models::precision_names.at(i));
  }
  field.fail(fmt::format("{} has no {}; valid: {}", job.gpu.name, field.text(), join(valid)));
}

TrainingJob read_training_subject(const WorkloadInput& input) {
  const Field& section = input.section;
  // clang-format off
  section.allow_keys({
      "kind", "model", "stack", "seq_length", "micro_batch", "global_batch", "precision",
      "parallel", "sequence_parallel", "context_exchange", "schedule", "pipeline_layout",
      "data_parallel", "shard_size", "grad_dtype", "moe", "overlap",
      "recompute", "recompute_layers", "offload_layers", "fused_cross_entropy", "cuda_graph"});
  // clang-format on
  TrainingJob job;
  job.model = models::read_model(section["model"]);
  job.stack = models::read_stack_profile(section["stack"].or_else("megatron-core"));
  const Field compute = input.compute.or_else(Value::map());
  job.gpu = models::read_gpu_profile(compute, input.cluster.preset);
  job.measured_kernels = models::read_kernel_tables(compute["kernel_tables"]);
  job.routing.seed = input.seed;
  return job;
}

void read_training_step(const Field& section, const topology::Cluster& cluster, TrainingJob& job) {
  job.layout = models::read_layout(section, job.model, cluster);
  read_batch(section, job);
  read_precision(section, job);
  read_sequence_split(section, job);
  read_sharding(section, job);
  read_routing(section, job);
  read_schedule(section, job);
  read_memory_savings(section, job);
  job.fused_cross_entropy = section["fused_cross_entropy"].or_else(true).boolean();
  job.cuda_graph =
      models::read_set<GraphScope>(section["cuda_graph"].or_else(Value::list()), graph_scope_names);
}

TrainingJob read_training_job(const WorkloadInput& input) {
  TrainingJob job = read_training_subject(input);
  read_training_step(input.section, input.cluster, job);
  return job;
}

Workload read_training_workload(const WorkloadInput& input) {
  const TrainingJob job = read_training_job(input);
  Workload workload = generate_training_step(job);
  const topology::Cluster& cluster = input.cluster;
  const int group = job.layout.ep * job.layout.etp;
  if (group <= cluster.gpus_per_node * cluster.nodes_per_domain &&
      job.layout.ep_per_domain < job.layout.ep && cluster.nodes_per_domain > 1) {
    workload.warnings.push_back(
        fmt::format("expert groups of {} GPUs straddle NVLink domains; a scheduler would avoid "
                    "that by using only part of each, as cluster.nodes_per_domain can",
                    group));
  }
  return workload;
}

void check_compute_section(const Field& compute, const topology::Cluster& cluster) {
  models::read_gpu_profile(compute, cluster.preset);
  models::read_kernel_tables(compute["kernel_tables"]);
}

}  // namespace weft::workload
