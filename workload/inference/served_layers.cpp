// The forward passes of training's layers, and attention that reads its keys from a cache.

#include <algorithm>
#include <cmath>

#include "models/blocks/layer_builder.hpp"
#include "workload/inference/inference.hpp"

namespace weft::workload {
namespace {

using Split = models::Linear::Split;

/// With more ranks than heads, a head is replicated.
double own_kv_heads(const TrainingJob& job) {
  return std::max(1, job.model.kv_heads / job.layout.tp);
}

/// Every rank keeps the whole of a latent, which serves as both key and value.
double cached_values_per_token(const TrainingJob& job) {
  const models::Model& model = job.model;
  if (model.latent) return model.latent->kv_rank + model.latent->rope_dim;
  return own_kv_heads(job) * 2 * model.head_dim;
}

/// Latent attention with the up-projection of keys moved to the queries, and that of values to the
/// output, so that nothing in the cache is expanded (DeepSeek-AI, 2024).
void add_absorbed_attention(models::LayerBuilder& builder, const models::LatentAttention& latent,
                            const models::Steps& core) {
  const TrainingJob& job = builder.job();
  const double hidden = job.model.hidden;
  const double heads = static_cast<double>(job.model.heads) / job.layout.tp;
  const double rank = latent.kv_rank;
  const double q_rank = latent.q_rank;
  builder.add(
      models::Linear{"q and kv down", job.own_tokens(), hidden, q_rank + rank + latent.rope_dim});
  builder.norm("latent norms", job.own_tokens(), q_rank + rank, builder.input_bytes());
  builder.add(models::Linear{"q up", job.tokens(), q_rank > 0 ? q_rank : hidden,
                             heads * job.model.head_dim, Split::columns, true});
  const auto absorb = [&](const char* name, double outputs, double inputs) {
    builder.add_parameters(heads * outputs * inputs);
    return builder.maker().gemm(name,
                                {.m = job.tokens(), .n = outputs, .k = inputs, .count = heads});
  };
  builder.add(
      models::Module{.forward = absorb("absorb keys", rank, job.model.head_dim - latent.rope_dim) +
                                core + absorb("absorb values", latent.v_dim, rank)});
}

void add_cached_attention(models::LayerBuilder& builder, const InferenceJob& inference,
                          int window) {
  const TrainingJob& job = builder.job();
  const models::Model& model = job.model;
  const double tokens = job.tokens();
  const double cached = cached_values_per_token(job);
  models::AttentionShape shape{
      .batch = tokens,
      .keys = static_cast<double>(inference.context),
      .heads = static_cast<double>(model.heads) / job.layout.tp,
      .qk_dim = model.latent ? cached : model.head_dim,
      .v_dim = static_cast<double>(model.latent ? model.latent->kv_rank : model.head_dim),
      .window = static_cast<double>(window),
      .causal = false};
  // As many 16-bit heads as would take the cache's bytes.
  shape.kv_heads = cached * inference.cache_value_bytes / (2 * (shape.qk_dim + shape.v_dim));
  const double new_values = tokens * (shape.heads * shape.qk_dim + cached);
  const models::Steps core =
      builder.maker().streaming("rotary and cache write", models::KernelKind::elementwise,
                                4 * new_values) +
      builder.maker().attention("attention", shape);

  const double hidden = model.hidden;
  if (model.latent) {
    add_absorbed_attention(builder, *model.latent, core);
  } else {
    builder.add(models::Linear{"qkv", tokens, hidden, new_values / tokens, Split::columns, true});
    builder.add(models::Module{.forward = core});
  }
  builder.add(
      models::Linear{"projection", tokens, shape.heads * model.v_dim(), hidden, Split::rows});
}

/// The share of a rank's experts that get a token at all. The others' weights are not read.
double active_share(const TrainingJob& job, const models::Experts& experts) {
  const double passed_over = 1 - static_cast<double>(experts.top_k) / experts.count;
  const double share = 1 - std::pow(passed_over, job.own_tokens() * job.layout.ep);
  return std::max(share, static_cast<double>(job.layout.ep) / experts.count);  // at least one
}

void add_served_experts(models::LayerBuilder& builder, const models::Experts& experts,
                        const models::ExpertLoad& load) {
  const TrainingJob& job = builder.job();
  models::add_experts(builder, load);
  // Experts split by tp leave partial sums. A shared expert's all-reduce takes them along.
  if (job.layout.ep == 1 && experts.shared_ffn == 0) {
    builder.exchange("experts", models::Axis::tp, collectives::Operation::all_reduce,
                     2 * job.tokens() * job.model.hidden);
  }
}

ServedLayer served(models::Layer layer, double value_bytes) {
  // Nothing is saved for a backward pass.
  std::erase_if(layer.forward, [](const models::Step& step) {
    return std::holds_alternative<models::step::Hold>(step);
  });
  return {std::move(layer.forward), value_bytes * layer.parameters.total(), layer.saved};
}

}  // namespace

double InferenceJob::cache_bytes(int window) const {
  const double tokens = window > 0 ? std::min(window, context) : context;
  return forward.micro_batch * tokens * cached_values_per_token(forward) * cache_value_bytes;
}

ServedLayer served_embedding(models::StepMaker& maker) {
  return served(models::embedding_layer(maker), 2);
}

ServedLayer served_layer(const InferenceJob& job, models::StepMaker& maker,
                         const models::LayerVariant& variant, models::ExpertLoad load) {
  const TrainingJob& forward = maker.job();
  const models::Model& model = forward.model;
  models::LayerBuilder builder(maker);
  // Inference engines add the residual inside the norm's kernel.
  builder.norm("attention norm", forward.own_tokens(), model.hidden, builder.input_bytes());
  if (job.phase == InferencePhase::prefill) {
    models::add_attention(builder, variant.window);
  } else {
    add_cached_attention(builder, job, variant.window);
  }
  builder.norm("mlp norm", forward.own_tokens(), model.hidden, builder.input_bytes());
  if (variant.experts && model.experts) {
    load.active = active_share(forward, *model.experts);
    add_served_experts(builder, *model.experts, load);
  } else {
    models::add_mlp(builder, "mlp", model.ffn);
  }
  models::Layer layer = builder.finish("layer");
  layer.parameters.expert /= load.active;
  return served(std::move(layer), builder.input_bytes());
}

ServedLayer served_head(models::StepMaker& maker) {
  const TrainingJob& job = maker.job();
  const double rows = job.micro_batch;
  const double hidden = job.model.hidden;
  const double shard = models::embedding_table_size(job) / hidden;
  models::LayerBuilder builder(maker);
  builder.norm("final norm", rows, hidden, 2);
  if (job.sequence_parallel)
    builder.exchange("last tokens", models::Axis::tp, collectives::Operation::all_gather,
                     2 * rows * hidden);
  builder.add(models::Linear{.name = "output",
                             .tokens = rows,
                             .inputs = hidden,
                             .outputs = shard,
                             .keeps_output = true,
                             .plain = true,
                             .owns_weights = !job.model.tied_embeddings});
  builder.exchange("logits", models::Axis::tp, collectives::Operation::all_gather,
                   2 * rows * shard * job.layout.tp);
  return served(builder.finish("head"), 2);
}

}  // namespace weft::workload
