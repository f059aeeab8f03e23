// Whose an output folder is, and that a sweep harms neither another study's results nor its inputs.

#include <csignal>
#include <filesystem>
#include <functional>
#include <future>

#include "test/tools/sweeping.hpp"
#include "tools/workers/process.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using Times = std::vector<double>;

const std::string two_seeds = one_flow + "sweep: {simulation.seed: [1, 2]}\n";
const std::string three_seeds = one_flow + "sweep: {simulation.seed: [1, 2, 3]}\n";
const std::string half_rate = "--set=cluster.nic_bandwidth=25GB/s";

void copy_project(const std::string& from, const StudyBench& to) {
  fs::copy(from, to.path(), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
}

/// Runs a sweep that must be refused, and must leave everything in `bench` as it was.
void check_refused(const StudyBench& bench, const std::string& why,
                   const std::function<Outcome()>& sweep) {
  const auto before = files_in(bench.path());
  const Outcome outcome = sweep();
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, says(why));
  CHECK(files_in(bench.path()) == before);
}

void check_refused(const StudyBench& bench, const Texts& options,
                   const std::string& why = "add --replace") {
  check_refused(bench, why, [&] { return bench.sweep(options); });
}

Outcome sweep_into(const StudyBench& host, const std::string& study, Texts options = {}) {
  options.insert(options.begin(), {"sweep", study, "--out", host.path("out")});
  return weft(options);
}

TEST_CASE("Other overrides are refused in a used folder, unless they are to replace it") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  check_refused(bench, {half_rate}, "study.yaml --set cluster.nic_bandwidth=25GB/s. Choose");
  check_refused(bench, {"--backend", "analytical"});
  check_refused(bench, {half_rate, "--shard", "0/2"});
  check_refused(bench, {half_rate, "--merge"});
  check_refused(bench, {"--set", "cluster.gups=2", "--replace"}, "unknown key");
  CHECK(bench.sweep({half_rate, "--dry-run"}).status == 0);

  // The old table must not pass for the new study's.
  CHECK(bench.sweep({half_rate, "--replace", "--shard", "0/2"}).status == 0);
  CHECK(!fs::exists(bench.path("out/results.csv")));
  check_refused(bench, {"--shard", "1/2"});
  CHECK(bench.sweep({half_rate, "--replace", "--shard", "1/2"}).status == 0);
  CHECK(step_times(bench.sweep({half_rate, "--merge", "--json"})) == Times{2, 2});
  check_refused(bench, {});
}

TEST_CASE("The same overrides may be spelt differently") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep({half_rate, "--backend", "analytical"}).status == 0);
  CHECK(bench.sweep({"--set", "simulation.backend = analytical", half_rate, "--timeout", "1h"})
            .status == 0);
}

TEST_CASE("Another study is refused in a used folder") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  const StudyBench elsewhere(two_seeds);
  std::string other = elsewhere.path("study.yaml");
  SECTION("another file, even with the same content") {
    other = bench.write("other.yaml", two_seeds);
  }
  SECTION("the same name with other content") {
    elsewhere.put("study.yaml", three_seeds);
  }
  SECTION("the same content with another table of flows") {
    elsewhere.put("flow.csv", flow_of("1000"));
  }
  check_refused(bench, "They are from " + fs::canonical(bench.path("study.yaml")).string(),
                [&] { return sweep_into(bench, other); });
  CHECK(sweep_into(bench, other, {"--replace"}).status == 0);
  CHECK(sweep_into(bench, other).status == 0);
  check_refused(bench, {});
}

