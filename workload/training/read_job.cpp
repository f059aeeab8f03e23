#include <fmt/core.h>

#include "core/text.hpp"
#include "models/sharding/require_divides.hpp"
#include "workload/training/job.hpp"
#include "workload/training/keys.hpp"
#include "workload/training/read_layout.hpp"

namespace weft::workload {
namespace {

constexpr int max_passes = 1 << 22;

const TrainingKeys& keys() {
  return keys_of<TrainingKeys>();
}

void read_kernels(const Field& section, models::StackProfile& stack) {
  stack.attention = keys().attention_kernel.read_if_given(section).value_or(stack.attention);
  if (keys().compiled.read(section)) stack.fused_norm = stack.fused_pointwise = true;
  stack.fused_norm = keys().fused_norm.read_if_given(section).value_or(stack.fused_norm);
}

void read_batch(const Field& section, TrainingJob& job) {
  job.seq_length = keys().seq_length.read(section);
  job.micro_batch = keys().micro_batch.read(section);
  const Field field = section[keys().global_batch];
  const int batch = keys().global_batch.read(section);
  const models::Layout& layout = job.layout;
  // Interleaving advances micro-batches in groups of one for each stage.
  const std::int64_t round = std::int64_t{job.micro_batch} * layout.dp;
  const bool interleaves = layout.vp > 1 && job.schedule->fold == Fold::none;
  const std::int64_t unit = round * (interleaves ? layout.pp : (layout.mirrored ? 2 : 1));
  const std::int64_t least = job.schedule->fold != Fold::none ? round * 2 * layout.pp : 0;
  if (batch % unit != 0 && batch > least) {
    const std::int64_t below = batch / unit * unit;
    field.fail(fmt::format("{} is not a multiple of micro_batch x dp{} = {}; try {}{}", batch,
                           interleaves ? " x pp (as vp is above 1)"
                                       : (layout.mirrored ? " x 2 (for the two directions)" : ""),
                           unit, below > 0 ? fmt::format("{} or ", below) : "", below + unit));
  }
  job.micro_batches = static_cast<int>(batch / round);
  if (job.schedule->fold != Fold::none && job.micro_batches < 2 * layout.pp) {
    field.fail(
        fmt::format("{} needs 2 x pp micro-batches for each pipeline, and this makes {}; try {}",
                    job.schedule->name, job.micro_batches, round * 2 * layout.pp));
  }
  if (job.micro_batches > max_passes / layout.vp) {
    field.fail(fmt::format("that makes {} micro-batches for each pipeline; the most is {}",
                           with_commas(job.micro_batches), with_commas(max_passes / layout.vp)));
  }
}

void read_sequence_split(const Field& section, TrainingJob& job) {
  const models::Layout& layout = job.layout;
  const auto& degrees = keys_of<ParallelKeys>();
  const Field parallel = section[keys().parallel];
  job.sequence_parallel = keys().sequence_parallel.read(section, layout.tp > 1) && layout.tp > 1;
  job.context_exchange = keys().context_exchange.read(section);
  const std::string tokens = fmt::format("the sequence of {} tokens", job.seq_length);
  if (layout.cp > 1) {
    const Field cp = parallel[degrees.cp];
    models::require_divides(cp, layout.cp, job.seq_length,
                            tokens + " into two pieces for each rank", 2);
    const bool ring = job.context_exchange != models::ContextExchange::alltoall;
    job.model.check({models::Axis::cp, ring ? section[keys().context_exchange] : cp,
                     layout.stage_ranks(), job});
  }
  if (job.sequence_parallel) {
    models::require_divides(parallel[degrees.tp], layout.tp, job.seq_length,
                            tokens + ", as sequence parallelism needs", layout.cp);
  }
}

void read_sharding(const Field& section, TrainingJob& job) {
  const auto usual = std::ranges::find_first_of(job.stack.features, sharding_names);
  job.sharding =
      keys().data_parallel.read(section, usual != job.stack.features.end() ? *usual : "zero1");
  job.moment_bytes = keys().optimizer_dtype.read(section) == 0 ? 4 : 2;
  job.fp8_param_gather =
      keys().fp8_param_gather.read(section) && models::is_quantized(job.precision);
  job.fp8_activation_inputs = keys().fp8_activation_inputs.read(section);
  job.shards_gradients = job.sharding >= Sharding::zero2;
  job.gradient_bytes = keys().grad_dtype.read(section) == 0 ? 4 : 2;

  const Field field = section[keys().shard_size];
  if (!field.present()) return;
  if (job.sharding == Sharding::ddp) field.fail("ddp shards nothing; use zero1, zero2 or fsdp");
  models::Layout& layout = job.layout;
  const int ranks = layout.dp * layout.cp;
  const int size = keys().shard_size.read(section);
  models::require_divides(field, size, ranks,
                          fmt::format("the dp x cp = {} data-parallel ranks", ranks));
  if (size * layout.tp % (layout.ep * layout.etp) != 0) {
    field.fail(
        fmt::format("shard_size x tp must be a multiple of ep x etp = {}", layout.ep * layout.etp));
  }
  layout.replicas = ranks / size;
}

void read_routing(const Field& section, TrainingJob& job) {
  if (!job.model.has_experts()) {
    if (section[keys().moe].present()) section[keys().moe].fail(job.model.name + " has no experts");
    return;
  }
  const auto& moe_keys = keys_of<TrainingMoeKeys>();
  const Field moe = keys().moe.read(section, Value::map());
  moe_keys.fill(moe, job.routing);
  if (moe_keys.dispatch_dtype.read(moe) == 1)
    job.routing.dispatch_bytes = models::value_bytes(models::Precision::fp8_block);
  const models::ExpertRouting& routing = job.routing;
  const int experts_in_domain =
      job.model.units_along(models::Axis::ep) / job.layout.ep * job.layout.ep_per_domain;
  if (routing.nodes_per_token > 0 &&
      std::int64_t{routing.nodes_per_token} * experts_in_domain < job.model.top_k()) {
    moe[moe_keys.nodes_per_token].fail("so few hold fewer experts than a token chooses");
  }
  if (routing.capacity_factor > 0 && routing.skew > 0) {
    moe[moe_keys.skew].fail("padding to capacity_factor hides any skew; give one of the two");
  }
  if (routing.capacity_factor > 0 && routing.dispatcher == models::Dispatcher::deepep) {
    moe[moe_keys.capacity_factor].fail("deepep sends no padding; use the alltoall dispatcher");
  }
  if (job.layout.tp > 1 && !job.sequence_parallel) {
    section[keys().sequence_parallel].fail("experts with tp above 1 need sequence parallelism");
  }
}

void read_schedule(const Field& section, TrainingJob& job) {
  job.schedule = &read_pipeline_schedule(section[keys().schedule], job.layout.vp);
  job.defers_weight_gradients = job.schedule->splits_backward;
  job.layout.mirrored = job.schedule->fold == Fold::mirrored;
  if (job.layout.mirrored && job.layout.pp % 2 != 0)
    section[keys().schedule].fail("dualpipe needs an even pp");
}

/// Prediction modules look tokens up, and a tied output layer multiplies by the table.
void place_tables(const Field& section, TrainingJob& job) {
  const PipelineShape shape = job.shape();
  const auto needs_table = [&](const Chunk& chunk) {
    return chunk.mtp_layers > 0 || (chunk.loss && job.model.tied_embeddings);
  };
  if (job.layout.mirrored) {
    if (job.chunks.back().mtp_layers == job.model.mtp_layers) return;
    section[keys().pipeline_layout].fail("under dualpipe, m must be in the last chunk");
  }
  for (int stage = 1; stage < shape.stages; ++stage) {
    for (int own = 0; own < shape.chunks; ++own) {
      Chunk& chunk = job.chunks[job.schedule->seat(shape, stage, own).position];
      if (!needs_table(chunk)) continue;
      chunk.copies_table = true;
      job.layout.table_copies.push_back(stage);
      break;
    }
  }
}

void read_pipeline(const Field& section, TrainingJob& job) {
  const models::Layout& layout = job.layout;
  job.chunks = read_chunks(keys().pipeline_layout.read(section), job.model, job.seq_length,
                           layout.pp * layout.vp);
  place_tables(section, job);

  job.overlap = keys().overlap.read(section);
  job.pipelines_tp = job.overlaps(Overlap::tp);
  const Field overlap = section[keys().overlap];
  if (job.overlaps(Overlap::tp) && layout.tp > 1 && !job.sequence_parallel) {
    overlap.fail("overlapping tp needs sequence parallelism");
  }
  if (job.overlaps(Overlap::moe_a2a)) {
    if (!job.model.has_experts()) overlap.fail("moe_a2a needs a model with experts");
    if (layout.vp == 1 && !layout.mirrored && (layout.pp > 1 || job.schedule->name != "1f1b")) {
      overlap.fail("moe_a2a needs the interleaved schedule, or 1f1b with pp of 1");
    }
  }
}

void read_memory_savings(const Field& section, TrainingJob& job) {
  job.recompute = keys().recompute.read(section);
  for (const models::Recompute part : job.recompute) {
    if (!job.model.has_part(part)) {
      section[keys().recompute].fail(
          fmt::format("{} has no {}", job.model.name, name_in(models::recompute_names, part)));
    }
  }
  if (job.recomputes(models::Recompute::selective_op) &&
      job.recompute.size() > (job.recomputes(models::Recompute::full) ? 2 : 1))
    section[keys().recompute].fail("selective_op decides for every part of a layer; name no other");
  const int longest = std::ranges::max(job.chunks, {}, &Chunk::layers).layers;
  if (job.recomputes(models::Recompute::full)) job.recompute_layers = longest;
  if (const Field field = section[keys().recompute_layers]; field.present()) {
    if (!job.recomputes(models::Recompute::full)) field.fail("this needs recompute: full");
    job.recompute_layers = field.integer(1, longest);
  }
  job.offload_layers =
      keys().offload_layers.entry().in(section).integer(0, std::max(0, longest - 1));
  if (job.offload_layers > 0 && job.shape().pair_passes) {
    section[keys().offload_layers].fail(
        "offloading cannot be combined with overlapping moe_a2a, or with DualPipe");
  }
}

}  // namespace

TrainingJob read_training_subject(const WorkloadInput& input) {
  const Field& section = input.section;
  keys().check(section);
  TrainingJob job;
  job.has_backward = true;
  job.model = keys().model.read(section);
  job.stack = keys().stack.read(section);
  read_kernels(section, job.stack);
  models::read_compute(input.compute, input.cluster.preset, job);
  job.routing.seed = input.seed;
  return job;
}

void read_training_step(const Field& section, const topology::Cluster& cluster, TrainingJob& job) {
  const Field parallel = keys().parallel.read(section);
  if (const Field schedule = section[keys().schedule];
      schedule.is_scalar() && schedule.text() == "dualpipe_v")
    static_cast<void>(parallel[keys_of<ParallelKeys>().vp].or_else(2));
  read_layout(parallel, cluster, job);
  read_schedule(section, job);
  read_batch(section, job);
  job.precision = keys().precision.read(section);
  models::check_precision(section[keys().precision], job);
  read_sequence_split(section, job);
  read_sharding(section, job);
  read_routing(section, job);
  read_pipeline(section, job);
  read_memory_savings(section, job);
  job.fused_cross_entropy = keys().fused_cross_entropy.read(section, job.stack.fused_loss);
  keys().fill(section, job);
}

TrainingJob read_training_job(const WorkloadInput& input) {
  TrainingJob job = read_training_subject(input);
  read_training_step(input.section, input.cluster, job);
  return job;
}

void check_compute_section(const Field& compute, const topology::Cluster& cluster) {
  models::read_gpu_profile(compute, cluster.preset);
  models::read_kernel_tables(compute);
}

}  // namespace weft::workload
