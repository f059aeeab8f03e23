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

void read_batch(const Field& section, TrainingJob& job) {
  job.seq_length = keys().seq_length.read(section);
  job.micro_batch = keys().micro_batch.read(section);
  const Field field = section[keys().global_batch];
  const int batch = keys().global_batch.read(section);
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
  const auto& degrees = keys_of<ParallelKeys>();
  const Field parallel = section[keys().parallel];
  job.sequence_parallel = keys().sequence_parallel.read(section, layout.tp > 1) && layout.tp > 1;
  job.context_exchange = keys().context_exchange.read(section);
  const std::string tokens = fmt::format("the sequence of {} tokens", job.seq_length);
  if (layout.cp > 1) {
    const Field cp = parallel[degrees.cp];
    models::require_divides(cp, layout.cp, job.seq_length,
                            tokens + " into two pieces for each rank", 2);
    const bool ring = job.context_exchange == models::ContextExchange::ring;
    job.model.check({models::Axis::cp, ring ? section[keys().context_exchange] : cp,
                     layout.stage_ranks(), job});
  }
  if (job.sequence_parallel) {
    models::require_divides(parallel[degrees.tp], layout.tp, job.seq_length,
                            tokens + ", as sequence parallelism needs", layout.cp);
  }
}

void read_sharding(const Field& section, TrainingJob& job) {
  job.sharding = keys().data_parallel.read(section);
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
  const models::ExpertRouting& routing = job.routing;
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
  const models::Layout& layout = job.layout;
  job.chunks = read_chunks(keys().pipeline_layout.read(section), job.model, layout.pp * layout.vp);
  job.schedule = &read_pipeline_schedule(section[keys().schedule], layout.vp);
  job.defers_weight_gradients = job.schedule->splits_backward;

  job.overlap = keys().overlap.read(section);
  job.pipelines_tp = job.overlaps(Overlap::tp);
  const Field overlap = section[keys().overlap];
  if (job.overlaps(Overlap::tp) && layout.tp > 1 && !job.sequence_parallel) {
    overlap.fail("overlapping tp needs sequence parallelism");
  }
  if (job.overlaps(Overlap::moe_a2a)) {
    if (!job.model.has_experts()) overlap.fail("moe_a2a needs a model with experts");
    if (layout.vp == 1 && (layout.pp > 1 || job.schedule->name != "1f1b")) {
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
  const int longest = std::ranges::max(job.chunks, {}, &Chunk::layers).layers;
  if (job.recomputes(models::Recompute::full)) job.recompute_layers = longest;
  if (const Field field = section[keys().recompute_layers]; field.present()) {
    if (!job.recomputes(models::Recompute::full)) field.fail("this needs recompute: full");
    job.recompute_layers = field.integer(1, longest);
  }
  job.offload_layers =
      keys().offload_layers.entry().in(section).integer(0, std::max(0, longest - 1));
  if (job.offload_layers > 0 && job.overlaps(Overlap::moe_a2a)) {
    section[keys().offload_layers].fail("offloading cannot be combined with overlapping moe_a2a");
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
  models::read_compute(input.compute, input.cluster.preset, job);
  job.routing.seed = input.seed;
  return job;
}

void read_training_step(const Field& section, const topology::Cluster& cluster, TrainingJob& job) {
  read_layout(keys().parallel.read(section), cluster, job);
  read_batch(section, job);
  job.precision = keys().precision.read(section);
  models::check_precision(section[keys().precision], job);
  read_sequence_split(section, job);
  read_sharding(section, job);
  read_routing(section, job);
  read_schedule(section, job);
  read_memory_savings(section, job);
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