TEST_CASE("A copy of a study with other large inputs is another study") {
  const std::string padding = "#" + std::string(100'000, '-') + "\n";
  const StudyBench bench(two_seeds);
  const StudyBench elsewhere(two_seeds);
  bench.put("flow.csv", flow_of("1000") + padding);
  elsewhere.put("flow.csv", flow_of("2000") + padding);
  REQUIRE(bench.sweep().status == 0);
  const auto sweep = [&] { return sweep_into(bench, elsewhere.path("study.yaml")); };
  check_refused(bench, "another study", sweep);
  elsewhere.put("flow.csv", flow_of("1000") + padding);
  CHECK(sweep().status == 0);
}

TEST_CASE("A study stays the same when it is edited, moved or copied") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  const StudyBench elsewhere(two_seeds);
  SECTION("copied with its results, and edited before it is run there") {
    copy_project(bench.path(), elsewhere);
    elsewhere.put("study.yaml", three_seeds);
    CHECK_THAT(elsewhere.sweep().out, says("3 ok. 2 from an earlier run"));
  }
  SECTION("edited after its results were moved") {
    fs::rename(bench.path("out"), bench.path("kept"));
    bench.put("study.yaml", three_seeds);
    CHECK_THAT(bench.sweep({}, "kept").out, says("3 ok. 2 from an earlier run"));
  }
  SECTION("two copies share a folder until one of them changes") {
    CHECK(sweep_into(bench, elsewhere.path("study.yaml"), {"--shard", "1/2"}).status == 0);
    CHECK(bench.sweep().status == 0);
    elsewhere.put("study.yaml", three_seeds);
    CHECK(sweep_into(bench, elsewhere.path("study.yaml")).status == 0);
    check_refused(bench, {});
  }
}

TEST_CASE("Results that were moved beside another study of the same name are not its own") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  const StudyBench elsewhere(one_flow + "sweep: {cluster.gpus: [2, 3]}\n");
  fs::rename(bench.path("out"), elsewhere.path("out"));
  check_refused(elsewhere, {});
}

TEST_CASE("An override names a file, however its path is spelt") {
  const StudyBench bench(two_seeds);
  const std::string other = bench.write("other.csv", flow_of("1000"));
  REQUIRE(bench.sweep({"--set", "workload.file=" + other}).status == 0);
  CHECK(bench.sweep({"--set", "workload.file=" + bench.path("out/../other.csv")}).status == 0);
  check_refused(bench, {"--set", "workload.file=" + bench.path("flow.csv")});
}

TEST_CASE("A mistyped override does not claim the folder") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep({"--set", "cluster.gpus=abc"}).status == 2);
  CHECK(step_times(bench.sweep({"--set", "cluster.gpus=3", "--json"})) == Times{1, 1});
}

TEST_CASE("The table never outlives the cases that it sums up") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  check_refused(bench, {half_rate, "--merge", "--replace"}, "no place beside --merge");
  const fs::path first = fs::directory_iterator(bench.path("out/cases"))->path();
  check_refused(bench, {"--report", first / "result.json"}, "the study's own");

  bench.put("flow.csv", flow_of("1000"));
  REQUIRE(bench.sweep({"--shard", "0/2"}).status == 0);
  CHECK(!fs::exists(bench.path("out/results.csv")));
}

TEST_CASE("A folder whose mark cannot be read is nobody's to resume") {
  const StudyBench bench(two_seeds);
  REQUIRE(bench.sweep().status == 0);
  bench.put("out/weft-sweep.yaml", GENERATE("", "version: 3\n", "{version: 2, stu"));
  check_refused(bench, {});
  CHECK_THAT(bench.sweep({"--replace"}).out, says("2 from an earlier run"));
}

