#include "models/architecture/layer_maker.hpp"

#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "models/blocks/block.hpp"

namespace weft::models {
namespace {

using Split = Linear::Split;

/// One tensor rank's rows of the vocabulary, which Megatron pads to a multiple of 128 for each.
double vocabulary_shard(const Trunk& trunk, const Layout& layout) {
  return 128 * std::ceil(trunk.vocab / (128.0 * layout.tp));
}

double hidden_values(const LayerBuilder& builder) {
  return builder.own_tokens() * builder.hidden();
}

/// Backward adds the gradients of the two branches, and with dropout applies the mask again.
void add_residual(LayerBuilder& builder) {
  const double values = hidden_values(builder);
  const double mask = builder.execution().stack.dropout ? values : 0;
  builder.add(Pointwise{"residual", 6 * values + mask, 6 * values + 5 * mask, mask});
}

/// Weights that depend on the token say what a block reads from the streams and writes to them.
void add_stream_mixing(LayerBuilder& builder) {
  const double streams = builder.trunk().residual_streams;
  if (streams == 1) return;
  const double bytes = 2 * hidden_values(builder);
  builder.add(Linear{.name = "stream weights",
                     .tokens = builder.own_tokens(),
                     .inputs = streams * builder.hidden(),
                     .outputs = streams * (2 + streams),
                     .plain = true});
  builder.add(Pointwise{"mix streams", (3 * streams + 2) * bytes, (6 * streams + 4) * bytes,
                        2 * bytes, KernelKind::elementwise, 3});
}

void add_block(LayerBuilder& builder, const Block& block) {
  add_stream_mixing(builder);
  block.add_steps(builder);
  if (builder.trunk().post_norms)
    builder.norm("output norm", builder.own_tokens(), builder.hidden(), 2);
}

void add_blocks(LayerBuilder& builder, std::span<const Block* const> blocks, bool recomputed) {
  if (!builder.execution().has_backward) {
    // Inference engines add the residual inside the next norm's kernel.
    for (const Block* block : blocks) add_block(builder, *block);
    builder.maker().enter(GraphScope::full);
    return;
  }
  // Each block's input is saved, but recomputation needs only the first.
  const double input_bytes = 2 * hidden_values(builder) * builder.trunk().residual_streams;
  const auto add_all = [&] {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (i > 0) builder.keep(input_bytes);
      add_block(builder, *blocks[i]);
      add_residual(builder);
    }
  };
  builder.keep(input_bytes);
  if (!recomputed && builder.execution().recomputes(Recompute::selective_op)) {
    builder.checkpoint_selectively(add_all);
  } else {
    builder.checkpoint(recomputed, add_all);
  }
  builder.maker().enter(GraphScope::full);
}

void add_lookup(LayerBuilder& builder, bool owns_table) {
  StepMaker& maker = builder.maker();
  const double bytes = 2 * builder.tokens() * builder.hidden();
  const double table = embedding_table_size(builder.trunk(), builder.layout());
  // Backward makes a dense gradient of the whole table, and adds it to the gradient buffer.
  const double gradient = 2 * bytes + table * (4 + 2 * builder.execution().gradient_bytes);
  builder.add(
      Module{.forward = maker.streaming("lookup", KernelKind::elementwise, 4 * bytes, 3),
             .backward = maker.streaming("lookup grad", KernelKind::elementwise, gradient, 6),
             .scratch = 2 * table});
  if (builder.execution().sequence_parallel) {
    builder.exchange("embedding", Axis::tp, collectives::Operation::reduce_scatter, bytes);
  } else {
    builder.add(Module{.forward = maker.exchange("embedding", Axis::tp,
                                                 collectives::Operation::all_reduce, bytes)});
  }
  if (owns_table) builder.parameters().dense += table;
}

void add_cross_entropy(LayerBuilder& builder) {
  const StepMaker& maker = builder.maker();
  const bool gathers = builder.execution().stack.gathers_logits;
  const double logits = builder.tokens() * vocabulary_shard(builder.trunk(), builder.layout()) *
                        (gathers ? builder.layout().tp : 1);
  if (gathers) {
    builder.add(Module{.forward = maker.exchange("logits", Axis::tp,
                                                 collectives::Operation::all_gather, 2 * logits)});
  }
  const auto pass = [&](const char* name, double bytes_per_logit, int kernels) {
    return maker.streaming(name, KernelKind::loss, bytes_per_logit * logits, kernels);
  };
  const auto share = [&](const char* name, double floats) {
    if (gathers) return Steps();
    return maker.exchange(name, Axis::tp, collectives::Operation::all_reduce,
                          4 * floats * builder.tokens());
  };
  if (builder.execution().fused_cross_entropy) {
    // The gradient overwrites the logits.
    builder.add(Module{.forward = pass("softmax statistics", 2, 1) +
                                  share("softmax statistics", 3) + pass("cross-entropy", 4, 2),
                       .backward = pass("cross-entropy grad", 4, 1),
                       .keeps = 2 * logits});
    return;
  }
  // An fp32 copy goes through maximum, subtraction, exponential, sum and division in turn.
  // Under autograd, a loss that is divided among ranks is written out, with one more copy.
  const StackProfile& stack = builder.execution().stack;
  const bool written_out = builder.layout().tp > 1 && !gathers && !stack.async_tp_backward;
  const double copies = (stack.logit_bytes - (written_out ? 0 : 4)) * logits;
  builder.add(Module{.forward = with_scratch(
                         copies, pass("largest logit", 10, 2) + share("largest logit", 1) +
                                     pass("exponentials", 20, 8) + share("target logit", 1) +
                                     share("sum of exponentials", 1) + pass("cross-entropy", 8, 3)),
                     .backward = pass("cross-entropy grad", 14, 5),
                     .keeps = 4 * logits,
                     .scratch = copies});
}

void add_head(LayerBuilder& builder, bool owns_weights) {
  builder.keep(2 * hidden_values(builder));
  builder.norm("final norm", builder.own_tokens(), builder.hidden(), 2);
  builder.add(Linear{.name = "output",
                     .tokens = builder.tokens(),
                     .inputs = builder.hidden(),
                     .outputs = vocabulary_shard(builder.trunk(), builder.layout()),
                     .split = Split::columns,
                     .plain = true,
                     .owns_weights = owns_weights});
  add_cross_entropy(builder);
}

}  // namespace

