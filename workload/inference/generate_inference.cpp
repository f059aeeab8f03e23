#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "workload/inference/inference.hpp"
#include "workload/training/program/writer.hpp"

namespace weft::workload {
namespace {

/// Without expert parallelism, each rank holds a slice of every expert.
TrainingJob as_one_rank_sees_it(TrainingJob job) {
  if (job.model.experts && job.layout.ep == 1) {
    job.model.experts->ffn = divide_up(job.model.experts->ffn, job.layout.tp);
  }
  return job;
}

/// A prefill GPU and its decode GPU are a group of two, along the axis of the stages.
models::Steps start_cache_transfer(const InferenceJob& job, int layer) {
  if (!job.transfers_cache()) return {};
  const double bytes = job.cache_bytes(job.forward.model.window(layer));
  return {models::step::Start{.name = "kv cache",
                              .axis = models::Axis::pp,
                              .operation = collectives::Operation::broadcast,
                              .size = Bytes::rounded(bytes)}};
}

Program write_model(const InferenceJob& job, models::StepMaker& maker, GroupFamilies& families,
                    const models::ExpertLoad& load, std::string name) {
  const models::Model& model = job.forward.model;
  ProgramWriter writer(std::move(name), families, {});
  const ServedLayer embedding = served_embedding(maker);
  const ServedLayer head = served_head(maker);
  double weights = embedding.weight_bytes + head.weight_bytes;
  double activations = head.activation_bytes;
  double cache = 0;

  ProgramWriter::Calls body{writer.write(embedding.steps)};
  const int counter = writer.add_counter({.name = "layer"});
  std::map<models::LayerVariant, ServedLayer> layers;
  for (int i = 0; i < model.layers; ++i) {
    const auto [entry, is_new] = layers.try_emplace({model.has_experts(i), model.window(i)});
    if (is_new) entry->second = served_layer(job, maker, entry->first, load);
    const ServedLayer& layer = entry->second;
    body.push_back(
        writer.titled(writer.write(layer.steps + start_cache_transfer(job, i)), "layer", counter));
    weights += layer.weight_bytes;
    activations = std::max(activations, layer.activation_bytes);
    cache += job.cache_bytes(model.window(i));
  }
  body.push_back(writer.write(head.steps + maker.finish(models::Axis::pp)));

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
  for (int i = 0; i < job.forward.model.layers; ++i) {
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
  const TrainingJob& forward = job.forward;
  const models::Layout& layout = forward.layout;
  return {
      fmt::format("One {} step of {} in {}, with a {}-bit KV cache",
                  name_in(inference_phase_names, job.phase), forward.model.name,
                  name_in(models::precision_names, forward.precision), 8 * job.cache_value_bytes),
      fmt::format("tp {}, ep {}, dp {}; {} of {} per tensor group{}", layout.tp, layout.ep,
                  layout.dp, counted(forward.micro_batch, "sequence"),
                  counted(job.context, "token"),
                  job.transfers_cache() ? "; the other half of the GPUs receive the cache" : "")};
}

TrainingFacts facts_of(const InferenceJob& job) {
  const TrainingJob& forward = job.forward;
  const models::Model& model = forward.model;
  const double sequences = static_cast<double>(forward.micro_batch) * forward.layout.dp;
  const double tokens = sequences * forward.seq_length;
  // A forward pass is a third of training. A decoded token sees as many keys as the mean token of
  // a sequence twice as long, and only a sequence's last token needs logits.
  const int length = job.phase == InferencePhase::prefill ? job.context : 2 * job.context;
  const double logits = 2.0 * model.hidden * model.vocab;
  return {.tokens = tokens,
          .model_flops = tokens * models::training_flops_per_token(model, length) / 3 -
                         (tokens - sequences) * logits,
          .peak_flops = forward.gpu.peak_flops(forward.precision),
          .memory_capacity = forward.gpu.memory,
          .memory_reserved = forward.gpu.memory_reserved};
}

}  // namespace

Workload read_inference_workload(const WorkloadInput& input) {
  const InferenceJob job = read_inference_job(input);
  const TrainingJob forward = as_one_rank_sees_it(job.forward);
  const models::Layout& layout = forward.layout;
  models::StepMaker maker(forward, job.phase == InferencePhase::decode ? models::Clock::burst
                                                                       : models::Clock::sustained);
  GroupFamilies families(layout);

  Workload workload;
  const std::vector<double> shares = models::draw_expert_shares(forward);
  const int positions = shares.empty() ? 1 : layout.ep;
  for (int position = 0; position < positions; ++position) {
    std::string name(name_in(inference_phase_names, job.phase));
    if (positions > 1) name += fmt::format(", ep {}", position);
    workload.programs.push_back(write_model(job, maker, families, {shares, position}, name));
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
  workload.warnings.emplace_back(
      "inference steps are not yet validated end to end against a serving engine");
  return workload;
}

}  // namespace weft::workload
