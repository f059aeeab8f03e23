#include "models/architecture/hugging_face.hpp"

#include <algorithm>
#include <array>

#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::models {
namespace {

/// Copies from a config to a model, keeping the line that each figure came from.
class Translation {
 public:
  explicit Translation(Value& config) : config_(config) {}

  Field operator[](std::string_view key) const { return config_[key]; }
  /// Configs write null for what they leave unset.
  [[nodiscard]] bool has(std::string_view key) const {
    return config_[key].present() && config_[key].value().kind() != Value::Kind::null;
  }
  [[nodiscard]] int number(std::string_view key) const { return config_[key].integer(0, 1 << 24); }
  [[nodiscard]] bool flag(std::string_view key) const { return has(key) && config_[key].boolean(); }

  void set(std::string_view key, Value value) {
    model_.set(key, std::move(value)).locate(config_.value().location());
  }
  void copy(std::string_view key, std::string_view from) {
    model_.set(key, number(from)).locate(config_[from].value().location());
  }
  void copy_if_set(std::string_view key, std::string_view from) {
    if (has(from)) copy(key, from);
  }
  [[nodiscard]] const Value& model() const { return model_; }

 private:
  Field config_;
  Value model_ = Value::map();
};

void decoder(Translation& config) {
  config.copy("layers", "num_hidden_layers");
  config.copy("hidden", "hidden_size");
  config.copy("heads", "num_attention_heads");
  config.copy("vocab", "vocab_size");
  config.copy_if_set("kv_heads", "num_key_value_heads");
  config.copy_if_set("head_dim", "head_dim");
  config.set("tied_embeddings", config.flag("tie_word_embeddings"));
  if (!config.has("use_sliding_window") || config.flag("use_sliding_window")) {
    config.copy_if_set("sliding_window", "sliding_window");
  }
}

void llama(Translation& config) {
  decoder(config);
  config.copy("ffn", "intermediate_size");
  config.set("linear_bias", config.flag("mlp_bias"));
}

void qwen3(Translation& config) {
  llama(config);
  config.set("qk_norm", true);
}

void mixtral(Translation& config) {
  decoder(config);
  config.copy("experts", "num_local_experts");
  config.copy("top_k", "num_experts_per_tok");
  config.copy("expert_ffn", "intermediate_size");
}

void require_experts_in_every_layer(const Translation& config, std::string_view key) {
  if (config.has(key) && config.number(key) != 1) {
    config[key].fail("only 1 is modelled: dense layers must come first");
  }
}

void qwen3_moe(Translation& config) {
  qwen3(config);
  config.copy("experts", "num_experts");
  config.copy("top_k", "num_experts_per_tok");
  config.copy("expert_ffn", "moe_intermediate_size");
  require_experts_in_every_layer(config, "decoder_sparse_step");
  if (!config.has("mlp_only_layers")) return;
  int dense = 0;
  for (const Field& layer : config["mlp_only_layers"].items()) {
    if (layer.integer(0) != dense++) layer.fail("dense layers must come first: 0, 1, 2 and so on");
  }
  config.set("dense_layers", dense);
}

void deepseek(Translation& config) {
  llama(config);
  config.copy("experts", "n_routed_experts");
  config.copy("top_k", "num_experts_per_tok");
  config.copy("expert_ffn", "moe_intermediate_size");
  config.copy_if_set("dense_layers", "first_k_dense_replace");
  require_experts_in_every_layer(config, "moe_layer_freq");
  const std::int64_t shared =
      config.has("n_shared_experts") ? config.number("n_shared_experts") : 0;
  config.set("shared_expert_ffn", shared * config.number("moe_intermediate_size"));
  config.set("head_dim", config.number("qk_nope_head_dim") + config.number("qk_rope_head_dim"));
  config.copy_if_set("q_lora", "q_lora_rank");
  config.copy("kv_lora", "kv_lora_rank");
  config.copy("qk_rope_dim", "qk_rope_head_dim");
  config.copy("v_head_dim", "v_head_dim");
  config.copy_if_set("mtp_layers", "num_nextn_predict_layers");
}

void gpt_oss(Translation& config) {
  mixtral(config);
  config.set("linear_bias", true);
  config.set("attention_sinks", true);
  config.set("clamped_activation", true);
  int period = 2;
  if (config.has("layer_types")) {
    const std::vector<Field> types = config["layer_types"].items();
    const auto is_full = [](const Field& type) { return type.text() == "full_attention"; };
    const auto first = std::ranges::find_if(types, is_full);
    period = first == types.end() ? 0 : static_cast<int>(first - types.begin()) + 1;
    for (int layer = 0; period > 0 && layer < std::ssize(types); ++layer) {
      if (is_full(types[layer]) != ((layer + 1) % period == 0)) {
        types[layer].fail("full attention must come at regular intervals");
      }
    }
  }
  config.set("full_attention_every", period);
}

void gpt2(Translation& config) {
  config.copy("layers", "n_layer");
  config.copy("hidden", "n_embd");
  config.copy("heads", "n_head");
  config.copy("vocab", "vocab_size");
  config.copy("learned_positions", "n_positions");
  config.set("ffn", config.has("n_inner") ? config.number("n_inner") : 4 * config.number("n_embd"));
  config.set("mlp", "gelu");
  config.set("tied_embeddings",
             !config.has("tie_word_embeddings") || config.flag("tie_word_embeddings"));
  config.set("linear_bias", true);
  config.set("norm_bias", true);
}

struct Architecture {
  std::string_view class_name;
  std::string_view model_type;
  void (*translate)(Translation&);
};

constexpr std::array<Architecture, 9> architectures{{
    {"LlamaForCausalLM", "llama", llama},
    {"MistralForCausalLM", "mistral", llama},
    {"MixtralForCausalLM", "mixtral", mixtral},
    {"Qwen3ForCausalLM", "qwen3", qwen3},
    {"Qwen3MoeForCausalLM", "qwen3_moe", qwen3_moe},
    {"DeepseekV2ForCausalLM", "deepseek_v2", deepseek},
    {"DeepseekV3ForCausalLM", "deepseek_v3", deepseek},
    {"GptOssForCausalLM", "gpt_oss", gpt_oss},
    {"GPT2LMHeadModel", "gpt2", gpt2},
}};

const Architecture& find_architecture(const Field& name, std::string_view Architecture::* key) {
  std::vector<std::string> known;
  for (const Architecture& architecture : architectures) {
    if (architecture.*key == name.text()) return architecture;
    known.emplace_back(architecture.*key);
  }
  name.fail(unknown_name("architecture", name.text(), known));
}

const Architecture& architecture_of(const Translation& config) {
  const Architecture* found = nullptr;
  if (config.has("architectures")) {
    for (const Field& name : config["architectures"].one_or_more()) {
      found = &find_architecture(name, &Architecture::class_name);
    }
  }
  if (found != nullptr && !config.has("model_type")) return *found;
  return find_architecture(config["model_type"], &Architecture::model_type);
}

}  // namespace

Value read_hugging_face_config(const std::string& path) {
  Value document = read_yaml_file(path);
  Translation config(document);
  const Architecture& architecture = architecture_of(config);
  config.set("name", architecture.model_type);
  architecture.translate(config);
  return config.model();
}

}  // namespace weft::models
