#include <filesystem>
#include <fstream>

#include "core/field.hpp"
#include "core/json.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"
#include "topology/cluster.hpp"

namespace weft::tools {
namespace {

const std::string small_training = R"(version: 1
cluster: {preset: h100, gpus: 16}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 4}
  seq_length: 2048
  micro_batch: 1
  global_batch: 8
  parallel: {tp: 4, pp: 2}
)";

std::string step_time_of(const test::Outcome& outcome) {
  REQUIRE(outcome.err == "");
  return outcome.json().find("step_time_s")->text();
}

}  // namespace

TEST_CASE("run --json has the promised fields, and its breakdown sums to the step") {
  const test::TemporaryFolder folder;
  const test::Outcome outcome =
      test::weft({"run", folder.write("s.yaml", small_training), "--json"});
  REQUIRE(outcome.status == 0);
  Value document = outcome.json();
  const Field result(document);
  for (const char* key : {"version", "weft_version", "warnings", "backend", "gpus", "scenario",
                          "peak_memory_bytes", "fits_in_memory", "tokens_per_s_per_gpu", "mfu"}) {
    CHECK(result[key].present());
  }
  CHECK(result["stats"]["replayed_ranks"].integer(0) == 2);
  double sum = 0;
  for (const Field& part : result["breakdown_s"].entries()) sum += part.number(0);
  const double step = result["step_time_s"].number(0);
  CHECK(sum == Approx(step).epsilon(1e-12));
  CHECK(result["tokens_per_s_per_gpu"].number(0) == Approx(8 * 2048 / step / 16));
}

TEST_CASE("the resolved scenario and the exported program rerun to the same step") {
  const test::TemporaryFolder folder;
  const std::string exported = folder.path(GENERATE("program.yaml", "program.json"));
  const test::Outcome first =
      test::weft({"run", folder.write("s.yaml", small_training), "--json", "--set",
                  "cluster.nic_bandwidth=100Gb/s", "--export-program", exported});
  const std::string resolved =
      folder.write("resolved.json", to_json(*first.json().find("scenario")));
  CHECK(test::weft({"run", resolved, "--json"}).out == first.out);
  CHECK(step_time_of(test::weft({"run", exported, "--json"})) == step_time_of(first));
}

TEST_CASE("two runs give identical bytes") {
  const test::TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", small_training);
  const std::string trace = folder.path(GENERATE("t.json", "t.pftrace"));
  const auto run = [&] {
    const std::string out = test::weft({"run", scenario, "--json", "--trace", trace, "--set",
                                        "cluster.fabric.routing=ecmp"})
                                .out;
    std::ostringstream bytes;
    bytes << std::ifstream(trace, std::ios::binary).rdbuf();
    REQUIRE(bytes.str().size() > 10'000);
    return out + bytes.str();
  };
  const bool identical = run() == run();  // NOLINT(misc-redundant-expression)
  CHECK(identical);
}

TEST_CASE("bad input exits 2 with the file, line, key and nearest valid choice") {
  const test::TemporaryFolder folder;
  const auto refusal = [&](const std::string& right, const std::string& wrong) {
    std::string text = small_training;
    text.replace(text.find(right), right.size(), wrong);
    const test::Outcome outcome = test::weft({"run", folder.write("s.yaml", text), "--json"});
    CHECK(outcome.status == 2);
    CHECK("error: " + from_json(outcome.out).find("error")->text() + "\n" == outcome.err);
    return outcome.err;
  };
  CHECK_THAT(refusal("parallel:", "paralel:"),
             says("s.yaml:9: workload.paralel") && says("did you mean 'parallel'"));
  CHECK_THAT(refusal("micro_batch", "seq_length"), says("s.yaml:7: duplicate key 'seq_length'"));
  CHECK_THAT(refusal("h100", "h101"), says("s.yaml:2: cluster.preset") && says("'h100'"));
  CHECK_THAT(refusal("gpus: 16", "gpus: 16, nic_bandwidth: 400"),
             says("s.yaml:2: cluster.nic_bandwidth") && says("400Gb/s"));
  CHECK_THAT(refusal("tp: 4", "tp: 3"), says("s.yaml:9: workload.parallel"));
  CHECK_THAT(refusal("global_batch: 8", "global_batch: 7"),
             says("s.yaml:8: workload.global_batch"));
  CHECK_THAT(refusal("version: 1", "version: 2"), says("needs a newer Weft"));
}

TEST_CASE("a key that lacks only its section is told which, and a study's folder what to compare") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("s.yaml", small_training);
  CHECK_THAT(test::weft({"run", path, "--set", "fabric.kind=fat_tree"}).err,
             says("'cluster.fabric.kind'?"));
  CHECK_THAT(test::weft({"run", path, "--set", "parallel.tp=2"}).err,
             says("'workload.parallel.tp'?"));
  std::filesystem::create_directory(folder.path("cases"));
  CHECK_THAT(test::weft({"compare", folder.path(), folder.path()}).err,
             says("/cases/*/result.json"));
}

