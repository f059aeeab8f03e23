// The settings of today's largest runs, and those runs themselves.

#include "core/yaml.hpp"
#include "test/support/command_line.hpp"
#include "test/workload/training/training.hpp"

namespace weft::workload {
namespace {

using collectives::Operation;

struct Run {
  explicit Run(const std::string& scenario, const std::vector<std::string>& settings = {}) {
    std::vector<std::string> words{"run", scenario, "--json"};
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    outcome = test::weft(words);
    if (outcome.status == 0) result = outcome.json();
  }

  double operator[](const char* name) {
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Field(result)[name].number(0, 1e18);
  }
  double gibibytes() { return (*this)["peak_memory_bytes"] / (1 << 30); }
  bool fits() { return Field(result)["fits_in_memory"].boolean(); }

  test::Outcome outcome;
  Value result;
};

double peak_of(const std::string& use, int gpus, test::Settings settings) {
  Value document = test::small_training(gpus, settings);
  const test::TemporaryFolder folder;
  Run run(folder.write("run.yaml", to_yaml(document)));
  INFO(run.outcome.err);
  REQUIRE(run.outcome.status == 0);
  return Field(run.result)["stages"].items().front()["memory_bytes"][use].number(0, 1e18);
}

TEST_CASE("narrow state saves the bytes that it should") {
  // The master weights, and two moments.
  CHECK(peak_of("optimizer", 1, {"optimizer_dtype=bf16"}) / peak_of("optimizer", 1, {}) ==
        Approx(8.0 / 12));
  const double parameters = (8 * 15.0 + 16) * (1 << 20);
  CHECK(
      peak_of("weights", 1, {"cluster.preset=h100", "precision=fp8_cs", "fp8_param_gather=false"}) -
          peak_of("weights", 1, {"cluster.preset=h100", "precision=fp8_cs"}) ==
      Approx(2 * parameters).epsilon(1e-3));
  CHECK(peak_of("activations", 1, {}) - peak_of("activations", 1, {"fp8_activation_inputs=true"}) ==
        8 * 2048 * 2 * 4096);
}

TEST_CASE("DualPipe holds the model twice, and DualPipeV once") {
  const auto weights = [](int gpus, test::Settings settings) {
    Value document = test::small_training(gpus, settings);
    const test::TemporaryFolder folder;
    Run run(folder.write("run.yaml", to_yaml(document)));
    double sum = 0;
    for (const Field& stage : Field(run.result)["stages"].items())
      sum += stage["memory_bytes"]["weights"].number(0, 1e18);
    return sum;
  };
  const double once = weights(4, {"parallel.pp=4"});
  CHECK(weights(4, {"parallel.pp=4", "schedule=dualpipe"}) == 2 * once);
  CHECK(weights(4, {"parallel={pp: 4, vp: 2}", "schedule=dualpipe_v"}) == once);
  CHECK_THROWS_WITH(test::generate(4, {"parallel.pp=4", "schedule=dualpipe", "global_batch=6"}),
                    says("needs 2 x pp micro-batches"));
}

TEST_CASE("all-gather context parallelism moves the keys and values of the whole sequence") {
  const Workload step = test::generate(4, {"parallel.cp=4", "context_exchange=all_gather"});
  const double each_pass = 16 * 8 * (2048 * 2 * 8 * 64 * 2.0);
  CHECK(test::collective_bytes(step, "cp", Operation::all_gather) == 2 * each_pass);
  CHECK(test::collective_bytes(step, "cp", Operation::reduce_scatter) == each_pass);
}

TEST_CASE("node-limited routing and FP8 dispatch lessen what crosses the network") {
  const auto crossing = [](const std::string& routing) {
    const Workload step =
        test::generate(32, {"cluster.preset=h100", "global_batch=32", "parallel.ep=32",
                            test::with_experts, "model.layers=1", "model.experts=64",
                            "model.top_k=8", "moe={dispatcher: deepep, " + routing + "}"});
    return test::collective_bytes(step, "ep_rail", Operation::alltoall);
  };
  // A token that visits one node is sent once, in each of four exchanges.
  const double once = 4 * 2048 * 1024 * 2;
  CHECK(crossing("nodes_per_token: 1") == Approx(once).epsilon(0.01));
  CHECK(crossing("nodes_per_token: 2") == Approx(2 * once).epsilon(0.01));
  CHECK(crossing("nodes_per_token: 1, dispatch_dtype: fp8") == Approx(0.75 * once).epsilon(0.02));
}

TEST_CASE("a stack's name does not surprise") {
  const auto resolved = [](const std::string& stack) {
    Value document = test::small_training(2, {"stack=" + stack});
    test::generate_in_place(document);
    const Field workload = Field(document)["workload"];
    return workload["data_parallel"].text() + " " + workload["stack"]["attention"].text();
  };
  CHECK(resolved("pytorch-fsdp") == "fsdp flash2");
  CHECK(resolved("megatron-lm") == "zero1 fused");
  CHECK(resolved("megatron-2021") == "zero1 unfused");
}

TEST_CASE("zero bubble is quicker than 1F1B, in about its memory") {
  Run plain("examples/llama3-70b.yaml");
  Run zero("examples/llama3-70b.yaml", {"workload.schedule=zero_bubble"});
  CHECK(zero["step_time_s"] < plain["step_time_s"]);
  CHECK(zero.gibibytes() == Approx(plain.gibibytes()).epsilon(0.05));
}

TEST_CASE("a recipe with two optimizer instances holds both") {
  const Value result =
      test::weft({"run", "--recipe", "llama3-405b-gb200-fp8_cs-v1", "--json"}).json();
  CHECK(std::stod(result.find("peak_memory_bytes")->text()) / (1 << 30) ==
        Approx(165).epsilon(0.05));
}

TEST_CASE("the published runs of DeepSeek-V3 and Llama 3 405B", "[slow]") {
  Run deepseek("examples/deepseek-v3-dualpipe.yaml");
  CHECK(deepseek["tokens_per_s_per_gpu"] == Approx(1543).epsilon(0.15));
  CHECK(deepseek.fits());

  const std::vector<std::pair<double, std::vector<std::string>>> published{
      {430, {"cluster.gpus=8192"}},
      {400, {}},
      {380,
       {"workload.seq_length=131072", "workload.global_batch=128", "workload.parallel.cp=16",
        "workload.context_exchange=all_gather"}}};
  for (const auto& [tflops, settings] : published) {
    Run llama("examples/llama3-405b-meta.yaml", settings);
    CHECK(llama["tflops_per_gpu"] == Approx(tflops).epsilon(0.08));
    CHECK(llama.fits());
  }
}

TEST_CASE("the shared cases of training", "[slow]") {
  const auto cases = test::shared_file("cases/training");
  if (!cases) return;
  const auto with_model = [&](const char* scenario, const char* model,
                              std::vector<std::string> settings = {}) {
    settings.push_back("workload.model=" + *cases + "/" + model);
    return Run(*cases + "/" + scenario, settings);
  };
  CHECK(with_model("inference.yaml", "hf-quantized.json").gibibytes() == Approx(47).epsilon(0.02));
  CHECK(with_model("inference.yaml", "hf-model-type.json").outcome.status == 0);
  CHECK(with_model("train.yaml", "experts-as-llama.json").outcome.status == 2);
  CHECK(with_model("train.yaml", "qwen3moe-v5.json")["parameters"] == Approx(30.5e9).epsilon(0.01));
  CHECK(with_model("train.yaml", "qwen3-window.json",
                   {"workload.seq_length=65536", "workload.parallel={tp: 4}",
                    "workload.recompute=full"})["step_time_s"] == Approx(10.7).epsilon(0.05));
  CHECK(Run(*cases + "/dsv3.yaml", {"workload.pipeline_layout=\"Et*3|(tt|)*29,m|L\"",
                                    "workload.parallel.vp=2", "workload.global_batch=16384"})
            .outcome.status == 0);
  CHECK(Run(*cases + "/train.yaml",
            {"workload.model=qwen3-235b-a22b", "cluster.gpus=256", "workload.global_batch=256",
             "workload.parallel={tp: 8, pp: 2, ep: 8}"})
            .outcome.status == 0);

  // One more layer on any stage would cost a quarter more than its 15.7 s.
  Run balanced(*cases + "/dsv3.yaml");
  for (const Field& stage : Field(balanced.result)["stages"].items())
    CHECK(stage["compute_s"].number(0, 1e9) < 1.25 * 15.7);
}

}  // namespace
}  // namespace weft::workload
