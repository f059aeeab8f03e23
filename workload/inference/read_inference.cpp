#include <fmt/core.h>

#include "models/steps/execution_keys.hpp"
#include "workload/inference/inference.hpp"

namespace weft::workload {
namespace {

struct InferenceParallelKeys : KeysOf<models::Layout> {
  Key<int> tp = add("tp", models::degree_type(), "Tensor parallelism", &models::Layout::tp);
  Key<int> ep = add("ep", models::degree_type(), "Expert parallelism", &models::Layout::ep);
};

struct InferenceMoeKeys : ServedMoeKeys {
  Key<double> skew = add("skew", models::skew_type(), models::skew_help);
};

struct InferenceKeys : ServedModelKeys {
  Key<InferencePhase> phase = add("phase", type::choice<InferencePhase>(inference_phase_names),
                                  "Whether the step computes every token of each sequence "
                                  "(prefill), or adds one to each (decode)");
  Key<int> batch =
      add("batch", type::integer(1, 1 << 20).or_else(1), "Sequences in each tensor group");
  Key<int> context =
      add("context", type::integer(1, 1 << 26), "Tokens in each sequence, the new ones included");
  Key<Field> parallel =
      add("parallel", type::section<InferenceParallelKeys>().or_else(Value::map()),
          "Degrees of parallelism. Data parallelism takes the remaining GPUs");
  Key<Field> moe = add("moe", type::section<InferenceMoeKeys>(), "How tokens reach their experts");
  Key<bool> kv_transfer = add("kv_transfer", type::flag().or_else(false),
                              "Whether a prefill sends its cache to the other half of the GPUs");
};

void read_serving_layout(const Field& section, const topology::Cluster& cluster,
                         InferenceJob& job) {
  const auto& keys = keys_of<InferenceKeys>();
  const auto& degrees = keys_of<InferenceParallelKeys>();
  const Field parallel = keys.parallel.read(section);
  models::Layout& layout = job.layout;
  degrees.fill(parallel, layout);
  if (keys.kv_transfer.read(section)) {
    const Field transfer = section[keys.kv_transfer];
    if (job.phase != InferencePhase::prefill) transfer.fail("only a prefill sends its cache");
    if (cluster.gpus % 2 != 0) {
      transfer.fail(fmt::format("half the GPUs receive the cache, but there are {}", cluster.gpus));
    }
    layout.pp = 2;
  }

  const int gpus = cluster.gpus / layout.pp;
  job.model.check({models::Axis::tp, parallel[degrees.tp], gpus, job});
  job.model.check({models::Axis::ep, parallel[degrees.ep], gpus, job});
  layout.dp = gpus / layout.tp;
  layout.ep_per_domain = models::expert_ranks_per_domain(layout, cluster);
}

void read_routing(const Field& section, InferenceJob& job) {
  const Key<Field>& key = keys_of<InferenceKeys>().moe;
  if (job.layout.ep == 1) {
    if (section[key].present()) section[key].fail("tokens are dispatched only if ep is above 1");
    return;
  }
  const Field moe = key.read(section, Value::map());
  read_served_moe(moe, models::Dispatcher::alltoall, job);
  job.routing.skew = keys_of<InferenceMoeKeys>().skew.read(moe);
}

}  // namespace

const KeyTable& inference_keys() {
  return keys_of<InferenceKeys>();
}

InferenceJob read_inference_job(const WorkloadInput& input) {
  const auto& keys = keys_of<InferenceKeys>();
  const Field& section = input.section;
  InferenceJob job{read_served_model(input), keys.phase.read(section), keys.batch.read(section),
                   keys.context.read(section)};
  if (job.phase == InferencePhase::decode) job.cuda_graph = {models::GraphScope::full};
  read_serving_layout(section, input.cluster, job);
  read_routing(section, job);
  return job;
}

}  // namespace weft::workload
