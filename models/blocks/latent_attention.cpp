// Multi-head latent attention: queries, keys and values pass through low-rank projections
// (DeepSeek-AI, 2024).

#include "core/key_types.hpp"
#include "models/blocks/attention.hpp"
#include "models/blocks/attention_core.hpp"
#include "models/blocks/indexer.hpp"

namespace weft::models {
namespace {

struct Latent {
  int q_rank = 0;  ///< Zero if queries are projected directly.
  int kv_rank = 0;
  int rope_dim = 0;  ///< The part of a query or key head that is rotary. Keys share it.
  int v_dim = 0;
  int top_k = 0;  ///< Zero unless attention is sparse.
  std::optional<Indexer> indexer;
};

struct LatentKeys : KeysOf<Latent> {
  Key<int> q_lora = add("q_lora", type::integer(0, max_width).or_else(0),
                        "Latent attention: the rank of queries; 0 for full", &Latent::q_rank);
  Key<int> kv_lora = add("kv_lora", type::integer(1, max_width),
                         "Latent attention (MLA): the rank of keys and values", &Latent::kv_rank);
  Key<int> qk_rope_dim =
      add("qk_rope_dim", type::integer(0), "Latent attention: the rotary part of a head");
  Key<int> v_head_dim = add("v_head_dim", type::integer(1, 1 << 14),
                            "Latent attention: the width of a value head", &Latent::v_dim);
  Key<Field> indexer =
      add("indexer", indexer_type(),
          "Sparse attention: what chooses the keys of latent or compressed attention");
};

class LatentAttention : public Attention {
 public:
  /// It makes keys and values for every query head.
  LatentAttention(const Heads& given, Latent latent)
      : Attention(given, given.count, latent.v_dim), latent_(std::move(latent)) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    return Attention::parameters(trunk) + trunk.norm_parameters(latent_.q_rank + latent_.kv_rank) +
           (latent_.indexer ? 2 * latent_.indexer->dim : 0);
  }

  [[nodiscard]] double mixing_products(double length) const override {
    return Attention::mixing_products(length) +
           (latent_.indexer ? length / 2 * latent_.indexer->products_per_key() : 0);
  }

  [[nodiscard]] double cache_bytes(const Execution& execution, double length) const override {
    return Attention::cache_bytes(execution, length) +
           (latent_.indexer ? length * latent_.indexer->key_bytes() : 0);
  }

  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    const std::int64_t hidden = trunk.hidden;
    const std::int64_t q_width = std::int64_t{heads().count} * heads().dim;
    const std::int64_t kv_width = std::int64_t{heads().count} * (unrotated_dim() + v_dim());
    const std::int64_t queries =
        latent_.q_rank > 0 ? latent_.q_rank * (hidden + q_width) : hidden * q_width;
    const std::optional<Indexer>& indexer = latent_.indexer;
    const std::int64_t choosing =
        indexer ? indexer->query_weights(trunk, query_inputs(trunk)) + hidden * indexer->dim : 0;
    return choosing + queries + hidden * (latent_.kv_rank + latent_.rope_dim) +
           latent_.kv_rank * kv_width + projection_weights(trunk);
  }

  [[nodiscard]] bool has_part(Recompute part) const override {
    return part == Recompute::mla_up_proj;
  }

 private:
  [[nodiscard]] int unrotated_dim() const { return heads().dim - latent_.rope_dim; }

  [[nodiscard]] int query_inputs(const Trunk& trunk) const {
    return latent_.q_rank > 0 ? latent_.q_rank : trunk.hidden;
  }
  [[nodiscard]] int keys_read() const override {
    return latent_.top_k > 0 ? latent_.top_k : heads().window;
  }

  /// Queries that choose their own keys can share no expansion of them, so they read the latents.
  [[nodiscard]] AttentionShape core_shape(const AttentionShape& prompts) const override {
    if (latent_.top_k == 0 || prompts.keys <= latent_.top_k) return prompts;
    AttentionShape absorbed = prompts;
    absorbed.kv_heads = 1;
    absorbed.qk_dim = latent_.kv_rank + latent_.rope_dim;
    absorbed.v_dim = latent_.kv_rank;
    return absorbed;
  }

  void add_indexer(LayerBuilder& builder) const {
    if (!latent_.indexer) return;
    const double dim = latent_.indexer->dim;
    builder.add(Linear{"index keys", builder.own_tokens(), builder.hidden(), dim});
    builder.norm("index norm", builder.own_tokens(), dim, 2);
    latent_.indexer->add_steps(builder, query_inputs(builder.trunk()), 1);
  }

  /// Every rank keeps the whole of a latent, which serves as both key and value.
  [[nodiscard]] double cached_values(const Layout& /*layout*/) const override {
    return latent_.kv_rank + latent_.rope_dim;
  }

