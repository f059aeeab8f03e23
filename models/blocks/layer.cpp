#include "models/blocks/layer.hpp"

#include <cmath>

#include "models/blocks/layer_builder.hpp"

namespace weft::models {
namespace {

using Split = Linear::Split;

/// One tensor rank's rows of the vocabulary, which Megatron pads to a multiple of 128 for each.
double vocabulary_shard(const workload::TrainingJob& job) {
  return 128 * std::ceil(job.model.vocab / (128.0 * job.layout.tp));
}

double hidden_values(const workload::TrainingJob& job) {
  return job.own_tokens() * job.model.hidden;
}

void add_input_norm(LayerBuilder& builder, const std::string& name, double output_bytes) {
  const workload::TrainingJob& job = builder.job();
  builder.checkpoint(workload::Recompute::layernorm,
                     [&] { builder.norm(name, job.own_tokens(), job.model.hidden, output_bytes); });
}

/// Backward adds the gradients of the two branches, and with dropout applies the mask again.
void add_residual(LayerBuilder& builder) {
  const double values = hidden_values(builder.job());
  const double mask = builder.job().stack.dropout ? values : 0;
  builder.add(Pointwise{"residual", 6 * values + mask, 6 * values + 5 * mask, mask});
}

void add_transformer(LayerBuilder& builder, const LayerVariant& variant, const ExpertLoad& load) {
  const workload::TrainingJob& job = builder.job();
  builder.keep(2 * hidden_values(job));
  builder.checkpoint(variant.recomputed, [&] {
    builder.maker().enter(workload::GraphScope::attn);
    add_input_norm(builder, "attention norm", builder.input_bytes());
    add_attention(builder, variant.window);
    add_residual(builder);
    builder.keep(2 * hidden_values(job));
    if (variant.experts) {
      builder.maker().enter(workload::GraphScope::moe_router);
      add_input_norm(builder, "mlp norm", 2);
      builder.checkpoint(workload::Recompute::moe, [&] { add_experts(builder, load); });
    } else {
      builder.maker().enter(workload::GraphScope::mlp);
      add_input_norm(builder, "mlp norm", builder.input_bytes());
      builder.checkpoint(workload::Recompute::mlp, [&] { add_mlp(builder, "mlp", job.model.ffn); });
    }
    add_residual(builder);
    builder.maker().enter(workload::GraphScope::full);
  });
}

void add_lookup(LayerBuilder& builder, bool owns_table) {
  const workload::TrainingJob& job = builder.job();
  StepMaker& maker = builder.maker();
  const double bytes = 2 * job.tokens() * job.model.hidden;
  const double table = embedding_table_size(job);
  // Backward makes a dense gradient of the whole table, and adds it to the gradient buffer.
  const double gradient = 2 * bytes + table * (4 + 2 * job.gradient_bytes);
  builder.add(
      Module{.forward = maker.streaming("lookup", KernelKind::elementwise, 4 * bytes, 3),
             .backward = maker.streaming("lookup grad", KernelKind::elementwise, gradient, 6),
             .scratch = 2 * table});
  if (job.sequence_parallel) {
    builder.exchange("embedding", Axis::tp, collectives::Operation::reduce_scatter, bytes);
  } else {
    builder.add(Module{.forward = maker.exchange("embedding", Axis::tp,
                                                 collectives::Operation::all_reduce, bytes)});
  }
  if (owns_table) builder.add_parameters(table);
}

void add_cross_entropy(LayerBuilder& builder) {
  const workload::TrainingJob& job = builder.job();
  const StepMaker& maker = builder.maker();
  const double logits = job.tokens() * vocabulary_shard(job);
  const auto pass = [&](const char* name, double bytes_per_logit, int kernels) {
    return maker.streaming(name, KernelKind::loss, bytes_per_logit * logits, kernels);
  };
  const auto share = [&](const char* name, double floats) {
    return maker.exchange(name, Axis::tp, collectives::Operation::all_reduce,
                          4 * floats * job.tokens());
  };
  if (job.fused_cross_entropy) {
    // The gradient overwrites the logits.
    builder.add(Module{.forward = pass("softmax statistics", 2, 1) +
                                  share("softmax statistics", 3) + pass("cross-entropy", 4, 2),
                       .backward = pass("cross-entropy grad", 4, 1),
                       .keeps = 2 * logits});
    return;
  }
  // An fp32 copy goes through maximum, subtraction, exponential, sum and division in turn.
  builder.add(
      Module{.forward = with_scratch(
                 2 * logits, pass("largest logit", 10, 2) + share("largest logit", 1) +
                                 pass("exponentials", 20, 8) + share("target logit", 1) +
                                 share("sum of exponentials", 1) + pass("cross-entropy", 8, 3)),
             .backward = pass("cross-entropy grad", 14, 5),
             .keeps = 4 * logits,
             .scratch = 2 * logits});
}

void add_head(LayerBuilder& builder, bool owns_weights) {
  const workload::TrainingJob& job = builder.job();
  builder.keep(2 * hidden_values(job));
  builder.norm("final norm", job.own_tokens(), job.model.hidden, 2);
  builder.add(Linear{.name = "output",
                     .tokens = job.tokens(),
                     .inputs = static_cast<double>(job.model.hidden),
                     .outputs = vocabulary_shard(job),
                     .split = Split::columns,
                     .plain = true,
                     .owns_weights = owns_weights});
  add_cross_entropy(builder);
}

}  // namespace

void add_activation(LayerBuilder& builder, const std::string& name, double rows, double width) {
  const double outputs = rows * width;
  const double inputs = outputs * builder.job().model.up_projections();
  if (builder.job().model.clamped_activation) {
    // Not fused: each half is clamped and the two are joined; backward builds masks and selects.
    builder.add(Pointwise{name + " clamp", 8 * inputs, 20 * inputs, 0, KernelKind::elementwise, 4});
  }
  builder.add(Pointwise{name + " activation", 2 * (inputs + outputs), 4 * inputs + 2 * outputs,
                        outputs * builder.input_bytes()});
}

void add_mlp(LayerBuilder& builder, const std::string& name, double width) {
  const workload::TrainingJob& job = builder.job();
  const double hidden = job.model.hidden;
  const double shard = std::ceil(width / job.layout.tp);
  builder.add(Linear{name + " up", job.tokens(), hidden, shard * job.model.up_projections(),
                     Split::columns, true});
  builder.checkpoint(workload::Recompute::mlp_act,
                     [&] { add_activation(builder, name, job.tokens(), shard); });
  builder.add(Linear{name + " down", job.tokens(), shard, hidden, Split::rows});
}

Layer embedding_layer(StepMaker& maker) {
  const Model& model = maker.job().model;
  LayerBuilder builder(maker);
  builder.add(Module{.forward = maker.sync("load batch", maker.job().stack.micro_batch_overhead)});
  add_lookup(builder, true);
  builder.add_parameters(static_cast<double>(model.learned_positions) * model.hidden);
  return builder.finish("embedding");
}

Layer transformer_layer(StepMaker& maker, const LayerVariant& variant, const ExpertLoad& load) {
  LayerBuilder builder(maker);
  add_transformer(builder, variant, load);
  return builder.finish("layer");
}

Layer prediction_layer(StepMaker& maker, const LayerVariant& variant, const ExpertLoad& load) {
  const workload::TrainingJob& job = maker.job();
  const double hidden = job.model.hidden;
  LayerBuilder builder(maker);
  add_lookup(builder, false);
  builder.keep(4 * hidden_values(job));
  builder.norm("embedding norm", job.own_tokens(), hidden, builder.input_bytes());
  builder.norm("hidden norm", job.own_tokens(), hidden, builder.input_bytes());
  builder.add(Linear{"combine", job.tokens(), 2 * hidden, hidden / job.layout.tp, Split::columns});
  builder.exchange("combine", Axis::tp, collectives::Operation::all_gather,
                   2 * job.tokens() * hidden);
  add_transformer(builder, variant, load);
  add_head(builder, false);
  return builder.finish("multi-token prediction");
}

Layer loss_layer(StepMaker& maker) {
  const workload::TrainingJob& job = maker.job();
  LayerBuilder builder(maker);
  add_head(builder, !job.model.tied_embeddings);
  if (job.layout.shared_embedding) builder.add_parameters(embedding_table_size(job));
  return builder.finish("loss");
}

double embedding_table_size(const workload::TrainingJob& job) {
  return vocabulary_shard(job) * job.model.hidden;
}

}  // namespace weft::models
