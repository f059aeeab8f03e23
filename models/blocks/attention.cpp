// Attention: projections for grouped-query and latent heads, the core, and context parallelism.

#include "models/blocks/layer_builder.hpp"

namespace weft::models {
namespace {

using Split = Linear::Split;

double output_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.queries * shape.heads * shape.v_dim;
}

double query_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.queries * shape.heads * shape.qk_dim;
}

double key_value_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.keys * shape.kv_heads * (shape.qk_dim + shape.v_dim);
}

double statistics_bytes(const AttentionShape& shape) {
  return 4 * shape.batch * shape.queries * shape.heads;
}

Module fused_attention(StepMaker& maker, AttentionShape shape) {
  Module module{.forward = maker.attention("attention", shape),
                .keeps = statistics_bytes(shape),
                // The gradients of its inputs and output, and an fp32 sum for the queries'.
                .scratch = 3 * query_bytes(shape) + key_value_bytes(shape) + output_bytes(shape)};
  shape.backward = true;
  module.backward = maker.attention("attention grad", shape);
  return module;
}

/// Two batched GEMMs around a softmax. The whole matrix of scores goes through memory.
void add_unfused_attention(LayerBuilder& builder, const AttentionShape& shape) {
  StepMaker& maker = builder.maker();
  const double length = shape.queries;
  const double count = shape.batch * shape.heads;
  const double scores = count * length * length;
  const auto product = [&](const std::string& name, double n, double k) {
    return maker.gemm(name, {.m = length, .n = n, .k = k, .count = count}, KernelKind::attention);
  };
  builder.add(Module{.forward = product("scores", length, shape.qk_dim),
                     .backward = product("query grad", shape.qk_dim, length) +
                                 product("key grad", shape.qk_dim, length),
                     .scratch = 2 * scores});
  // The forward softmax reads only the unmasked half.
  builder.add(Pointwise{"softmax", 3 * scores, 6 * scores, 2 * scores, KernelKind::attention});
  if (builder.job().stack.dropout) {
    builder.add(
        Pointwise{"attention dropout", 5 * scores, 5 * scores, 3 * scores, KernelKind::attention});
  }
  builder.add(Module{.forward = product("context", shape.v_dim, length),
                     .backward = product("score grad", length, shape.v_dim) +
                                 product("value grad", shape.v_dim, length),
                     .scratch = 2 * scores});
  const double copy = 2 * output_bytes(shape);
  builder.add(Pointwise{"merge heads", copy, copy + 2 * key_value_bytes(shape) + copy});
}

/// Each rank keeps its queries while keys and values go round. Its two pieces of the sequence are
/// mirrored, so that every round after the first has half the scores of a full square.
Module ring_attention(StepMaker& maker, const AttentionShape& own) {
  const int rounds = maker.job().layout.cp;
  AttentionShape half = own;
  half.keys /= 2;
  half.causal = false;
  const Module first = fused_attention(maker, own);
  const Module later = fused_attention(maker, half);
  const double block = key_value_bytes(own);
  const auto beside = [&](const char* name, double bytes, const Steps& kernels) {
    return maker.start(name, Axis::cp, collectives::Operation::sendrecv, bytes) + kernels +
           maker.finish(Axis::cp);
  };
  const Steps merge =
      maker.streaming("merge outputs", KernelKind::attention, 3 * output_bytes(own), 3);
  const Steps sum =
      maker.streaming("sum gradients", KernelKind::attention, 3 * (query_bytes(own) + block), 3);

  Module ring{.keeps = first.keeps, .scratch = first.scratch + 4 * block};
  for (int round = 0; round < rounds; ++round) {
    const Module& module = round == 0 ? first : later;
    const bool last = round == rounds - 1;
    ring.forward +=
        (last ? module.forward : beside("keys and values", block, module.forward)) + merge;
    // Keys and values travel in every round but the last, and their gradients in all but the first.
    const double blocks = round == 0 || last ? 1 : 2;
    ring.backward += beside("keys, values and gradients", blocks * block, module.backward) + sum;
  }
  return ring;
}

/// Trades heads for positions, or back. Each tensor is reordered on the way.
void exchange_heads(LayerBuilder& builder, const std::string& name, double bytes) {
  builder.add(Pointwise{"reorder " + name, 4 * bytes, 4 * bytes, 0, KernelKind::elementwise, 2});
  builder.exchange(name, Axis::cp, collectives::Operation::alltoall, bytes);
}

