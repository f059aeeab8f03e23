// Multi-head and grouped-query attention.

#include "models/blocks/attention.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/key_types.hpp"
#include "core/text.hpp"
#include "models/blocks/attention_core.hpp"
#include "models/sharding/require_divides.hpp"

namespace weft::models {
namespace {

struct FullAttentionKeys : KeyTable {
  Key<int> kv_heads = add("kv_heads", type::integer(1), "Their key/value heads");
  Key<int> head_dim = add("head_dim", type::integer(1, 1 << 14), "The width of their heads");
  Key<bool> values_from_keys =
      add("values_from_keys", type::flag().or_else(false), "Whether one projection makes both");
};

struct HeadKeys : KeysOf<Heads> {
  Key<int> heads = add("heads", type::integer(1, 4096), "Query heads");
  Key<int> kv_heads =
      add("kv_heads", type::integer(1), "Key/value heads; by default as many as query heads");
  Key<int> head_dim = add("head_dim", type::integer(1, 1 << 14),
                          "The width of a head, with any rotary part; by default hidden / heads");
  Key<bool> qk_norm = add("qk_norm", type::flag().or_else(false),
                          "Whether queries and keys are normalised", &Heads::qk_norm);
  Key<bool> attention_sinks = add("attention_sinks", type::flag().or_else(false),
                                  "Whether each head has a learned sink", &Heads::sinks);
  Key<int> sliding_window =
      add("sliding_window", type::integer(0).or_else(0),
          "The tokens that attention looks back, and caches; 0 for all", &Heads::window);
  Key<int> full_attention_every = add("full_attention_every", type::integer(0).or_else(0),
                                      "Every n-th layer ignores the window", &Heads::full_every);
  Key<LayerSet> window_layers =
      add("window_layers", layer_set_type(),
          "Or else, the layers that have the window; by default all", &Heads::window_layers);
  Key<bool> chunked_window = add("chunked_window", type::flag(),
                                 "Whether a token sees only its own chunk, of the window's size");
  Key<bool> qk_norm_across_heads =
      add("qk_norm_across_heads", type::flag(),
          "Whether one norm spans all the heads, which costs tensor ranks an all-reduce");
  Key<bool> qkv_bias =
      add("qkv_bias", type::flag(), "Whether queries, keys and values alone have a bias");
  Key<bool> attention_gate =
      add("attention_gate", type::flag(), "Whether a gate scales each head's output");
  Key<Field> full_attention = add("full_attention", type::section<FullAttentionKeys>(),
                                  "What differs in the layers without a window");
  Key<LayerSet> shared_cache_layers = add("shared_cache_layers", layer_set_type(),
                                          "Layers that read an earlier layer's keys and values");
};

class GroupedAttention : public Attention {
 public:
  explicit GroupedAttention(const Heads& given) : Attention(given, given.kv_count, given.dim) {}

  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    const std::int64_t all_heads =
        query_projections() * heads().count + key_projections() * heads().kv_count;
    return trunk.hidden * all_heads * heads().dim + projection_weights(trunk);
  }

 private:
  [[nodiscard]] int query_projections() const { return heads().gated ? 2 : 1; }
  [[nodiscard]] int key_projections() const {
    return heads().borrows_cache ? 0 : (heads().values_from_keys ? 1 : 2);
  }

  /// With more ranks than key/value heads, inference replicates those. Training divides the matrix
  /// evenly, so that no gradient is held twice, and gathers its output.
  double add_projection(LayerBuilder& builder) const {
    const Layout& layout = builder.layout();
    const double queries = own_heads(layout) * query_projections();
    const bool gathers = builder.execution().has_backward && layout.tp > heads().kv_count;
    const double keys =
        gathers ? static_cast<double>(heads().kv_count) / layout.tp : own_kv_heads(layout);
    const double width = (queries + keys * key_projections()) * heads().dim;
    builder.add(
        Linear{.name = "qkv",
               .tokens = builder.tokens(),
               .inputs = builder.hidden(),
               .outputs = width,
               .split = Linear::Split::columns,
               .keeps_output = true,
               .has_bias = heads().qkv_bias,
               .matrices = builder.execution().stack.fused_qkv ? 1 : 1 + key_projections()});
    if (!gathers) return width;
    builder.exchange("qkv", Axis::tp, collectives::Operation::all_gather,
                     2 * builder.tokens() * width * layout.tp);
    builder.keep(2 * builder.tokens() * (1 - keys) * key_projections() * heads().dim);
    return width;
  }

