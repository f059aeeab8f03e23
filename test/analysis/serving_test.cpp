// Scoring, calibrating and searching services.
#include "test/simulation/serving.hpp"

#include <filesystem>

#include "analysis/calibration/tables.hpp"
#include "analysis/serving/search.hpp"
#include "core/result_document.hpp"
#include "core/table.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

const std::string serving_header =
    "id,system,engine,model,tp,isl,osl,concurrency,options,tpot_ms,ttft_ms\n";

Value scored(const std::string& path, const std::string& given = "{}") {
  return score_tables({.paths = {path}, .scenario = test::yaml(given)});
}

double figure(Value document, const std::string& dotted) {
  Field field(document);
  for (const std::string_view key : split(dotted, '.'))
    field = field.is_list() ? field.items().at(to_integer(key).value()) : field[key];
  return field.number(-1e30);
}

/// A table of one run, with the means of a replay as its measurements.
std::string replay_table(const test::TemporaryFolder& folder, const std::string& data,
                         const std::string& name, const std::string& layout) {
  const std::string trace = fmt::format("{}/replays/{}.csv", data, name);
  const Table replay = Table::read(trace, {"queued_s"});
  double ttft = 0;
  double tpot = 0;
  double latency = 0;
  for (std::size_t row = 0; row < replay.rows(); ++row) {
    const auto of = [&](const char* column) { return replay.cell(row, column).number(0); };
    ttft += (of("first_token_s") - of("queued_s")) * 1000 / replay.rows();
    tpot += (of("last_token_s") - of("first_token_s")) / (of("output_tokens") - 1) * 1000 /
            replay.rows();
    latency += (of("last_token_s") - of("queued_s")) * 1000 / replay.rows();
  }
  if (!std::filesystem::exists(folder.path("models")))
    std::filesystem::create_directory_symlink(std::filesystem::absolute(data + "/models"),
                                              folder.path("models"));
  return folder.write(
      name + ".csv",
      fmt::format("engine,weight_dtype,max_tokens,model,trace,max_batch,tp,attention_dp,ep,"
                  "ttft_ms,tpot_ms,e2e_ms\n"
                  "vllm,bf16,2048,{},{},{},{},{},{}\n",
                  name.substr(name.find('_') + 1), std::filesystem::absolute(trace).string(),
                  layout, ttft, tpot, latency));
}

}  // namespace

TEST_CASE("a serving row is the scenario that it describes, and a bad one spoils no other") {
  const test::TemporaryFolder folder;
  Value document = scored(folder.write(
      "runs.csv", serving_header + "a,h100,sglang,llama3-8b,2,500,20,4,recv_interval=3,5,\n"
                                   "b,h100,vllm,llama9,1,500,20,4,,5,\n"
                                   "c,h100,vllm,llama3-8b,1,500,20,4,turbo,5,\n"
                                   "d,h100,vllm,llama3-70b,1,500,20,4,,5,\n"));
  const simulation::Scenario same = simulation::read_scenario(
      test::yaml("cluster: {preset: h100, gpus: 2}\nworkload: {kind: serving, model: llama3-8b, "
                 "engine: sglang, parallel: {tp: 2}, "
                 "scheduler: {receive_interval: 3}, requests: {count: 40, concurrency: 4, input: "
                 "500, output: 20}}"));
  const auto summary = simulation::summarise(*same.workload.serving, simulation::serve(same));
  CHECK(figure(document, "rows.0.predicted_tpot_s") == Approx(summary.tpot.value().mean.seconds()));
  CHECK(figure(document, "rows.0.predicted_ttft_s") == Approx(summary.ttft.mean.seconds()));
  CHECK(figure(document, "summary.tpot.bias") == Approx(summary.tpot.value().mean / 5_ms - 1));
  const std::vector<Field> rows = Field(document)["rows"].items();
  CHECK_THAT(rows[1]["error"].text(), says("runs.csv:3") && says("'llama9' is no preset"));
  CHECK_THAT(rows[2]["error"].text(), says("unknown option 'turbo'"));
  CHECK_THAT(rows[3]["error"].text(), says("does not fit"));
  CHECK(failure_of(document).status == Status::run_failed);
}

TEST_CASE("calibration finds a slower memory in serving runs") {
  const test::TemporaryFolder folder;
  const auto table = [&](const Value* measured) {
    std::string text = serving_header;
    for (int row = 0; row < 4; ++row) {
      const auto of = [&](const char* field) {
        return measured ? 1000 * figure(*measured, fmt::format("rows.{}.{}", row, field)) : 1;
      };
      text += fmt::format("{},h100,vllm,llama3-8b,{},300,30,{},,{},{}\n", row, 1 + row % 2,
                          1 << row, of("predicted_tpot_s"), of("predicted_ttft_s"));
    }
    return folder.write("runs.csv", text);
  };
  const Value truth = scored(table(nullptr), "compute: {weight_efficiency: 0.5}");
  const Calibration fit = calibrate_tables({.paths = {table(&truth)}}, "");
  CHECK(figure(fit.document, "errors.before.mean_abs_error") > 0.2);
  CHECK(figure(fit.document, "errors.after.mean_abs_error") < 0.03);
  CHECK(figure(test::yaml(fit.file), "compute.weight_efficiency") == Approx(0.5).epsilon(0.12));
  CHECK_THROWS_WITH(
      calibrate_tables(
          {.paths = {folder.write("s.csv",
                                  serving_header + "a,h100,vllm,llama3-8b,1,300,30,1,,0.007,\n")}},
          ""),
      says("milliseconds"));
}