TEST_CASE("While a sweep runs, only its own shards may join it") {
  const PipeBench bench;
  tools::ChildProcess running(
      {WEFT_PROGRAM, "sweep", bench.path("study.yaml"), "--out", bench.path("out"), "-j", "1"});
  const HeldPipe pipe = bench.await_reader();
  eventually([&] { return bench.sweep({"--shard", "2/3"}).status == 0; });
  eventually([&] {
    return std::ranges::count_if(
               fs::recursive_directory_iterator(bench.path("out")),
               [](const fs::path& file) { return file.filename() == "status.json"; }) == 2;
  });

  check_refused(bench, {half_rate}, "another study");
  for (const Texts& options : {Texts{}, Texts{"--merge"}, Texts{half_rate, "--replace"}}) {
    check_refused(bench, options, "is in use by a sweep that is still running");
  }
  bench.put("study.yaml", two_seeds);
  check_refused(bench, {"--shard", "0/2"}, "is in use");

  running.signal(SIGKILL);
  running.wait();
  CHECK(bench.sweep({half_rate, "--replace"}).status == 0);
}

TEST_CASE("Of two sweeps that start at once with other overrides, one is refused") {
  for (int attempt = 0; attempt < 5; ++attempt) {
    const StudyBench bench(two_seeds);
    auto starting = std::async(std::launch::async, [&] { return bench.sweep({half_rate}); });
    const int fast = bench.sweep().status;
    const int slow = starting.get().status;
    CHECK(std::minmax({fast, slow}) == std::pair(0, 2));
    const Outcome merged =
        bench.sweep(fast == 0 ? Texts{"--merge", "--json"} : Texts{"--merge", "--json", half_rate});
    CHECK(step_times(merged) == Times(2, fast == 0 ? 1 : 2));
  }
}

TEST_CASE("A study is not summed up in a folder that was taken from under it") {
  const PipeBench bench;
  auto running = std::async(std::launch::async, [&] { return bench.sweep({"-j", "1"}); });
  {
    const HeldPipe pipe = bench.await_reader();
    // As a machine that does not see the lock would.
    bench.put("out/weft-sweep.yaml", "{version: 2, study: b.yaml, content: b, places: []}");
  }
  const Outcome outcome = running.get();
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, says("was taken by b.yaml"));
  CHECK(!fs::exists(bench.path("out/results.csv")));
}

/// The project in sweep_release1/ was run by release 1.0.0, in another place.
struct OldBench : StudyBench {
  OldBench() : StudyBench("") { copy_project("test/tools/sweep_release1", *this); }

  void set_rates(const std::string& rates) const {
    put("study.yaml", one_flow + "sweep:\n  cluster.nic_bandwidth: [" + rates + "]\n");
  }
  void leave_unmerged() const {
    fs::remove(path("out/results.csv"));
    fs::remove(path("out/report.html"));
  }
};

TEST_CASE("A folder from release 1.0.0 goes on with its own study") {
  const OldBench bench;
  const std::string table = bench.csv();
  SECTION("merged") {
    bench.leave_unmerged();
    for (int time = 0; time < 2; ++time) {
      const Outcome outcome = bench.sweep({"--merge"});
      CHECK(outcome.status == 0);
      CHECK_THAT(outcome.err, says("3 cases came from an earlier release"));
      CHECK(bench.csv() == table);
    }
    CHECK_THAT(bench.sweep().out, says("3 cases: 2 ok, 1 invalid.\n"));
    CHECK_THAT(bench.sweep().out, says("3 from an earlier run"));
  }
  SECTION("run again, with a value added") {
    bench.set_rates("25GB/s, 100GB/s, fast, 50GB/s");
    const Outcome outcome = bench.sweep({"--json"});
    CHECK(step_times(outcome) == Times{2, 0.5, -1, 1});
    CHECK(of_cases(outcome, "folder").at(0) == "cases/25GB-s-56cf8a5fcbebd0ed");
  }
  check_refused(bench, {"--backend", "analytical"});
}