  [[nodiscard]] double cached_values(const Layout& layout) const override {
    return own_kv_heads(layout) * 2 * heads().dim;
  }

  void add_heads(LayerBuilder& builder) const override {
    const double dim = heads().dim;
    const double width = add_projection(builder);
    if (heads().norm_across_heads)
      builder.exchange("qk norm", Axis::tp, collectives::Operation::all_reduce,
                       8 * builder.tokens());
    const double decoded = builder.batch().decoded_tokens();
    if (const double prompted = builder.tokens() - decoded; prompted > 0) {
      // Backward joins the three gradients into one tensor.
      builder.add(Pointwise{"split qkv", 0, 4 * prompted * width});
      add_norms_and_rotary(builder, prompted);
      attend_to_prompts(builder);
    }
    if (decoded > 0) builder.add(Module{.forward = attend_to_cache(builder, dim, dim)});
    if (const double outputs = 2 * builder.tokens() * own_heads(builder.layout()) * dim;
        heads().gated)
      builder.add(Pointwise{"attention gate", 3 * outputs, 5 * outputs, outputs});
  }

  void add_norms_and_rotary(LayerBuilder& builder, double tokens) const {
    const double queries = own_heads(builder.layout());
    const double keys = own_kv_heads(builder.layout());
    if (heads().qk_norm) {
      builder.norm("q norm", tokens * queries, heads().dim, 2);
      builder.norm("k norm", tokens * keys, heads().dim, 2);
    }
    if (builder.trunk().rotary) {
      const double rotated = 2 * tokens * (queries + keys) * heads().dim;
      // Written out, it is two products, a sum, and the copies that swap a head's halves.
      const int passes = builder.execution().stack.fused_pointwise ? 1 : 5;
      const double bytes = 2 * passes * rotated;
      // Its results are then new tensors, while the values keep the GEMM's whole output alive.
      const double copies = passes > 1 && builder.execution().stack.fused_qkv ? rotated : 0;
      builder.add(Pointwise{"rotary", bytes, bytes, copies, KernelKind::elementwise, 2 * passes});
    }
  }
};

void read_grouped_attention(const Field& model, const Trunk& trunk, LayerPattern& pattern) {
  if (!pattern.is_open(Place::mixer)) return;
  const auto& keys = keys_of<HeadKeys>();
  const Heads usual = read_heads(model, trunk);
  const std::optional<Field> full = keys.full_attention.read_if_given(model);
  const auto make = [&](Heads heads) {
    if (full && heads.window == 0) {
      const auto& own = keys_of<FullAttentionKeys>();
      heads.kv_count = own.kv_heads.read_if_given(*full).value_or(heads.kv_count);
      heads.dim = own.head_dim.read_if_given(*full).value_or(heads.dim);
      heads.values_from_keys = own.values_from_keys.read(*full);
      if (heads.count % heads.kv_count != 0) full->fail("kv_heads must divide the query heads");
    }
    return std::make_unique<GroupedAttention>(heads);
  };
  if (const auto sharing = keys.shared_cache_layers.read_if_given(model)) {
    if (sharing->contains(0)) model[keys.shared_cache_layers].fail("layer 0 has no earlier layer");
    Heads borrowing = usual;
    borrowing.borrows_cache = true;
    claim_for_attention(pattern, borrowing, make,
                        [&](int layer) { return sharing->contains(layer); });
  }
  claim_for_attention(pattern, usual, make, every_layer);
}

}  // namespace

BlockKind attention_kind() {
  return {keys_of<HeadKeys>(), read_grouped_attention};
}