LayerMaker::LayerMaker(const Model& model, StepMaker& maker, Batch batch, ExpertLoad load)
    : model_(&model), maker_(&maker), batch_(std::move(batch)), load_(std::move(load)) {
  ensure(batch_.tokens() > 0, "a batch has a token");
}

Layer LayerMaker::embedding() const {
  LayerBuilder builder = new_builder();
  const double overhead = builder.execution().stack.micro_batch_overhead;
  builder.add(Module{.forward = maker_->sync("load batch", overhead)});
  add_lookup(builder, true);
  builder.parameters().dense += model_->learned_positions * builder.hidden();
  return builder.finish("embedding");
}

Layer LayerMaker::layer(int index, bool recomputed) const {
  LayerBuilder builder = new_builder(model_->formats_of(index));
  add_blocks(builder, model_->blocks_of(index), recomputed);
  return builder.finish("layer");
}

Layer LayerMaker::prediction(bool recomputed, bool with_table) const {
  LayerBuilder builder = new_builder();
  const double hidden = builder.hidden();
  add_lookup(builder, with_table);
  builder.keep(4 * hidden_values(builder));
  builder.norm("embedding norm", builder.own_tokens(), hidden, builder.input_bytes());
  builder.norm("hidden norm", builder.own_tokens(), hidden, builder.input_bytes());
  builder.add(Linear{"combine", builder.tokens(), 2 * hidden, hidden / builder.layout().tp,
                     Split::columns});
  builder.exchange("combine", Axis::tp, collectives::Operation::all_gather,
                   2 * builder.tokens() * hidden);
  add_blocks(builder, model_->blocks_of(model_->layers), recomputed);
  return builder.finish("multi-token prediction");
}

Layer LayerMaker::prediction_loss() const {
  LayerBuilder builder = new_builder();
  add_head(builder, false);
  return builder.finish("prediction loss");
}

Layer LayerMaker::loss(bool with_table) const {
  LayerBuilder builder = new_builder();
  add_head(builder, !model_->tied_embeddings);
  if (with_table) {
    builder.parameters().dense += embedding_table_size(*model_, builder.layout());
  }
  return builder.finish("loss");
}

Layer LayerMaker::last_logits() const {
  const WeightFormats& formats = model_->formats_of(0);
  const bool is_narrow = maker_->execution().keeps_checkpoint_formats && !model_->tied_embeddings &&
                         formats.back() != WeightFormat::unquantized;
  LayerBuilder builder = new_builder(formats);
  builder.enter(GraphScope::full, WeightRole::head);
  const double rows = batch_.sequences();
  const double hidden = builder.hidden();
  const double shard = vocabulary_shard(*model_, builder.layout());
  builder.norm("final norm", rows, hidden, 2);
  if (builder.execution().sequence_parallel) {
    builder.exchange("last tokens", Axis::tp, collectives::Operation::all_gather,
                     2 * rows * hidden);
  }
  builder.add(Linear{.name = "output",
                     .tokens = rows,
                     .inputs = hidden,
                     .outputs = shard,
                     .keeps_output = true,
                     .plain = !is_narrow,
                     .owns_weights = !model_->tied_embeddings});
  builder.exchange("logits", Axis::tp, collectives::Operation::all_gather,
                   2 * rows * shard * builder.layout().tp);
  // They are cast to fp32 and scaled, and then one is drawn.
  builder.add(Pointwise{"sample", 14 * rows * model_->vocab, 0, 0, KernelKind::loss, 3});
  return builder.finish("head");
}

double embedding_table_size(const Trunk& trunk, const Layout& layout) {
  return vocabulary_shard(trunk, layout) * trunk.hidden;
}

}  // namespace weft::models
