#include <fmt/core.h>

#include "core/field.hpp"
#include "models/architecture/hugging_face.hpp"
#include "models/architecture/model.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

constexpr int max_layers = 4096;
constexpr int max_heads = 4096;
constexpr int max_width = 1 << 18;

/// Turns the field into a map that holds the dimensions of the preset or file that it names.
void expand(const Field& field) {
  Value& model = field.value();
  if (field.is_scalar()) {
    const std::string text = field.text();
    const bool is_path = names_model_file(text);
    if (!is_path) static_cast<void>(model_presets().named_by(field));
    model.assign(Value::map());
    model.set(is_path ? "file" : "preset", text).locate(model.location());
  }
  if (field["preset"].present() && field["file"].present()) {
    field.fail("give a preset or a file, not both");
  }
  if (field["preset"].present()) {
    const Preset& preset = model_presets().named_by(field["preset"]);
    model.fill_from(*preset.parse().find("model"));
    static_cast<void>(field["name"].or_else(preset.name));
  } else if (field["file"].present()) {
    model.fill_from(read_hugging_face_config(field["file"].path()));
    model.erase("file");
  }
}

/// Refuses keys that mean nothing without the feature that `needed` turns on.
void refuse_without(const Field& field, std::string_view needed, Field::Names keys) {
  for (const std::string_view key : keys) {
    if (field[key].present()) field[key].fail(fmt::format("this has no effect without {}", needed));
  }
}

void read_attention(const Field& field, Model& model) {
  model.heads = field["heads"].integer(1, max_heads);
  model.kv_heads = field["kv_heads"].or_else(model.heads).integer(1, model.heads);
  if (model.heads % model.kv_heads != 0) {
    field["kv_heads"].fail(
        fmt::format("{} does not divide the {} query heads", model.kv_heads, model.heads));
  }
  if (!field["head_dim"].present() && model.hidden % model.heads != 0) {
    field["heads"].fail(fmt::format("{} does not divide the hidden size {}; give head_dim",
                                    model.heads, model.hidden));
  }
  model.head_dim = field["head_dim"].or_else(model.hidden / model.heads).integer(1, 1 << 14);
  model.qk_norm = field["qk_norm"].or_else(false).boolean();
  model.attention_sinks = field["attention_sinks"].or_else(false).boolean();
  model.sliding_window = field["sliding_window"].or_else(0).integer(0);
  model.full_attention_every = field["full_attention_every"].or_else(0).integer(0);
  if (!field["kv_lora"].present()) {
    refuse_without(field, "kv_lora", {"q_lora", "qk_rope_dim", "v_head_dim"});
    return;
  }
  model.latent = {.q_rank = field["q_lora"].or_else(0).integer(0, max_width),
                  .kv_rank = field["kv_lora"].integer(1, max_width),
                  .rope_dim = field["qk_rope_dim"].integer(0, model.head_dim),
                  .v_dim = field["v_head_dim"].integer(1, 1 << 14)};
}

void read_mlp(const Field& field, Model& model) {
  model.mlp = field["mlp"].or_else("swiglu").choice<Activation>(activation_names);
  model.clamped_activation = field["clamped_activation"].or_else(false).boolean();
  if (field["experts"].present()) {
    const int count = field["experts"].integer(1, 1 << 12);
    model.experts = {.count = count,
                     .top_k = field["top_k"].integer(1, count),
                     .ffn = field["expert_ffn"].integer(1, max_width),
                     .shared_ffn = field["shared_expert_ffn"].or_else(0).integer(0, max_width),
                     .dense_layers = field["dense_layers"].or_else(0).integer(0, max_layers)};
  } else {
    refuse_without(field, "experts", {"top_k", "expert_ffn", "shared_expert_ffn", "dense_layers"});
  }
  if (!model.has_experts(0) || field["ffn"].present()) {
    model.ffn = field["ffn"].integer(1, max_width);
  }
}

}  // namespace

Model read_model(const Field& field) {
  expand(field);
  // clang-format off
  field.allow_keys({
      "preset", "file", "name", "layers", "hidden", "vocab", "tied_embeddings", "mtp_layers",
      "learned_positions", "rotary", "linear_bias", "norm_bias",
      "heads", "kv_heads", "head_dim", "qk_norm", "attention_sinks", "sliding_window",
      "full_attention_every", "q_lora", "kv_lora", "qk_rope_dim", "v_head_dim",
      "mlp", "clamped_activation", "ffn", "experts", "top_k", "expert_ffn",
      "shared_expert_ffn", "dense_layers"});
  // clang-format on
  Model model;
  model.name = field["name"].or_else("transformer").text();
  model.layers = field["layers"].integer(1, max_layers);
  model.hidden = field["hidden"].integer(1, max_width);
  model.vocab = field["vocab"].integer(1, 1 << 24);
  model.tied_embeddings = field["tied_embeddings"].or_else(false).boolean();
  model.mtp_layers = field["mtp_layers"].or_else(0).integer(0, 16);
  model.learned_positions = field["learned_positions"].or_else(0).integer(0, 1 << 24);
  model.rotary = field["rotary"].or_else(model.learned_positions == 0).boolean();
  model.linear_bias = field["linear_bias"].or_else(false).boolean();
  model.norm_bias = field["norm_bias"].or_else(false).boolean();
  read_attention(field, model);
  read_mlp(field, model);
  return model;
}

}  // namespace weft::models