Heads read_heads(const Field& model, const Trunk& trunk) {
  const auto& keys = keys_of<HeadKeys>();
  Heads heads{.count = keys.heads.read(model)};
  heads.kv_count = model[keys.kv_heads].or_else(heads.count).integer(1, heads.count);
  if (heads.count % heads.kv_count != 0) {
    model[keys.kv_heads].fail(
        fmt::format("{} does not divide the {} query heads", heads.kv_count, heads.count));
  }
  if (!model[keys.head_dim].present() && trunk.hidden % heads.count != 0) {
    model[keys.heads].fail(fmt::format("{} does not divide the hidden size {}; give head_dim",
                                       heads.count, trunk.hidden));
  }
  heads.dim = keys.head_dim.read(model, trunk.hidden / heads.count);
  keys.fill(model, heads);
  const auto is_set = [&](const Key<bool>& key) {
    return key.read_if_given(model).value_or(false);
  };
  heads.chunked = is_set(keys.chunked_window);
  heads.norm_across_heads = heads.qk_norm && is_set(keys.qk_norm_across_heads);
  heads.qkv_bias = is_set(keys.qkv_bias);
  heads.gated = is_set(keys.attention_gate);
  if (heads.window == 0 && (heads.window_layers || heads.chunked))
    model[heads.chunked ? keys.chunked_window.entry().name : keys.window_layers.entry().name].fail(
        "this needs a sliding_window");
  if (heads.window_layers && heads.full_every > 0)
    model[keys.window_layers].fail("give this or full_attention_every, not both");
  return heads;
}

bool Heads::has_window(int layer) const {
  if (window_layers) return window_layers->contains(layer);
  return full_every == 0 || (layer + 1) % full_every != 0;
}

void claim_for_attention(LayerPattern& pattern, const Heads& heads,
                         const std::function<std::unique_ptr<const Block>(const Heads&)>& make,
                         const std::function<bool(int layer)>& wanted) {
  if (heads.window > 0) {
    pattern.claim(Place::mixer, make(heads),
                  [&](int layer) { return wanted(layer) && heads.has_window(layer); });
  }
  Heads full = heads;
  full.window = 0;
  full.chunked = false;
  pattern.claim(Place::mixer, make(full), wanted);
}

std::int64_t Attention::parameters(const Trunk& trunk) const {
  std::int64_t total = active_weights(trunk);
  if (trunk.linear_bias || heads_.qkv_bias)
    total += std::int64_t{heads_.count + 2 * heads_.kv_count} * heads_.dim;
  if (trunk.linear_bias) total += trunk.hidden;
  if (heads_.qk_norm)
    total += (heads_.norm_across_heads ? heads_.count + heads_.kv_count : 2) *
             trunk.norm_parameters(heads_.dim);
  return total + (heads_.sinks ? heads_.count : 0);
}

std::int64_t Attention::projection_weights(const Trunk& trunk) const {
  return std::int64_t{heads_.count} * v_dim_ * trunk.hidden;
}

double Attention::mixing_products(double length) const {
  const double keys = heads_.chunked ? mean_keys_in_chunks(length, heads_.window)
                                     : mean_visible_keys(length, keys_read());
  return keys * heads_.count * (heads_.dim + v_dim_);
}

double Attention::cache_bytes(const Execution& execution, double length) const {
  if (heads_.borrows_cache) return 0;
  const double tokens =
      heads_.window > 0 && execution.trims_cache ? std::min<double>(heads_.window, length) : length;
  return tokens * cached_values(execution.layout) * execution.cache_value_bytes;
}

int Attention::units_along(Axis axis) const {
  return axis == Axis::tp ? kv_heads_ : 0;
}

void Attention::check(const Division& division) const {
  if (division.axis == Axis::tp) check_tensor_split(division);
  if (division.axis == Axis::cp) check_context_split(division);
}

void Attention::check_tensor_split(const Division& division) const {
  const int tp = division.execution.layout.tp;
  const bool may_share =
      !division.execution.has_backward || division.execution.stack.offers("tp_above_kv_heads");
  const int whole = may_share && tp > kv_heads_ ? heads_.count : kv_heads_;
  require_divides(division.key, tp, std::gcd(division.gpus, whole),
                  fmt::format("both the {} and the {} {}heads", counted(division.gpus, "GPU"),
                              whole, whole < heads_.count ? "key/value " : ""));
  if (kv_heads_ % tp != 0 && tp % kv_heads_ != 0) {
    division.key.fail(
        fmt::format("must divide the {} key/value heads, or be a multiple of them", kv_heads_));
  }
}