TEST_CASE("a search finds the fewest GPUs that keep up") {
  // A replica serves 10 requests in 10 steps, or 100 a second, however many GPUs it has.
  const auto search = [](int gpus, int threads) {
    return search_deployments(
        test::steady_document({fmt::format("cluster.gpus={}", gpus), "scheduler.max_batch=10",
                               "limits={ttft: 200ms}",
                               "requests={count: 1500, rate: 250/s, input: 10, output: 10}"}),
        {}, {.threads = threads});
  };
  const ServingSearch found = search(8, 2);
  REQUIRE(found.candidates.size() > 2);
  CHECK(found.candidates.front().layout == "3 replicas of one GPU");
  CHECK(std::ranges::is_sorted(
      found.candidates, {}, [](const DeploymentTrial& trial) { return trial.deployment.gpus(); }));
  CHECK(std::ranges::all_of(found.candidates, &DeploymentTrial::meets_limits));
  CHECK(std::ranges::any_of(found.candidates, [](const DeploymentTrial& trial) {
    return trial.deployment.prefill.replicas > 0;
  }));
  // At best a GPU makes 10 tokens in each step, and a user gets one.
  CHECK(std::ranges::max(found.points, {}, &OperatingPoint::per_gpu).per_gpu ==
        Approx(1000).epsilon(0.1));
  CHECK(std::ranges::max(found.points, {}, &OperatingPoint::per_user).per_user ==
        Approx(100).epsilon(0.01));
  CHECK(to_yaml(*serving_search_document(search(8, 1)).find("candidates")) ==
        to_yaml(*serving_search_document(found).find("candidates")));

  const ServingSearch none = search(2, 1);
  CHECK(none.closest.value().layout == "2 replicas of one GPU");
  CHECK(failure_of(serving_search_document(none)).status == Status::run_failed);
  CHECK_THROWS_WITH(search_deployments(test::steady_document({}), {}, {}), says("needs limits"));
}

TEST_CASE("a search finds few replicas where many would miss the limits") {
  // Each of 8 replicas would compute each of 10 prefixes, in ten steps. One does so for 5% of
  // requests.
  const ServingSearch found = search_deployments(
      test::steady_document({"cluster.gpus=8", "scheduler.max_tokens=100", "limits={ttft: 50ms}",
                             "requests={count: 200, rate: 1/s, input: 1000, output: 1, "
                             "shared_prefix: {tokens: 992, groups: 10}}"}),
      {}, {});
  CHECK(found.candidates.at(0).deployment.gpus() == 1);
}

TEST_CASE("published serving runs are predicted within their bounds", "[accuracy]") {
  const auto path = test::shared_file("data/serving/runs.csv");
  if (!path) return;
  const Value document = scored(*path);
  CHECK(failure_of(document).errors.empty());
  CHECK(figure(document, "summary.tpot.rows") == 576);
  CHECK(figure(document, "summary.tpot.mean_abs_error") < 0.075);
  CHECK(figure(document, "summary.disaggregated_tpot.mean_abs_error") < 0.09);
  CHECK(figure(document, "summary.ttft.median_abs_error") < 0.12);
  CHECK(figure(document, "summary.output_tokens_per_s.mean_abs_error") < 0.08);
}

TEST_CASE("calibrated on the replay that loads PCIe, Weft predicts the others on that server",
          "[accuracy]") {
  const auto data = test::shared_file("data/serving");
  if (!data) return;
  const test::TemporaryFolder folder;
  const Calibration fit =
      calibrate_tables({.paths = {replay_table(folder, *data, "rtxpro6000_qwen3-32b", "128,2,1,1")},
                        .scenario = test::yaml("cluster: {preset: rtx_pro_6000}")},
                       "");
  for (const auto& [name, layout] : {std::pair{"rtxpro6000_llama-3.1-8b", "128,1,1,1"},
                                     {"rtxpro6000_qwen3-30b-a3b", "128,1,2,2"}}) {
    const Value document = scored(replay_table(folder, *data, name, layout), fit.file);
    fmt::print("{}: latency {:+.1f}%, TPOT {:+.1f}%, TTFT {:+.1f}%\n", name,
               100 * figure(document, "summary.latency.bias"),
               100 * figure(document, "summary.tpot.bias"),
               100 * figure(document, "summary.ttft.bias"));
    CHECK(figure(document, "summary.latency.mean_abs_error") < 0.15);
    CHECK(figure(document, "summary.tpot.mean_abs_error") < 0.15);
  }
}

TEST_CASE("the replay on an RTX 4090 fills its cache, and preempts", "[accuracy]") {
  const auto data = test::shared_file("data/serving");
  if (!data) return;
  // Its datasheet, on the other card of the replays. It has no NCCL to keep memory for.
  const simulation::Scenario scenario = simulation::read_scenario(test::yaml(
      fmt::format("cluster: {{preset: rtx_pro_6000, gpus: 1}}\n"
                  "compute: {{bf16_tflops: 165, multiprocessors: 128, power: 450W, memory: 24GiB, "
                  "memory_reserved: 0.5GiB, memory_bandwidth: 1008GB/s}}\n"
                  "workload: {{kind: serving, model: llama3-8b, scheduler: {{max_batch: 256, "
                  "max_tokens: 2048}}, "
                  "requests: {{file: '{}/replays/rtx4090_llama-3.1-8b.csv'}}}}",
                  *data)));
  const Value document = simulation::serving_document(scenario, simulation::serve(scenario));
  for (const char* field :
       {"pools.0.cache_tokens", "preemptions", "ttft_s.mean", "tpot_s.mean", "latency_s.mean"})
    fmt::print("RTX 4090: {} {}\n", field, figure(document, field));
  CHECK(figure(document, "pools.0.cache_tokens") == Approx(41'408).epsilon(0.05));
  CHECK(figure(document, "pools.0.peak_cache_use") > 0.999);
  CHECK(figure(document, "preemptions") > 50);
}

}  // namespace weft::analysis
