#include <fmt/core.h>

#include "core/text.hpp"
#include "models/blocks/dispatch.hpp"
#include "workload/training/keys.hpp"
#include "workload/training/program/stage.hpp"
#include "workload/training/program/unmeasured.hpp"

namespace weft::workload {
namespace {

template <class Enum, std::size_t N>
std::string list_or_none(const std::vector<Enum>& chosen,
                         const std::array<std::string_view, N>& names) {
  std::vector<std::string> words;
  words.reserve(chosen.size());
  for (const Enum item : chosen) words.emplace_back(name_in(names, item));
  return words.empty() ? "none" : join(words);
}

std::string describe_layout(const TrainingJob& job) {
  const models::Layout& layout = job.layout;
  std::vector<std::string> parts{
      fmt::format("tp {}{}", layout.tp, job.sequence_parallel ? " with sequence parallelism" : "")};
  if (layout.cp > 1) {
    parts.push_back(fmt::format("cp {} ({})", layout.cp,
                                name_in(models::context_exchange_names, job.context_exchange)));
  }
  parts.push_back(layout.pp == 1 ? "pp 1"
                                 : fmt::format("pp {} ({})", layout.pp, job.schedule->name));
  if (layout.vp > 1) parts.push_back(fmt::format("vp {}", layout.vp));
  if (layout.ep > 1) {
    parts.push_back(fmt::format("ep {} ({})", layout.ep,
                                name_in(models::dispatcher_names, job.routing.dispatcher)));
  }
  if (layout.etp > 1) parts.push_back(fmt::format("etp {}", layout.etp));
  parts.push_back(fmt::format("dp {} ({})", layout.dp, name_in(sharding_names, job.sharding)));
  return join(parts);
}

std::vector<std::string> describe(const TrainingJob& job) {
  const double billions = static_cast<double>(models::parameter_count(job.model)) / 1e9;
  const double active = static_cast<double>(models::active_parameter_count(job.model)) / 1e9;
  return {fmt::format("Training {} ({:.4g}B parameters{}) in {} with {}", job.model.name, billions,
                      active < billions ? fmt::format(", {:.4g}B active", active) : "",
                      name_in(models::precision_names, job.precision), job.stack.name),
          describe_layout(job),
          fmt::format("{} x {} of {} per pipeline; {}-bit gradients; {} cross-entropy",
                      with_commas(job.micro_batches), counted(job.micro_batch, "sequence"),
                      counted(job.seq_length, "token"), 8 * job.gradient_bytes,
                      job.fused_cross_entropy ? "fused" : "unfused"),
          fmt::format("recompute: {}; overlap: {}",
                      list_or_none(job.recompute, models::recompute_names),
                      list_or_none(job.overlap, overlap_names))};
}

TrainingFacts facts_of(const TrainingJob& job) {
  const double tokens = job.tokens() * job.layout.cp * job.layout.dp * job.micro_batches;
  return {.tokens = tokens,
          .model_flops = tokens * models::training_flops_per_token(job.model, job.seq_length),
          .peak_flops = job.gpu.peak_flops(job.precision),
          .memory_capacity = job.gpu.memory,
          .memory_reserved = job.gpu.memory_reserved,
          .allocator_slack = job.stack.allocator_slack,
          .allocator_margin = job.stack.allocator_margin,
          .parameters = models::parameter_count(job.model),
          .active_parameters = models::active_parameter_count(job.model)};
}

int layers_on(const TrainingJob& job, int stage) {
  int layers = 0;
  for (int own = 0; own < job.shape().chunks; ++own) layers += job.chunk_at(stage, own).layers;
  return layers;
}

/// The programs of every rank for one step.
Workload generate_step(const TrainingJob& job) {
  const models::Layout& layout = job.layout;
  Workload workload;
  models::StepMaker maker(job);
  GroupFamilies families(layout);

  // Ranks of a stage do the same work, unless skewed routing loads their experts unequally.
  const std::vector<double> shares =
      models::draw_expert_shares(job.model.units_along(models::Axis::ep), job);
  const int positions = shares.empty() ? 1 : layout.ep;
  for (int position = 0; position < positions; ++position) {
    LayerShelf shelf(job, maker, {shares, position});
    for (int stage = 0; stage < layout.pp; ++stage) {
      const std::string name = positions > 1 ? fmt::format("stage {}, ep {}", stage, position)
                                             : fmt::format("stage {}", stage);
      workload.programs.push_back(write_stage(shelf, families, stage, name));
    }
  }
  workload.program_of_rank.resize(layout.ranks());
  const int stride = layout.stride(models::Dimension::pp);
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const int position = positions > 1 ? layout.expert_position(rank) : 0;
    workload.program_of_rank[rank] = position * layout.pp + rank / stride % layout.pp;
  }

  workload.description = describe(job);
  workload.groups = families.take();
  workload.idle_part = layout.pp > 1 ? Part::pipeline_bubble : Part::other;
  workload.coordinates = [layout](int rank) { return layout.describe_rank(rank); };
  workload.training = facts_of(job);
  for (int program = 0; program < positions * layout.pp; ++program)
    workload.training->layers.push_back(layers_on(job, program % layout.pp));
  workload.warnings = maker.warnings();
  std::ranges::copy(models::warnings_of(job.model), std::back_inserter(workload.warnings));
  if (job.routing.nodes_per_token > 0 && job.routing.dispatcher != models::Dispatcher::deepep)
    workload.warnings.emplace_back(
        "moe.nodes_per_token has no effect without the dispatcher deepep");
  if (job.model.is_quantized())
    workload.warnings.emplace_back(
        "the checkpoint's quantization is for inference; training uses workload.precision");
  return workload;
}

Workload read_training_workload(const WorkloadInput& input) {
  const TrainingJob job = read_training_job(input);
  Workload workload = generate_step(job);
  const topology::Cluster& cluster = input.cluster;
  if (workload.training) workload.training->uncertainty = uncertainty_of(job, input);
  if (cluster.sites.count > 1) {
    workload.description.push_back(fmt::format(
        "across {} sites: {}", cluster.sites.count,
        list_or_none(job.layout.crossing(cluster.sites.count), models::dimension_names)));
  }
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

}  // namespace

WorkloadKind training_kind() {
  return {"training", keys_of<TrainingKeys>(), read_training_workload};
}

}  // namespace weft::workload
