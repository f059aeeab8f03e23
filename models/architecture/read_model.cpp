#include <fmt/core.h>

#include "core/key_types.hpp"
#include "core/text.hpp"
#include "models/architecture/hugging_face/config.hpp"
#include "models/architecture/model.hpp"
#include "models/blocks/block.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

/// Those of the trunk, and then those of every kind of block.
struct ModelKeys : KeysOf<Trunk> {
  Key<const Preset*> preset =
      add("preset", type::preset(model_presets()), "The model that the other keys override");
  Key<std::string> file =
      add("file", type::path(), "A Hugging Face config.json that the other keys override");
  Key<std::string> name = add("name", type::text(), "For the summary");
  Key<int> layers =
      add("layers", type::integer(1, max_layers), "Transformer layers", &Trunk::layers);
  Key<int> hidden =
      add("hidden", type::integer(1, max_width), "The width of a token", &Trunk::hidden);
  Key<int> vocab =
      add("vocab", type::integer(1, 1 << 24),
          "Words in the vocabulary, before it is padded to a multiple of 128 x tp", &Trunk::vocab);
  Key<bool> tied_embeddings =
      add("tied_embeddings", type::flag().or_else(false),
          "Whether the output layer shares the embedding's weights", &Trunk::tied_embeddings);
  Key<int> mtp_layers = add("mtp_layers", type::integer(0, max_prediction_layers).or_else(0),
                            "Multi-token prediction modules", &Trunk::mtp_layers);
  Key<int> learned_positions = add("learned_positions", type::integer(0, 1 << 24).or_else(0),
                                   "Positions with a learned embedding", &Trunk::learned_positions);
  Key<bool> rotary =
      add("rotary", type::flag(), "Whether positions are rotary; by default if none are learned");
  Key<bool> linear_bias =
      add("linear_bias", type::flag().or_else(false), "Whether linear layers have a bias");
  Key<bool> norm_bias = add("norm_bias", type::flag().or_else(false), "Whether norms have a bias");
  Key<bool> post_norms =
      add("post_norms", type::flag(), "Whether each block's output is normalised too");
  Key<int> residual_streams = add("residual_streams", type::integer(1, 64),
                                  "Vectors in the hidden state, with hyper-connections. Pipelines "
                                  "send them all; by default one");
  Key<std::vector<QuantizationRule>> quantization =
      add("quantization", quantization_type(),
          "How its checkpoint stores its matrices. The first match wins");
  Key<bool> fp8_cache =
      add("fp8_cache", type::flag(), "Whether its checkpoint has scales for an FP8 cache");
  Key<std::vector<std::string>> left_out =
      add("left_out", type::list_of(type::text()),
          "What its checkpoint has beside this, for a warning");

  ModelKeys() {
    for (const BlockKind& kind : block_kinds()) {
      for (const KeyEntry& key : kind.keys.entries())
        add(key.name, Type<Field>{key.traits}, key.help);
    }
  }
};

/// A name that is near is likely another model, so one is suggested only if it has the same
/// figures.
void check_preset(const Field& name) {
  if (model_presets().find(name.text()) != nullptr) return;
  const auto digits_of = [](std::string text) {
    std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
    return text;
  };
  std::string hint;
  for (const std::string& each : model_presets().names()) {
    if (digits_of(each) == digits_of(name.text()) &&
        edit_distance(each, lowercase(name.text())) <= 2)
      hint = "; did you mean '" + each + "'?";
  }
  name.fail(fmt::format("unknown preset '{}'{} Valid: {}, or the path of a config.json",
                        name.text(), hint.empty() ? "." : hint, join(model_presets().names())));
}

/// Turns the field into a map that holds the dimensions of the preset or file that it names.
void expand(const Field& field, const ModelKeys& keys) {
  Value& model = field.value();
  if (field.is_scalar()) {
    const std::string text = field.text();
    const bool is_path = names_model_file(text);
    if (!is_path) check_preset(field);
    model.assign(Value::map());
    model.set(is_path ? keys.file.entry().name : keys.preset.entry().name, text)
        .locate(model.location());
  }
  if (field[keys.preset].present() && field[keys.file].present()) {
    field.fail("give a preset or a file, not both");
  }
  if (field[keys.preset].present()) check_preset(field[keys.preset]);
  if (const auto preset = keys.preset.read_if_given(field)) {
    model.fill_from(*(*preset)->parse().find("model"));
    static_cast<void>(field[keys.name].or_else((*preset)->name));
  } else if (const auto path = keys.file.read_if_given(field)) {
    model.fill_from(read_hugging_face_config(*path));
    model.erase(keys.file);
  }
}

}  // namespace

Model read_model(const Field& field) {
  const auto& keys = keys_of<ModelKeys>();
  expand(field, keys);
  keys.check(field);
  Trunk trunk{.name = keys.name.read(field, "transformer")};
  keys.fill(field, trunk);
  trunk.rotary = keys.rotary.read(field, trunk.learned_positions == 0);
  trunk.linear_bias = keys.linear_bias.read(field);
  trunk.norm_bias = keys.norm_bias.read(field);
  trunk.post_norms = keys.post_norms.read_if_given(field).value_or(false);
  trunk.residual_streams = keys.residual_streams.read_if_given(field).value_or(1);
  trunk.fp8_cache = keys.fp8_cache.read_if_given(field).value_or(false);
  trunk.left_out = keys.left_out.read_if_given(field).value_or(trunk.left_out);

  LayerPattern pattern(trunk.layers + trunk.mtp_layers);
  for (const BlockKind& kind : block_kinds()) kind.read(field, trunk, pattern);
  return {std::move(trunk), std::move(pattern),
          keys.quantization.read_if_given(field).value_or(std::vector<QuantizationRule>())};
}

Type<Model> model_type() {
  return {{form::any_of({type::preset(model_presets()).traits.form, form::pattern(R"(/|\.json$)"),
                         form::named("model", form::section<ModelKeys>())})},
          read_model};
}

}  // namespace weft::models
