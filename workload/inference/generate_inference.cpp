#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/architecture/layer_maker.hpp"
#include "models/blocks/dispatch.hpp"
#include "workload/inference/inference.hpp"
#include "workload/steps/writer.hpp"

namespace weft::workload {
namespace {

// The time between tokens of four in five published runs is within this, with their model left out
// of the fit. No step was measured alone.
constexpr double inference_error = 0.2;

/// A prefill GPU and its decode GPU are a group of two, along the axis of the stages.
models::Steps start_cache_transfer(const InferenceJob& job, int layer) {
  if (!job.transfers_cache()) return {};
  const double bytes = job.model.cache_bytes(layer, job, job.batch());
  return {models::step::Start{.name = "kv cache",
                              .axis = models::Axis::pp,
                              .operation = collectives::Operation::broadcast,
                              .size = Bytes::rounded(bytes)}};
}

Program write_model(const InferenceJob& job, const models::LayerMaker& maker,
                    GroupFamilies& families, std::string name) {
  const models::Model& model = job.model;
  ProgramWriter writer(std::move(name), families, {.launches_matter = job.cuda_graph.empty()});
  const models::Layer embedding = maker.embedding();
  const models::Layer head = maker.last_logits();
  double weights = plain_weight_bytes(embedding) + plain_weight_bytes(head);
  double activations = head.saved;
  double cache = 0;

  ProgramWriter::Calls body;
  if (const Time gap = Time::from_seconds(job.engine.step_gap * job.gpu.host_slowness);
      gap > Time())
    writer.append(body, {models::step::Sync{"between steps", gap}});
  writer.append(body, embedding.forward);
  const int counter = writer.add_counter({.name = "layer"});
  std::map<int, models::Layer> layers;
  for (int i = 0; i < model.layers; ++i) {
    const auto [entry, is_new] = layers.try_emplace(model.first_like(i));
    if (is_new) entry->second = maker.layer(i);
    const models::Layer& layer = entry->second;
    body.push_back(writer.titled(writer.write(layer.forward + start_cache_transfer(job, i)),
                                 "layer", counter));
    weights += job.weight_bytes(layer);
    activations = std::max(activations, layer.saved);
    cache += model.cache_bytes(i, job, job.batch());
  }
  body.push_back(writer.write(head.forward + maker.maker().finish(models::Axis::pp)));

  Program program = writer.finish(body);
  Block& first = program.blocks.front();
  for (const auto& [use, bytes] :
       {std::pair{"activations", activations}, {"kv_cache", cache}, {"weights", weights}}) {
    first.insert(first.begin(), {.action = op::Allocate{Bytes::rounded(bytes)},
                                 .name = program.names.intern(use)});
  }
  return program;
}

Program write_cache_receiver(const InferenceJob& job, GroupFamilies& families) {
  ProgramWriter writer("decode", families, {});
  ProgramWriter::Calls body;
  for (int i = 0; i < job.model.layers; ++i) {
    body.push_back(writer.write(start_cache_transfer(job, i) +
                                models::Steps{models::step::Finish{models::Axis::pp}}));
  }
  return writer.finish(body);
}

/// The stages are no pipeline, so their groups and streams are named for what they carry.
void rename_stage_axis(Workload& workload) {
  for (GroupFamily& family : workload.groups) {
    if (family.name == "pp") family = {.name = "kv", .members = std::move(family.members)};
  }
  for (Program& program : workload.programs) std::ranges::replace(program.streams, "pp", "kv");
}

std::vector<std::string> describe(const InferenceJob& job) {
  const models::Layout& layout = job.layout;
  return {
      fmt::format("One {} step of {}", name_in(inference_phase_names, job.phase), job.describe()),
      fmt::format("tp {}, ep {}, dp {}; {} of {} per tensor group{}", layout.tp, layout.ep,
                  layout.dp, counted(job.sequences, "sequence"), counted(job.context, "token"),
                  job.transfers_cache() ? "; the other half of the GPUs receive the cache" : "")};
}

TrainingFacts facts_of(const InferenceJob& job) {
  const models::Model& model = job.model;
  const double sequences = static_cast<double>(job.sequences) * job.layout.dp;
  const double tokens = job.batch().tokens() * job.layout.dp;
  // A forward pass is a third of training. A decoded token sees as many keys as the mean token of
  // a sequence twice as long, and only a sequence's last token needs logits.
  const int length = job.phase == InferencePhase::prefill ? job.context : 2 * job.context;
  const double logits = 2.0 * model.hidden * model.vocab;
  return {.tokens = tokens,
          .model_flops = tokens * models::training_flops_per_token(model, length) / 3 -
                         (tokens - sequences) * logits,
          .peak_flops = job.gpu.peak_flops(job.precision),
          .memory_capacity = job.gpu.memory,
          .memory_reserved = job.gpu.memory_reserved,
          .parameters = models::parameter_count(model),
          .active_parameters = models::active_parameter_count(model),
          .uncertainty = {.layout = inference_error, .machine = job.gpu.machine_error}};
}

Workload read_inference_workload(const WorkloadInput& input) {
  const InferenceJob job = read_inference_job(input);
  const models::Layout& layout = job.layout;
  models::StepMaker maker(job);
  GroupFamilies families(layout);

  Workload workload;
  const std::vector<double> shares =
      models::draw_expert_shares(job.model.units_along(models::Axis::ep), job);
  const int positions = shares.empty() ? 1 : layout.ep;
  for (int position = 0; position < positions; ++position) {
    std::string name(name_in(inference_phase_names, job.phase));
    if (positions > 1) name += fmt::format(", ep {}", position);
    const models::LayerMaker layers(job.model, maker, job.batch(), {shares, position});
    workload.programs.push_back(write_model(job, layers, families, name));
  }
  if (job.transfers_cache()) workload.programs.push_back(write_cache_receiver(job, families));
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    workload.program_of_rank.push_back(rank < layout.stage_ranks() ? rank % positions : positions);
  }

  workload.description = describe(job);
  workload.groups = families.take();
  rename_stage_axis(workload);
  workload.training = facts_of(job);
  workload.warnings = maker.warnings();
  std::ranges::copy(job.warnings(), std::back_inserter(workload.warnings));
  workload.library = job.engine.name;
  return workload;
}

}  // namespace

WorkloadKind inference_kind() {
  return {"inference", inference_keys(), read_inference_workload};
}

}  // namespace weft::workload