TEST_CASE("A folder from release 1.0.0 is kept from other studies") {
  const OldBench bench;
  std::string study = bench.path("study.yaml");
  Texts options;
  SECTION("another file") {
    study = bench.write("other.yaml", read_text_file(study));
  }
  SECTION("other cases") {
    bench.set_rates("25GB/s, 10GB/s");
    if (GENERATE(true, false)) bench.leave_unmerged();
  }
  SECTION("another override") {
    options = {"--set", "cluster.gpus=4"};
  }
  SECTION("another table of flows") {
    bench.put("flow.csv", flow_of("1000"));
  }
  check_refused(bench, "as Weft 1.0.0 ran it", [&] { return sweep_into(bench, study, options); });
  options.emplace_back("--replace");
  CHECK(sweep_into(bench, study, options).status == 0);
}

TEST_CASE("A sweep does not write over what one of its cases reads") {
  const std::string clash = "would write over the input";
  const StudyBench bench(one_flow + "sweep: {workload.file: [flow.csv, other.csv]}\n");
  bench.put("other.csv", flow_of("1000"));

  SECTION("as the report, by any name") {
    fs::create_symlink("other.csv", bench.path("soft.html"));
    fs::create_hard_link(bench.path("other.csv"), bench.path("hard.html"));
    for (const char* name : {"study.yaml", "flow.csv", "other.csv", "soft.html", "hard.html"}) {
      check_refused(bench, {"--report", bench.path(name)}, clash);
    }
  }
  SECTION("as a file of the folder, even to replace it") {
    REQUIRE(bench.sweep().status == 0);
    const std::string name = GENERATE("results.csv", "report.html");
    bench.put("out/" + name, flow_of("1000"));
    bench.put("study.yaml", one_flow + "sweep: {workload.file: [flow.csv, out/" + name + "]}\n");
    check_refused(bench, {}, clash);
    check_refused(bench, {half_rate, "--replace", "--shard", "0/2"}, clash);
  }
  SECTION("as a case's scenario") {
    const std::string kept =
        "out/" + of_cases(bench.sweep({"--json"}), "folder").at(0) + "/scenario.yaml";
    bench.put("cluster.yaml", "cluster: {file: " + kept + "}\n");
    const std::string cases = "sweep: {workload.file: [flow.csv, other.csv]}\n";
    bench.put("study.yaml", "scenario: " + kept + "\n" + cases);
    check_refused(bench, {}, clash);

    // Only the last case reads it, through another file, after the first would have replaced it.
    bench.put(kept, "cluster: {nic_bandwidth: 25GB/s}\n");
    bench.put("study.yaml", one_flow + "set: {simulation.seed: 2}\ncases:\n" +
                                "  - {name: a, set: {workload.file: flow.csv}}\n" +
                                "  - {name: b, set: {cluster.file: cluster.yaml}}\n");
    check_refused(bench, {"--shard", "0/2"}, clash);
  }
  SECTION("as a trace that only a worker finds") {
    for (const char* prefix : {"a", "b"}) {
      REQUIRE(weft({"run", "examples/own-algorithm.yaml", "--export-chakra", bench.path(prefix)})
                  .status == 0);
    }
    bench.put("study.yaml",
              "scenario: {cluster: {preset: h100, gpus: 4}, workload: {kind: chakra}}\n"
              "sweep: {workload.prefix: [a, b]}\n");
    const auto size = fs::file_size(bench.path("b.1.et"));
    for (const char* stage : {"run", "resumed"}) {
      INFO(stage);
      CHECK_THAT(bench.sweep({"--report", bench.path("b.1.et")}).err, says(clash));
      CHECK(fs::file_size(bench.path("b.1.et")) == size);
      CHECK(bench.sweep().status == 0);
    }
  }
}

TEST_CASE("The report may be asked for in its usual place, but not over the folder's records") {
  const StudyBench bench(one_flow);
  for (int time = 0; time < 2; ++time) {
    CHECK(bench.sweep({"--report", bench.path("out/report.html")}).status == 0);
  }
  for (const char* name : {"out/results.csv", "out/weft-sweep.yaml"}) {
    check_refused(bench, {"--report", bench.path(name)}, "name the same file");
  }
}

}  // namespace
}  // namespace weft::test