void add_core(LayerBuilder& builder, AttentionShape shape) {
  const workload::TrainingJob& job = builder.job();
  const int cp = job.layout.cp;
  if (cp > 1 && job.context_exchange == workload::ContextExchange::ring) {
    builder.add(ring_attention(builder.maker(), shape));
    return;
  }
  if (cp > 1) {
    const double keys = key_value_bytes(shape) * shape.qk_dim / (shape.qk_dim + shape.v_dim);
    exchange_heads(builder, "queries", query_bytes(shape));
    exchange_heads(builder, "keys", keys);
    exchange_heads(builder, "values", key_value_bytes(shape) - keys);
    shape.queries = shape.keys = job.seq_length;
    shape.heads /= cp;
    shape.kv_heads /= cp;
  }
  if (job.stack.attention == AttentionKernel::unfused) {
    add_unfused_attention(builder, shape);
  } else {
    builder.add(fused_attention(builder.maker(), shape));
  }
  if (cp > 1) {
    builder.keep(output_bytes(shape));
    exchange_heads(builder, "attention output", output_bytes(shape));
  }
}

void add_grouped_projections(LayerBuilder& builder, const AttentionShape& shape) {
  const workload::TrainingJob& job = builder.job();
  const Model& model = job.model;
  const double tokens = job.tokens();
  const double rotated = 2 * tokens * (shape.heads + shape.kv_heads) * model.head_dim;
  const double width = (shape.heads + 2 * shape.kv_heads) * model.head_dim;
  builder.add(
      Linear{"qkv", tokens, static_cast<double>(model.hidden), width, Split::columns, true});
  // Backward joins the three gradients into one tensor.
  builder.add(Pointwise{"split qkv", 0, 4 * tokens * width});
  if (model.qk_norm) {
    builder.norm("q norm", tokens * shape.heads, model.head_dim, 2);
    builder.norm("k norm", tokens * shape.kv_heads, model.head_dim, 2);
  }
  if (model.rotary) {
    builder.add(Pointwise{"rotary", 2 * rotated, 2 * rotated, 0, KernelKind::elementwise, 2});
  }
}

void add_latent_projections(LayerBuilder& builder, const AttentionShape& shape,
                            const LatentAttention& latent) {
  const workload::TrainingJob& job = builder.job();
  const double hidden = job.model.hidden;
  const double own = job.own_tokens();
  const double tokens = job.tokens();
  const double q_rank = latent.q_rank;
  const double kv_rank = latent.kv_rank;
  if (q_rank > 0) {
    builder.add(Linear{"q down", own, hidden, q_rank, Split::none, true});
    builder.norm("q norm", own, q_rank, builder.input_bytes());
  }
  builder.add(Linear{"kv down", own, hidden, kv_rank + latent.rope_dim, Split::none, true});
  builder.norm("kv norm", own, kv_rank, builder.input_bytes());

  builder.checkpoint(workload::Recompute::mla_up_proj, [&] {
    builder.add(Linear{"q up", tokens, q_rank > 0 ? q_rank : hidden, shape.heads * shape.qk_dim,
                       Split::columns});
    builder.add(Linear{"kv up", tokens, kv_rank,
                       shape.heads * (shape.qk_dim - latent.rope_dim + shape.v_dim),
                       Split::columns});
    const double whole = query_bytes(shape) + key_value_bytes(shape);
    if (job.stack.fused_latent_rotary) {
      const double bytes = 2 * key_value_bytes(shape);  // queries are rotated in place
      builder.add(Pointwise{"rotary", bytes, bytes, whole, KernelKind::elementwise, 2});
      return;
    }
    // Rotating by parts takes six passes over the rotary slice, and then the heads are rebuilt.
    const double rotary = 6 * 4 * tokens * shape.heads * latent.rope_dim;
    builder.add(Pointwise{"rotary", rotary, rotary, 0, KernelKind::elementwise, 12});
    builder.add(Pointwise{"join heads", 2 * whole, 2 * whole, whole, KernelKind::elementwise, 3});
  });
}

}  // namespace

void add_attention(LayerBuilder& builder, int window) {
  const workload::TrainingJob& job = builder.job();
  const Model& model = job.model;
  const double tp = job.layout.tp;
  const double length = job.tokens() / job.micro_batch;
  const AttentionShape shape{.batch = static_cast<double>(job.micro_batch),
                             .queries = length,
                             .keys = length,
                             .heads = model.heads / tp,
                             .kv_heads = std::max(1.0, model.key_value_heads() / tp),
                             .qk_dim = static_cast<double>(model.head_dim),
                             .v_dim = static_cast<double>(model.v_dim()),
                             .window = static_cast<double>(window)};
  if (model.latent) {
    add_latent_projections(builder, shape, *model.latent);
  } else {
    add_grouped_projections(builder, shape);
  }
  if (model.attention_sinks) builder.add_parameters(shape.heads);
  builder.checkpoint(workload::Recompute::core_attn, [&] { add_core(builder, shape); });
  // The core's backward needs its output in 16 bits, and the projection's needs it quantized.
  const double copies = is_quantized(job.precision) ? 1 + builder.input_bytes() / 2 : 1;
  builder.keep(copies * output_bytes(shape));
  builder.add(Linear{"projection", job.tokens(), shape.heads * shape.v_dim,
                     static_cast<double>(model.hidden), Split::rows});
}

}  // namespace weft::models
