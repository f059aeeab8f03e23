// Runs the commands through the public header, from a program that is not `weft`.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <weft/weft.hpp>

#include "test/support/testing.hpp"

namespace commands {
namespace {

namespace fs = std::filesystem;
using weft::test::TemporaryFolder;
using weft::v1::InputError;
using weft::v1::Result;
using weft::v1::run_command;
using weft::v1::Scenario;

/// A ring sends 2 (n - 1) pieces of 50 MB, and an `ideal` link moves each in a millisecond.
const std::string six_milliseconds =
    "cluster: {preset: ideal, gpus: 4}\nworkload: {kind: collective, op: all_reduce, size: 200MB}";

const std::string small_model = R"(
cluster: {preset: h100, gpus: 8}
workload: {kind: training, model: {preset: llama3-8b, layers: 4}, seq_length: 2048,
           micro_batch: 1, global_batch: 8})";

/// On two `ideal` GPUs an all-reduce sends its size once. These took a quarter longer.
const std::string slow_all_reduces =
    "collective,nodes,gpus_per_node,bytes,time_us\n"
    "all_reduce,2,1,200000000,5000\nall_reduce,2,1,400000000,10000\n";

std::string contents(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

TEST_CASE("command_names lists the commands that this file runs") {
  std::vector<std::string> names = weft::v1::command_names();
  std::ranges::sort(names);
  CHECK(names == std::vector<std::string>{"calibrate", "collective", "compare", "import", "presets",
                                          "run", "score", "search", "simai", "sweep", "synthesize",
                                          "topology"});
}

TEST_CASE("run_command: run, from a file or a Scenario") {
  const TemporaryFolder folder;
  const Result result = run_command("run", {{"scenario", folder.write("s.yaml", six_milliseconds)},
                                            {"links_out", folder.path("links.csv")}});
  CHECK(result.step_time_s() == Approx(6e-3));
  CHECK(result.status() == 0);
  CHECK(result.errors().empty());
  CHECK_THAT(result.summary(), says("Step time   6 ms"));
  CHECK_THAT(contents(folder.path("links.csv")), says("from,to,tier"));
  CHECK_THAT(result.json(), !says("\"details\""));

  const Scenario scenario = Scenario::from_text(six_milliseconds);
  // Twice the size at half the rate.
  CHECK(run_command("run", scenario,
                    {{"set", "workload.size=400MB"}, {"set", "cluster.nic_bandwidth=25GB/s"}})
            .step_time_s() == Approx(24e-3));
  CHECK_THAT(run_command("run", scenario, {{"dry_run", "true"}}).summary(),
             says("Nothing was simulated"));
  CHECK(run_command("run", scenario, {{"dry_run", "false"}}).step_time_s() == Approx(6e-3));
}

TEST_CASE("run_command: import writes a scenario that runs") {
  const TemporaryFolder folder;
  const std::string scenario = folder.path("job.yaml");
  CHECK(run_command("import", {{"file", "examples/megatron.sh"}, {"output", scenario}}).status() ==
        0);
  CHECK_THAT(run_command("run", {{"scenario", scenario}}).summary(), says("8.03B parameters"));
}

TEST_CASE("run_command: collective, topology and presets") {
  const Result sizes = run_command("collective", {{"op", "all_reduce"},
                                                  {"cluster", "ideal"},
                                                  {"gpus", "4"},
                                                  {"min_bytes", "200MB"},
                                                  {"max_bytes", "400MB"}});
  CHECK(sizes.number("rows.0.time_s") == Approx(6e-3));
  CHECK(sizes.number("rows.1.time_s") == Approx(12e-3));
  CHECK_THAT(sizes.summary(), says("busbw"));

  const TemporaryFolder folder;
  const Result fabric =
      run_command("topology", {{"cluster", "h100"}, {"gpus", "64"}, {"svg", folder.path("a.svg")}});
  CHECK(fabric.number("nodes") == 8);
  CHECK_THAT(fabric.summary(), says("64"));
  CHECK_THAT(contents(folder.path("a.svg")), says("</svg>"));

  CHECK_THAT(run_command("presets", {{"name", "h100"}}).summary(), says("gpus_per_node: 8"));
}

TEST_CASE("run_command: compare") {
  const TemporaryFolder folder;
  Scenario scenario = Scenario::from_text(six_milliseconds);
  const std::string before = folder.write("before.json", simulate(scenario).json());
  const std::string after =
      folder.write("after.json", simulate(scenario.set("workload.size", "100MB")).json());
  const Result result = run_command("compare", {{"result", before}, {"result", after}});
  CHECK(result.number("results.0.result.step_time_s") == Approx(6e-3));
  CHECK(result.number("results.1.result.step_time_s") == Approx(3e-3));
  CHECK_THAT(result.summary(), says("workload.size"));
}

TEST_CASE("run_command: score and calibrate") {
  const TemporaryFolder folder;
  const std::string table = folder.write("t.csv", slow_all_reduces);
  const Result scored = run_command("score", {{"table", table}, {"cluster", "ideal"}});
  CHECK(scored.number("rows.0.predicted_s") == Approx(4e-3));
  CHECK_THAT(scored.summary(), says("20.0%"));

  const std::string fitted = folder.path("fitted.yaml");
  CHECK(run_command("calibrate", {{"table", table}, {"cluster", "h100"}, {"output", fitted}})
            .status() == 0);
  CHECK(
      run_command("score", {{"table", table}, {"cluster", fitted}}).number("rows.0.predicted_s") ==
      Approx(5e-3).epsilon(0.05));
}

TEST_CASE("run_command: search finds a layout that simulates to the time it gives") {
  const TemporaryFolder folder;
  const std::string best = folder.path("best.yaml");
  const Result found = run_command("search", Scenario::from_text(small_model),
                                   {{"tp", "1,2"},
                                    {"cp", "1"},
                                    {"pp", "1"},
                                    {"recompute", "none"},
                                    {"keep", "1"},
                                    {"output", best}});
  CHECK(found.number("candidates.0.result.step_time_s") ==
        simulate(Scenario::from_file(best)).step_time_s());
  CHECK_THAT(found.summary(), says("best.yaml"));
}

TEST_CASE("run_command: simai") {
  const TemporaryFolder folder;
  const fs::path top = fs::current_path();
  fs::current_path(folder.path());  // it writes under the working folder
  CHECK_NOTHROW(run_command(
      "simai", {{"w", top / "examples/aicb.txt"}, {"g", "16"}, {"g_p_s", "8"}, {"r", "my-"}}));
  fs::current_path(top);
  CHECK_THAT(contents(folder.path("results/my-EndToEnd.csv")), says("Total time"));
}

TEST_CASE("run_command: sweep, whose status and errors tell of cases that went wrong") {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", six_milliseconds);
  const auto sweep = [&](const std::string& more) {
    const std::string study = folder.write("study.yaml", "scenario: " + scenario + "\n" + more);
    return run_command("sweep", {{"study", study}, {"out", folder.path("out")}, {"jobs", "2"}});
  };
  const std::string sizes = "sweep: {workload.size: [200MB, 400MB]}\n";
  const Result fine = sweep(sizes);
  CHECK(fine.number("cases.0.result.step_time_s") == Approx(6e-3));
  CHECK(fine.number("cases.1.result.step_time_s") == Approx(12e-3));
  CHECK(fine.status() == 0);
  CHECK(fine.errors().empty());
  CHECK_THAT(fine.summary(), says("2 cases: 2 ok"));
  CHECK(fs::exists(folder.path("out/results.csv")));

  const Result missed = sweep(sizes + "expect: {step_time_s: {max: 0.01}}");
  CHECK(missed.status() == 3);
  CHECK(missed.boolean("cases.0.expect.0.met"));
  CHECK_FALSE(missed.boolean("cases.1.expect.0.met"));

  const Result invalid = sweep("sweep: {cluster.gpus: [0, -1]}");
  CHECK(invalid.status() == 2);
  REQUIRE(invalid.errors().size() == 1);
  CHECK_THAT(invalid.errors()[0], says("cluster.gpus"));
}

TEST_CASE("a wrong command or option is refused with the nearest right one") {
  const Scenario scenario = Scenario::from_text(six_milliseconds);
  CHECK_THROWS_AS(run_command("rnu", scenario), InputError);
  CHECK_THROWS_WITH(run_command("rnu", scenario), says("did you mean 'run'"));
  CHECK_THROWS_AS(run_command("run", scenario, {{"trase", "t.json"}}), InputError);
  CHECK_THROWS_WITH(run_command("run", scenario, {{"trase", "t.json"}}),
                    says("did you mean 'trace'"));
  CHECK_THROWS_WITH(run_command("run", scenario, {{"dry-run", "true"}}),
                    says("did you mean 'dry_run'"));
  CHECK_THROWS_WITH(run_command("run", scenario, {{"dry_run", "maybe"}}), says("dry_run"));
  CHECK_THROWS_WITH(run_command("run", scenario, {{"backend", "flow"}, {"backend", "packet"}}),
                    says("backend"));
  CHECK_THROWS_WITH(run_command("run", scenario, {{"scenario", "s.yaml"}}), says("given twice"));
  CHECK_THROWS_WITH(run_command("presets", scenario), says("scenario: unknown key"));
  CHECK_THROWS_WITH(run_command("topology", {{"gpus", "8"}}), says("cluster") && says("required"));
}

TEST_CASE("progress rises, and what it throws stops the run and leaves no file") {
  const Scenario scenario = Scenario::from_file("examples/llama3-70b.yaml");
  std::vector<double> told;
  run_command("run", scenario, {}, [&told](double fraction) { told.push_back(fraction); });
  REQUIRE(told.size() > 1);
  CHECK(std::ranges::is_sorted(told));
  CHECK((0 <= told.front() && told.front() < told.back() && told.back() <= 1));

  const TemporaryFolder folder;
  int calls = 0;
  const auto stop = [&calls](double /*fraction*/) {
    ++calls;
    throw std::range_error("enough");
  };
  CHECK_THROWS_AS(run_command("run", scenario, {{"trace", folder.path("t.json")}}, stop),
                  std::range_error);
  CHECK(calls == 1);
  CHECK_THROWS_AS(run_command("search", Scenario::from_text(small_model),
                              {{"output", folder.path("best.yaml")}}, stop),
                  std::range_error);
  CHECK(calls == 2);
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("a collective on packets reports progress within one size") {
  int calls = 0;
  run_command("collective",
              {{"op", "all_reduce"},
               {"cluster", "ideal"},
               {"gpus", "4"},
               {"backend", "packet"},
               {"min_bytes", "256M"},
               {"max_bytes", "256M"}},
              [&calls](double /*fraction*/) { ++calls; });
  CHECK(calls > 10);
}

TEST_CASE("simulate writes no trace over the scenario's file, or one that it names") {
  const TemporaryFolder folder;
  const std::string file = folder.write("s.json", R"({"cluster": {"preset": "ideal", "gpus": 2},
      "workload": {"kind": "program", "file": "ranks.json"}})");
  const std::string ranks =
      folder.write("ranks.json", R"({"programs": [{"ranks": 0, "ops": [{"compute": "1ms"}]}]})");
  fs::create_symlink(file, folder.path("link.json"));
  const std::string before = contents(file) + contents(ranks);

  Scenario copy;
  copy = Scenario::from_file(fs::relative(file)).set("cluster.gpus", "1");
  for (const std::string& trace : {file, folder.path("link.json"), ranks}) {
    CHECK_THROWS_AS(simulate(copy, trace), InputError);
    CHECK_THROWS_WITH(simulate(copy, trace), says("would write over the input"));
  }
  CHECK(contents(file) + contents(ranks) == before);
  CHECK(simulate(copy, folder.path("t.json")).step_time_s() == Approx(1e-3));
}

}  // namespace
}  // namespace commands
