#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/sharding/read_layout.hpp"
#include "workload/inference/inference.hpp"

namespace weft::workload {
namespace {

constexpr std::array<std::string_view, 2> cache_type_names{"bf16", "fp8"};

models::Layout read_serving_layout(const Field& section, const InferenceJob& job,
                                   const topology::Cluster& cluster) {
  const models::Model& model = job.forward.model;
  const Field parallel = section.section("parallel", {"tp", "ep"});
  const Field transfer = section["kv_transfer"].or_else(false);
  models::Layout layout{.tp = parallel["tp"].or_else(1).integer(1, topology::Cluster::max_gpus),
                        .pp = transfer.boolean() ? 2 : 1,
                        .ep = parallel["ep"].or_else(1).integer(1, topology::Cluster::max_gpus)};
  if (layout.pp > 1 && job.phase != InferencePhase::prefill)
    transfer.fail("only a prefill sends its cache");
  if (cluster.gpus % layout.pp != 0) {
    transfer.fail(fmt::format("half the GPUs receive the cache, but there are {}", cluster.gpus));
  }

  const int gpus = cluster.gpus / layout.pp;
  models::require_divides(
      parallel["tp"], layout.tp, std::gcd(gpus, model.heads),
      fmt::format("both the {} and the {} heads", counted(gpus, "GPU"), model.heads));
  if (!model.latent && model.kv_heads % layout.tp != 0 && layout.tp % model.kv_heads != 0) {
    parallel["tp"].fail(fmt::format("must divide the {} key/value heads, or be a multiple of them",
                                    model.kv_heads));
  }
  if (model.experts) {
    models::require_divides(
        parallel["ep"], layout.ep, std::gcd(gpus, model.experts->count),
        fmt::format("both the {} and the {} experts", counted(gpus, "GPU"), model.experts->count));
  } else if (layout.ep > 1) {
    parallel["ep"].fail(model.name + " has no experts; use 1");
  }
  layout.dp = gpus / layout.tp;
  layout.ep_per_domain = models::expert_ranks_per_domain(layout, cluster);
  return layout;
}

void read_routing(const Field& section, TrainingJob& job) {
  if (job.layout.ep == 1) {
    if (section["moe"].present())
      section["moe"].fail("tokens are dispatched only if ep is above 1");
    return;
  }
  const Field moe = section.section("moe", {"dispatcher", "skew"});
  job.routing.dispatcher =
      moe["dispatcher"].or_else("alltoall").choice<Dispatcher>(dispatcher_names);
  job.routing.skew = moe["skew"].or_else(0).number(0, 4);
  job.routing.dispatch_bytes = models::value_bytes(job.precision);
  // The ranks of a tensor group each dispatch a part of its tokens.
  job.sequence_parallel = job.layout.tp > 1;
}

}  // namespace

InferenceJob read_inference_job(const WorkloadInput& input) {
  const Field& section = input.section;
  section.allow_keys({"kind", "model", "phase", "batch", "context", "precision", "kv_dtype",
                      "parallel", "moe", "kv_transfer"});
  InferenceJob job{.phase = section["phase"].choice<InferencePhase>(inference_phase_names),
                   .context = section["context"].integer(1, 1 << 26)};
  job.cache_value_bytes = section["kv_dtype"].or_else("bf16").one_of(cache_type_names) == 0 ? 2 : 1;

  TrainingJob& forward = job.forward;
  forward.model = models::read_model(section["model"]);
  forward.model.mtp_layers = 0;  // they serve only speculative decoding
  const Field compute = input.compute.or_else(Value::map());
  forward.gpu = models::read_gpu_profile(compute, input.cluster.preset);
  forward.measured_kernels = models::read_kernel_tables(compute["kernel_tables"]);
  forward.micro_batch = section["batch"].or_else(1).integer(1, 1 << 20);
  forward.seq_length = job.phase == InferencePhase::prefill ? job.context : 1;
  forward.schedule = &schedules().front();
  forward.layout = read_serving_layout(section, job, input.cluster);
  forward.routing.seed = input.seed;
  read_precision(section, forward);
  read_routing(section, forward);
  return job;
}

}  // namespace weft::workload
