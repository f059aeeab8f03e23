#include "core/key_types.hpp"
#include "models/architecture/hugging_face.hpp"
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
  Key<int> vocab = add("vocab", type::integer(1, 1 << 24),
                       "Words in the vocabulary, before padding", &Trunk::vocab);
  Key<bool> tied_embeddings =
      add("tied_embeddings", type::flag().or_else(false),
          "Whether the output layer shares the embedding's weights", &Trunk::tied_embeddings);
  Key<int> mtp_layers = add("mtp_layers", type::integer(0, 16).or_else(0),
                            "Multi-token prediction modules", &Trunk::mtp_layers);
  Key<int> learned_positions = add("learned_positions", type::integer(0, 1 << 24).or_else(0),
                                   "Positions with a learned embedding", &Trunk::learned_positions);
  Key<bool> rotary =
      add("rotary", type::flag(), "Whether positions are rotary; by default if none are learned");
  Key<bool> linear_bias =
      add("linear_bias", type::flag().or_else(false), "Whether linear layers have a bias");
  Key<bool> norm_bias = add("norm_bias", type::flag().or_else(false), "Whether norms have a bias");

  ModelKeys() {
    for (const BlockKind& kind : block_kinds()) {
      for (const KeyEntry& key : kind.keys.entries())
        add(key.name, Type<Field>{key.traits}, key.help);
    }
  }
};

/// Turns the field into a map that holds the dimensions of the preset or file that it names.
void expand(const Field& field, const ModelKeys& keys) {
  Value& model = field.value();
  if (field.is_scalar()) {
    const std::string text = field.text();
    const bool is_path = names_model_file(text);
    if (!is_path) static_cast<void>(model_presets().named_by(field));
    model.assign(Value::map());
    model.set(is_path ? keys.file.entry().name : keys.preset.entry().name, text)
        .locate(model.location());
  }
  if (field[keys.preset].present() && field[keys.file].present()) {
    field.fail("give a preset or a file, not both");
  }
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

  LayerPattern pattern(trunk.layers + trunk.mtp_layers);
  for (const BlockKind& kind : block_kinds()) kind.read(field, trunk, pattern);
  return {std::move(trunk), std::move(pattern)};
}

Type<Model> model_type() {
  return {{form::any_of({type::preset(model_presets()).traits.form, form::pattern(R"(/|\.json$)"),
                         form::named("model", form::section<ModelKeys>())})},
          read_model};
}

}  // namespace weft::models
