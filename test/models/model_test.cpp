#include "models/architecture/model.hpp"

#include "models/kernels/kernel_costs.hpp"
#include "models/presets/presets.hpp"
#include "test/workload/training/training.hpp"

namespace weft::models {
namespace {

Model model_from(const std::string& text) {
  Value document = test::yaml("model: " + text);
  return read_model(Field(document)["model"]);
}

TEST_CASE("parameter counts equal the published ones") {
  // The sizes of the checkpoints on Hugging Face.
  CHECK(parameter_count(model_from("llama3-8b")) == 8'030'261'248);
  CHECK(parameter_count(model_from("llama3-70b")) == 70'553'706'496);
  CHECK(parameter_count(model_from("llama3-405b")) == 405'853'388'800);
  CHECK(parameter_count(model_from("mixtral-8x7b")) == 46'702'792'704);
  CHECK(parameter_count(model_from("deepseek-v2")) == 235'741'434'880);
  CHECK(parameter_count(model_from("qwen3-30b-a3b")) == 30'532'122'624);
  CHECK(parameter_count(model_from("qwen3-235b-a22b")) == 235'093'634'560);
  CHECK(parameter_count(model_from("gpt-oss-120b")) == 116'829'156'672);
  // These two are published to the nearest billion.
  const auto billions = [](const char* name) {
    return (parameter_count(model_from(name)) + 500'000'000) / 1'000'000'000;
  };
  CHECK(billions("gpt3-175b") == 175);
  CHECK(billions("deepseek-v3") == 671);
}

TEST_CASE("one GPU holds every parameter of every preset") {
  for (const std::string& name : model_presets().names()) {
    INFO(name);
    // A vocabulary that needs no padding, and no module that model cards leave out.
    const std::string text = "{preset: " + name + ", vocab: 1024, mtp_layers: 0}";
    const workload::Workload workload = test::generate(1, {"model=" + text});
    CHECK(test::bytes_held(workload, "weights") ==
          2 * static_cast<double>(parameter_count(model_from(text))));
  }
}

TEST_CASE("FLOPs follow Megatron's formula") {
  // Matrices: 32 x (4096 x 6144 + 4096 x 4096 + 3 x 4096 x 14336) + 4096 x 128256 = 7,504,658,432.
  CHECK(training_flops_per_token(model_from("llama3-8b"), 8192) ==
        6 * 7'504'658'432.0 + 6.0 * 32 * 8192 * 4096);
  // With a window of 2 in 8 positions, the band is 2 x 8 less a corner of 2.
  CHECK(mean_visible_keys(8, 2) == 14.0 / 8);
}

TEST_CASE("a config.json gives the model, and its dimensions can be overridden") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("config.json", R"({
    "architectures": ["GPT2LMHeadModel"], "model_type": "gpt2", "n_embd": 768, "n_head": 12,
    "n_layer": 12, "n_positions": 1024, "n_inner": null, "vocab_size": 50257})");
  CHECK(parameter_count(model_from(path)) == 124'439'808);  // GPT-2's published size
  CHECK(model_from("{file: " + path + ", layers: 2}").layers == 2);
}

TEST_CASE("published configs give the same models as the presets") {
  const auto [file, preset] = GENERATE(table<std::string, std::string>({
      {"meta-llama--Meta-Llama-3.1-8B", "llama3-8b"},
      {"meta-llama--Meta-Llama-3.1-70B", "llama3-70b"},
      {"meta-llama--Meta-Llama-3.1-405B", "llama3-405b"},
      {"mistralai--Mixtral-8x7B-v0.1", "mixtral-8x7b"},
      {"deepseek-ai--DeepSeek-V3", "deepseek-v3"},
      {"Qwen--Qwen3-30B-A3B", "qwen3-30b-a3b"},
      {"Qwen--Qwen3-235B-A22B", "qwen3-235b-a22b"},
      {"openai--gpt-oss-120b", "gpt-oss-120b"},
  }));
  const auto path = test::shared_file("data/training/hf_configs/" + file + ".json");
  if (!path) return;
  CHECK(parameter_count(model_from(*path)) == parameter_count(model_from(preset)));
  CHECK(training_flops_per_token(model_from(*path), 4096) ==
        training_flops_per_token(model_from(preset), 4096));
}

TEST_CASE("a bad model is refused by name") {
  const test::TemporaryFolder folder;
  const std::string mamba = folder.write(
      "config.json", R"({"architectures": ["MambaForCausalLM"], "model_type": "mamba"})");
  CHECK_THROWS_WITH(model_from(mamba), says("unknown architecture 'MambaForCausalLM'"));
  CHECK_THROWS_WITH(model_from("llama3-7b"),
                    says("test.yaml:1: model: unknown preset 'llama3-7b'"));
  CHECK_THROWS_WITH(model_from("{preset: llama3-8b, layer: 2}"), says("did you mean 'layers'"));
  CHECK_THROWS_WITH(model_from("{preset: llama3-8b, top_k: 2}"), says("without experts"));
  CHECK_THROWS_WITH(model_from("{preset: llama3-8b, kv_heads: 5}"), says("32 query heads"));
}

}  // namespace
}  // namespace weft::models