TEST_CASE("a run's summary, JSON and page lead with its bottleneck, and rank what would help") {
  const test::TemporaryFolder folder;
  std::vector<std::string> words{"run",
                                 folder.write("s.yaml", small_training),
                                 "--what-if",
                                 "--set",
                                 "cluster.faults=[{gpu: 9, speed: 0.2}]",
                                 "--report",
                                 folder.path("r.html")};
  CHECK_THAT(test::weft(words).out,
             says("Bottleneck   GPU 9 (node1/gpu1), at 20% speed, holds the step back"));
  CHECK_THAT(
      read_text_file(folder.path("r.html")),
      says("<b>GPU 9 (node1/gpu1)</b>") && says("Twice as fast, compute would save the most"));
  words.emplace_back("--json");
  const Value result = test::weft(words).json();
  CHECK(result.find("bottleneck")->find("gpu")->text() == "9");
  CHECK(result.find("critical_path_s")->find("pipeline_bubble") == nullptr);
  double sum = 0;
  for (const Value& part : result.find("critical_path_s")->children())
    sum += std::stod(part.text());
  CHECK(sum == Approx(std::stod(result.find("step_time_s")->text())));
}

TEST_CASE("a summary tells of kernels that are off the critical path") {
  // The path is rank 0's delay of 2 ms and the 7 ms of the transfer; rank 1 computes meanwhile.
  const test::TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", R"(version: 1
cluster: {preset: ideal, gpus: 2}
workload:
  kind: program
  programs:
    - {ranks: 0, ops: [{delay: 2ms, part: other}, {all_reduce: 4, duration: 7ms}]}
    - {ranks: 1, ops: [{compute: 1.8ms}, {all_reduce: 4, duration: 7ms}]}
)");
  CHECK_THAT(test::weft({"run", scenario}).out,
             says("Kernels also run off that path: rank 1 computes for 20% of the step."));
}

TEST_CASE("a setting that another makes idle draws a warning") {
  const auto warnings = [](const std::string& example, const std::string& setting) {
    return test::weft({"run", "examples/" + example, "--dry-run", "--set", "workload." + setting})
        .err;
  };
  CHECK_THAT(warnings("mixtral-8x7b.yaml", "moe.nodes_per_token=1"),
             says("no effect without the dispatcher"));
  CHECK_THAT(warnings("serving-deepseek-disaggregated.yaml", "scheduler.stream_interval=20"),
             says("no effect with separate pools"));
  CHECK_THAT(warnings("serving-llama3-70b.yaml", "scheduler.stream_interval=20"),
             !says("no effect"));
}

TEST_CASE("a bad command line exits 2") {
  const test::TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", small_training);
  const auto refusal = [](const std::vector<std::string>& words) {
    const test::Outcome outcome = test::weft(words);
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(refusal({"rnu"}), says("did you mean 'run'"));
  CHECK_THAT(refusal({"run", scenario, "--trase", "t.json"}), says("did you mean '--trace'"));
  CHECK_THAT(refusal({"run", scenario, "--set", "cluster.gpu=8"}), says("--set: cluster.gpu"));
  CHECK_THAT(refusal({"run", scenario, "--backend", "flwo"}), says("did you mean 'flow'"));
  CHECK_THAT(refusal({"run", scenario, "--trace-ranks", "0"}), says("needs --trace"));
  CHECK_THAT(refusal({"run", scenario, "--trace", folder.path("t.json"), "--trace-ranks", "16"}),
             says("0 to 15"));
  CHECK_THAT(refusal({"run", folder.path("absent.yaml")}), says("absent.yaml"));
  CHECK_THAT(refusal({"run", scenario, "--trace", "t.json", "--links-out", "./t.json"}),
             says("the same file"));
  CHECK_THAT(refusal({"run", scenario, "--export-program", scenario}), says("the same file"));
  CHECK_THAT(refusal({"search", scenario, "-o", scenario}), says("the same file"));
  CHECK_THAT(refusal({"topology", "--cluster", "h100", "--dot", "a", "--svg", "a"}),
             says("the same file"));
  CHECK_THAT(refusal({"presets", "h10"}), says("did you mean 'h100'"));
}

TEST_CASE("a failed run exits 1 and harms no file") {
  const test::TemporaryFolder folder;
  const std::string trace = folder.write("t.json", "older");
  const std::string stuck = folder.write("s.yaml", R"(
cluster: {preset: ideal, gpus: 2}
workload: {kind: program, programs: [{ranks: 0, ops: [{compute: 1ms}, {all_reduce: 8}]}]})");
  const test::Outcome outcome = test::weft({"run", stuck, "--trace", trace});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, says("deadlock"));
  CHECK_THAT(test::weft({"run", stuck, "--trace", trace + "/under-a-file.json"}).err,
             says("under-a-file.json"));
  CHECK(read_text_file(trace) == "older");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a printed preset is a cluster file that gives the preset's result") {
  const test::TemporaryFolder folder;
  const std::string preset = GENERATE(from_range(topology::cluster_presets().names()));
  const std::string expected = test::weft({"run", folder.write("s.yaml", small_training), "--json",
                                           "--set", "cluster.preset=" + preset})
                                   .json()
                                   .find("step_time_s")
                                   ->text();
  const std::string printed = test::weft({"presets", preset}).out;
  CHECK_THAT(printed, says("    infiniband:"));
  const std::string file = folder.write("mine.yaml", printed);
  const test::Outcome outcome = test::weft(
      {"run", folder.path("s.yaml"), "--json", "--set", "cluster={gpus: 16, file: " + file + "}"});
  CAPTURE(preset, outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.json().find("step_time_s")->text() == expected);
}

}  // namespace weft::tools
