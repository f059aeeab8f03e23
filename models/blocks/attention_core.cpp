#include "models/blocks/attention_core.hpp"

namespace weft::models {
namespace {

double statistics_bytes(const AttentionShape& shape) {
  return 4 * shape.batch * shape.queries * shape.heads;
}

/// Two batched GEMMs around a softmax. The whole matrix of scores goes through memory.
void add_unfused_attention(LayerBuilder& builder, const AttentionShape& shape) {
  StepMaker& maker = builder.maker();
  const double queries = shape.queries;
  const double keys = shape.keys;
  const double count = shape.batch * shape.heads;
  const double scores = count * queries * keys;
  const auto product = [&](const std::string& name, double m, double n, double k) {
    return maker.gemm(name, {.m = m, .n = n, .k = k, .count = count}, KernelKind::attention);
  };
  builder.add(Module{.forward = product("scores", queries, keys, shape.qk_dim),
                     .backward = product("query grad", queries, shape.qk_dim, keys) +
                                 product("key grad", keys, shape.qk_dim, queries),
                     .scratch = 2 * scores});
  if (const StackProfile& stack = builder.execution().stack;
      stack.attention == AttentionKernel::unfused && !stack.fused_pointwise) {
    // Scaling and masking are passes of their own.
    builder.add(Pointwise{"scale and mask", 9 * scores, 8 * scores, 0, KernelKind::attention, 2});
  }
  // The forward softmax reads only the unmasked half.
  builder.add(Pointwise{"softmax", 3 * scores, 6 * scores, 2 * scores, KernelKind::attention});
  if (builder.execution().stack.dropout) {
    builder.add(
        Pointwise{"attention dropout", 5 * scores, 5 * scores, 3 * scores, KernelKind::attention});
  }
  builder.add(Module{.forward = product("context", queries, shape.v_dim, keys),
                     .backward = product("score grad", queries, keys, shape.v_dim) +
                                 product("value grad", keys, shape.v_dim, queries),
                     .scratch = 2 * scores});
  const double copy = 2 * output_bytes(shape);
  builder.add(Pointwise{"merge heads", copy, copy + 2 * key_value_bytes(shape) + copy});
}

/// Each rank keeps its queries while keys and values go round. Its two pieces of the sequence are
/// mirrored, so that every round after the first has half the scores of a full square.
Module ring_attention(StepMaker& maker, const AttentionShape& own) {
  const int rounds = maker.execution().layout.cp;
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

  Module ring{.keeps = first.keeps, .scratch = first.scratch + 4 * block, .spared = first.spared};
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

/// Each rank gathers all keys and values, in the backward pass too, and keeps only its own. Its two
/// pieces of the sequence are mirrored, so that its queries see half of the keys on average.
Module gathered_attention(StepMaker& maker, AttentionShape shape) {
  const int cp = maker.execution().layout.cp;
  const double all = key_value_bytes(shape) * cp;
  shape.keys = (shape.keys * cp + shape.queries) / 2;
  const auto both = [&](const char* name, collectives::Operation operation) {
    const Steps one = maker.exchange(name, Axis::cp, operation, all / 2);
    return one + one +
           maker.streaming("reorder keys and values", KernelKind::elementwise, 2 * all, 2);
  };
  const Steps gather = both("keys and values", collectives::Operation::all_gather);
  Module module = fused_attention(maker, shape);
  module.forward = with_scratch(all, gather + module.forward);
  module.backward = gather + module.backward +
                    both("key and value gradients", collectives::Operation::reduce_scatter);
  module.scratch += 2 * all;
  return module;
}

/// Trades heads for positions, or back. Each tensor is reordered on the way.
void exchange_heads(LayerBuilder& builder, const std::string& name, double bytes) {
  builder.add(Pointwise{"reorder " + name, 4 * bytes, 4 * bytes, 0, KernelKind::elementwise, 2});
  builder.exchange(name, Axis::cp, collectives::Operation::alltoall, bytes);
}

}  // namespace

double output_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.queries * shape.heads * shape.v_dim;
}

double query_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.queries * shape.heads * shape.qk_dim;
}

double key_value_bytes(const AttentionShape& shape) {
  return 2 * shape.batch * shape.keys * shape.kv_heads * (shape.qk_dim + shape.v_dim);
}

Module fused_attention(StepMaker& maker, AttentionShape shape) {
  Module module{.forward = maker.attention("attention", shape),
                .keeps = statistics_bytes(shape),
                // The gradients of its inputs and output, and an fp32 sum for the queries'.
                .scratch = 3 * query_bytes(shape) + key_value_bytes(shape) + output_bytes(shape)};
  shape.backward = true;
  module.backward = maker.attention("attention grad", shape);
  module.spared = {{.retains = statistics_bytes(shape) + output_bytes(shape)}};
  return module;
}

void add_attention_core(LayerBuilder& builder, AttentionShape shape) {
  const Execution& execution = builder.execution();
  const int cp = execution.layout.cp;
  if (cp > 1 && execution.context_exchange == ContextExchange::ring) {
    builder.add(ring_attention(builder.maker(), shape));
    return;
  }
  if (cp > 1 && execution.context_exchange == ContextExchange::all_gather) {
    builder.add(gathered_attention(builder.maker(), shape));
    return;
  }
  if (cp > 1) {
    const double keys = key_value_bytes(shape) * shape.qk_dim / (shape.qk_dim + shape.v_dim);
    exchange_heads(builder, "queries", query_bytes(shape));
    exchange_heads(builder, "keys", keys);
    exchange_heads(builder, "values", key_value_bytes(shape) - keys);
    shape.queries *= cp;
    shape.keys *= cp;
    shape.heads /= cp;
    shape.kv_heads /= cp;
  }
  if (stores_scores(execution.stack.attention)) {
    add_unfused_attention(builder, shape);
  } else {
    builder.add(fused_attention(builder.maker(), shape));
  }
  if (cp > 1) {
    builder.keep(output_bytes(shape));
    exchange_heads(builder, "attention output", output_bytes(shape));
  }
}

}  // namespace weft::models