  void add_heads(LayerBuilder& builder) const override {
    const double decoded = builder.batch().decoded_tokens();
    if (decoded == builder.batch().tokens()) {
      add_fused_down_projection(builder);
      add_indexer(builder);
      add_queries(builder, true);
      // The weights of "kv up", which only prompts run as a linear layer.
      builder.hold_matrix(own_heads(builder.layout()) * (unrotated_dim() + v_dim()) *
                          latent_.kv_rank);
    } else {
      add_down_projections(builder);
      add_indexer(builder);
      builder.checkpoint(Recompute::mla_up_proj, [&] {
        add_queries(builder, false);
        expand_prompts(builder);
      });
      attend_to_prompts(builder);
    }
    if (decoded > 0) add_absorbed_attention(builder, decoded);
  }

  void add_down_projections(LayerBuilder& builder) const {
    const double own = builder.own_tokens();
    const auto project = [&](const std::string& name, double rank, double rotary) {
      builder.add(
          Linear{name + " down", own, builder.hidden(), rank + rotary, Linear::Split::none, true});
      builder.norm(name + " norm", own, rank, builder.input_bytes());
    };
    if (latent_.q_rank > 0) project("q", latent_.q_rank, 0);
    project("kv", latent_.kv_rank, latent_.rope_dim);
  }

  void add_fused_down_projection(LayerBuilder& builder) const {
    const double own = builder.own_tokens();
    const double ranks = latent_.q_rank + latent_.kv_rank;
    builder.add(Linear{"q and kv down", own, builder.hidden(), ranks + latent_.rope_dim});
    builder.norm("latent norms", own, ranks, builder.input_bytes());
  }

  void add_queries(LayerBuilder& builder, bool keeps_output) const {
    const double inputs = query_inputs(builder.trunk());
    builder.add(Linear{"q up", builder.tokens(), inputs, own_heads(builder.layout()) * heads().dim,
                       Linear::Split::columns, keeps_output});
  }

  /// Makes keys and values of the prompts' latents, the cached ones too.
  void expand_prompts(LayerBuilder& builder) const {
    double queries = 0;
    double keys = 0;
    double expanded = 0;
    double whole = 0;
    for (const AttentionShape& shape : prompt_shapes(builder)) {
      queries += shape.batch * shape.queries;
      keys += shape.batch * shape.keys;
      expanded += key_value_bytes(shape);
      whole += query_bytes(shape) + key_value_bytes(shape);
    }
    const double own = own_heads(builder.layout());
    builder.add(Linear{"kv up", keys, static_cast<double>(latent_.kv_rank),
                       own * (unrotated_dim() + v_dim()), Linear::Split::columns});
    if (builder.execution().stack.fused_latent_rotary) {
      const double bytes = 2 * expanded;  // queries are rotated in place
      builder.add(Pointwise{"rotary", bytes, bytes, whole, KernelKind::elementwise, 2});
      return;
    }
    // Rotating by parts takes six passes over the rotary slice, and then the heads are rebuilt.
    const double rotary = 6 * 4 * queries * own * latent_.rope_dim;
    builder.add(Pointwise{"rotary", rotary, rotary, 0, KernelKind::elementwise, 12});
    builder.add(Pointwise{"join heads", 2 * whole, 2 * whole, whole, KernelKind::elementwise, 3});
  }

  /// The up-projection of keys moves to the queries, and that of values to the output, so that
  /// nothing in the cache is expanded.
  void add_absorbed_attention(LayerBuilder& builder, double tokens) const {
    const double rank = latent_.kv_rank;
    const auto absorb = [&](const char* name, double outputs, double inputs) {
      return builder.maker().gemm(
          name, {.m = tokens, .n = outputs, .k = inputs, .count = own_heads(builder.layout())});
    };
    builder.add(Module{.forward = absorb("absorb keys", rank, unrotated_dim()) +
                                  attend_to_cache(builder, cached_values(builder.layout()), rank) +
                                  absorb("absorb values", v_dim(), rank)});
  }

  Latent latent_;
};

void read_latent_attention(const Field& model, const Trunk& trunk, LayerPattern& pattern) {
  const auto& keys = keys_of<LatentKeys>();
  if (!model[keys.kv_lora].present()) {
    refuse_without(model, keys.kv_lora, {keys.q_lora, keys.qk_rope_dim, keys.v_head_dim});
    if (!model["compression"].present()) refuse_without(model, keys.kv_lora, {keys.indexer});
    return;
  }
  const Heads heads = read_heads(model, trunk);
  Latent latent{.rope_dim = model[keys.qk_rope_dim].integer(0, heads.dim)};
  keys.fill(model, latent);
  for (const char* key :
       {"attention_gate", "full_attention", "shared_cache_layers", "compression"}) {
    if (model[key].present()) model[key].fail("latent attention cannot have this");
  }
  const auto make = [&](const Heads& each) {
    return std::make_unique<LatentAttention>(each, latent);
  };
  const std::optional<Indexer> indexer = read_indexer(model);
  if (indexer) latent.top_k = indexer->top_k;
  if (indexer && indexer->reusing_layers)
    claim_for_attention(pattern, heads, make,
                        [&](int layer) { return indexer->reusing_layers->contains(layer); });
  latent.indexer = indexer;
  claim_for_attention(pattern, heads, make, every_layer);
}

}  // namespace

BlockKind latent_attention_kind() {
  return {keys_of<LatentKeys>(), read_latent_attention};
}

}  // namespace weft::models
