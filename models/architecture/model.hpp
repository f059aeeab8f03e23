#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::models {

enum class Activation : std::uint8_t { swiglu, gelu, squared_relu };
inline constexpr std::array<std::string_view, 3> activation_names{"swiglu", "gelu", "squared_relu"};

/// Multi-head latent attention: queries, keys and values pass through low-rank projections.
struct LatentAttention {
  int q_rank = 0;  ///< Zero if queries are projected directly.
  int kv_rank = 0;
  int rope_dim = 0;  ///< The part of a query or key head that is rotary. Keys share it.
  int v_dim = 0;
};

struct Experts {
  int count = 0;
  int top_k = 0;
  int ffn = 0;
  int shared_ffn = 0;    ///< Of all shared experts together.
  int dense_layers = 0;  ///< The first layers have an ordinary MLP.
};

/// The dimensions of a decoder-only transformer.
struct Model {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;  ///< Of queries and keys.
  int vocab = 0;
  Activation mlp = Activation::swiglu;
  bool clamped_activation = false;
  bool tied_embeddings = false;
  int learned_positions = 0;  ///< Rows of the position table.
  bool rotary = true;
  bool linear_bias = false;
  bool norm_bias = false;
  bool qk_norm = false;
  bool attention_sinks = false;
  int sliding_window = 0;
  /// With a sliding window, every n-th layer still sees the whole sequence; none does if 0.
  int full_attention_every = 0;
  int mtp_layers = 0;
  std::optional<LatentAttention> latent;
  std::optional<Experts> experts;

  [[nodiscard]] int v_dim() const { return latent ? latent->v_dim : head_dim; }
  /// Latent attention makes keys and values for every query head.
  [[nodiscard]] int key_value_heads() const { return latent ? heads : kv_heads; }
  /// How many matrices widen the input of an MLP.
  [[nodiscard]] int up_projections() const { return mlp == Activation::swiglu ? 2 : 1; }
  [[nodiscard]] bool has_experts(int layer) const {
    return experts && layer >= experts->dense_layers;
  }
  /// Zero if the layer sees the whole sequence.
  [[nodiscard]] int window(int layer) const {
    const bool full = full_attention_every > 0 && (layer + 1) % full_attention_every == 0;
    return full ? 0 : sliding_window;
  }
};

/// Whether the text of `model` is a path rather than a preset's name.
constexpr bool names_model_file(std::string_view text) {
  return text.ends_with(".json") || text.find('/') != std::string_view::npos;
}

/// Reads a preset's name, the path of a Hugging Face config.json, or a map of dimensions that may
/// start from either. Leaves the field as a map of every dimension.
Model read_model(const Field& field);

/// As model cards count them: without vocabulary padding or multi-token prediction modules.
std::int64_t parameter_count(const Model& model);

/// The mean number of keys that a query sees under a causal mask.
double mean_visible_keys(double sequence, double window);

/// Forward and backward, as Megatron-Core counts them: causal attention, no recomputation.
double training_flops_per_token(const Model& model, int seq_length);

}  // namespace weft::models