void Attention::check_context_split(const Division& division) const {
  const Execution& execution = division.execution;
  if (execution.context_exchange == ContextExchange::alltoall) {
    const int own = std::max(1, kv_heads_ / execution.layout.tp);
    require_divides(division.key, execution.layout.cp, own,
                    fmt::format("the {} of a tensor rank, as an all-to-all exchange needs",
                                counted(own, "key/value head")));
  } else if (stores_scores(execution.stack.attention)) {
    division.key.fail("this needs fused attention; use alltoall");
  } else if (execution.context_exchange == ContextExchange::ring && keys_read() > 0) {
    division.key.fail(
        "a ring cannot serve a sliding window or sparse attention; set context_exchange to "
        "alltoall or all_gather");
  }
}

void Attention::add_steps(LayerBuilder& builder) const {
  builder.enter(GraphScope::attn, WeightRole::mixer);
  builder.input_norm("attention norm", builder.input_bytes());
  add_heads(builder);
  builder.enter(GraphScope::attn, WeightRole::mixer_output);
  builder.add(Linear{"projection", builder.tokens(), own_heads(builder.layout()) * v_dim_,
                     builder.hidden(), Linear::Split::rows});
}

double Attention::own_heads(const Layout& layout) const {
  return static_cast<double>(heads_.count) / layout.tp;
}

double Attention::own_kv_heads(const Layout& layout) const {
  return std::max(1.0, static_cast<double>(kv_heads_) / layout.tp);
}

std::vector<AttentionShape> Attention::prompt_shapes(const LayerBuilder& builder) const {
  const Layout& layout = builder.layout();
  std::vector<AttentionShape> shapes;
  for (const Sequences& group : builder.batch().groups) {
    if (group.decoding) continue;
    shapes.push_back({.batch = static_cast<double>(group.count),
                      .queries = static_cast<double>(group.new_tokens) / layout.cp,
                      .keys = group.length() / layout.cp,
                      .heads = own_heads(layout),
                      .kv_heads = own_kv_heads(layout),
                      .qk_dim = static_cast<double>(heads_.dim),
                      .v_dim = static_cast<double>(v_dim_),
                      .window = static_cast<double>(keys_read()),
                      .chunked = heads_.chunked});
  }
  return shapes;
}

void Attention::attend_to_prompts(LayerBuilder& builder) const {
  if (heads_.sinks) builder.parameters().dense += own_heads(builder.layout());
  // The core's backward needs its output in 16 bits, and the projection's needs it quantized.
  const bool quantized = is_quantized(builder.execution().precision);
  const double copies = quantized ? 1 + builder.input_bytes() / 2 : 1;
  for (const AttentionShape& shape : prompt_shapes(builder)) {
    builder.checkpoint(Recompute::core_attn,
                       [&] { add_attention_core(builder, core_shape(shape)); });
    builder.keep(copies * output_bytes(shape));
  }
}

Steps Attention::attend_to_cache(LayerBuilder& builder, double key_width,
                                 double value_width) const {
  const Execution& execution = builder.execution();
  ensure(execution.layout.cp == 1, "a cache is not divided by context parallelism");
  const double cached = cached_values(execution.layout);
  AttentionShape shape{
      .heads = own_heads(execution.layout),
      // As many 16-bit heads as would take the cache's bytes.
      .kv_heads = cached * execution.cache_value_bytes / (2 * (key_width + value_width)),
      .qk_dim = key_width,
      .v_dim = value_width,
      .window = static_cast<double>(keys_read()),
      .causal = false};
  const double new_values = builder.batch().decoded_tokens() * (shape.heads * key_width + cached);
  Steps steps =
      builder.maker().streaming("rotary and cache write", KernelKind::elementwise, 4 * new_values);
  for (const Sequences& group : builder.batch().groups) {
    if (!group.decoding) continue;
    shape.batch = group.count;
    shape.queries = group.new_tokens;
    // Sequences are at all places in their chunks.
    shape.keys =
        heads_.chunked && group.length() > heads_.window ? heads_.window / 2.0 : group.length();
    steps += builder.maker().attention("attention", shape);
  }
  return steps;
}

}  // namespace weft::models
