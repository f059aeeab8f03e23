// Studies that are split up, interrupted and run again.

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>
#include <map>
#include <utility>

#include <poll.h>

#include "test/tools/sweeping.hpp"
#include "tools/workers/process.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Times = std::vector<double>;

/// Makes the bench start its workers through a script.
void wrap_program(StudyBench& bench, const std::string& first) {
  bench.program =
      bench.write("weft.sh", "#!/bin/sh\n" + first + "\nexec '" WEFT_PROGRAM "' \"$@\"\n");
  fs::permissions(bench.program, fs::perms::owner_all);
}

/// Moves the time of every file under `folder` back, so that any later write shows.
std::map<fs::path, fs::file_time_type> age_files(const std::string& folder) {
  std::map<fs::path, fs::file_time_type> times;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    fs::last_write_time(entry, entry.last_write_time() - 1h);
    times[entry] = fs::last_write_time(entry);
  }
  return times;
}

/// The names of the cases that running the study writes anew.
Texts redone(const StudyBench& bench, const Texts& options = {"--json"}) {
  const auto before = age_files(bench.path("out"));
  const Outcome outcome = bench.sweep(options);
  const Texts names = of_cases(outcome, "name");
  const Texts folders = of_cases(outcome, "folder");
  Texts written;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const fs::path record = bench.path("out/" + folders[i] + "/status.json");
    if (!before.contains(record) || before.at(record) != fs::last_write_time(record)) {
      written.push_back(names[i]);
    }
  }
  return written;
}

TEST_CASE("Serial, threaded and sharded runs give the same results.csv") {
  const StudyBench bench(small_llama + R"(sweep:
  workload.parallel.tp: [2, 3, 4, 8]
  cluster.nic_bandwidth: [100Gb/s, 400Gb/s]
expect: {stats.events: {min: 1}}
)");
  REQUIRE(bench.sweep({"-j", "1"}, "serial").status == 0);
  const std::string serial = bench.csv("serial");
  CHECK(std::ranges::count(serial, '\n') == 9);
  CHECK(bench.sweep({"-j", "5", "--json"}, "threaded").status == 0);
  CHECK(bench.csv("threaded") == serial);

  // Two shards share a folder, at once. The third runs in another copy of the study.
  auto other = std::async(std::launch::async, [&] { return bench.sweep({"--shard", "0/3"}); });
  CHECK(of_cases(bench.sweep({"--shard", "1/3", "--json"}), "status").size() == 3);
  CHECK(other.get().status == 0);
  CHECK(!fs::exists(bench.path("out/results.csv")));

  const Outcome early = bench.sweep({"--merge"});
  CHECK(early.status == 3);
  CHECK_THAT(early.out, says("no shard has finished it") && says("2 failed"));

  const StudyBench elsewhere(read_text_file(bench.path("study.yaml")));
  CHECK(elsewhere.sweep({"--shard", "2/3"}).status == 0);
  fs::copy(elsewhere.path("out"), bench.path("out"),
           fs::copy_options::recursive | fs::copy_options::skip_existing);
  CHECK(bench.sweep({"--merge"}).status == 0);
  CHECK(bench.csv() == serial);

  CHECK(bench.sweep({"--merge", "--set", "simulation.seed=7"}).status == 2);
  bench.put("study.yaml", read_text_file(bench.path("study.yaml")) + "set: {simulation.seed: 7}\n");
  CHECK_THAT(bench.sweep({"--merge"}).out, says("run with other inputs"));
}

TEST_CASE("Only cases whose inputs changed are redone") {
  const std::string both = "sweep: {workload.file: [flow.csv, other.csv]}\n";
  StudyBench bench(one_flow + both);
  bench.put("other.csv", flow_of("1000"));
  REQUIRE(bench.sweep().status == 0);
  const Texts all{"file=flow.csv", "file=other.csv"};

  SECTION("nothing") {
    bench.put("other.csv", flow_of("1000"));
    bench.put("study.yaml",
              "# A comment.\ntimeout: 1h\nexpect: {step_time_s: {max: 9}}\n" + one_flow + both);
    CHECK(redone(bench).empty());
  }
  SECTION("a file that one reads") {
    bench.put("other.csv", flow_of("2000"));
    CHECK(redone(bench) == Texts{"file=other.csv"});
  }
  SECTION("a value in front of the others, whose file comes later") {
    bench.put("study.yaml", one_flow + "sweep: {workload.file: [new.csv, flow.csv, other.csv]}\n");
    CHECK(redone(bench) == Texts{"file=new.csv"});
    CHECK(redone(bench).empty());
    bench.put("new.csv", flow_of("1"));
    CHECK(redone(bench) == Texts{"file=new.csv"});
  }
  SECTION("the scenario") {
    CHECK(redone(bench, {"--json", "--backend", "analytical", "--replace"}) == all);
  }
  SECTION("the program") {
    wrap_program(bench, "");
    CHECK(redone(bench) == all);
  }
  SECTION("a damaged result") {
    bench.put("out/" + of_cases(bench.sweep({"--json"}), "folder").front() + "/result.json",
              "{\"ver");
    CHECK(redone(bench) == Texts{"file=flow.csv"});
  }
}

TEST_CASE("Files behind other files, links and prefixes are inputs too") {
  SECTION("a cluster file that another includes, through a link") {
    const StudyBench bench(one_flow + "set: {cluster.file: outer.yaml}\n");
    bench.put("outer.yaml", "cluster: {file: link.yaml}\n");
    bench.put("a.yaml", "cluster: {nic_bandwidth: 25GB/s}\n");
    bench.put("b.yaml", "cluster: {nic_bandwidth: 10GB/s}\n");
    fs::create_symlink("a.yaml", bench.path("link.yaml"));
    CHECK(step_times(bench.sweep({"--json"})) == Times{2});
    fs::remove(bench.path("link.yaml"));
    fs::create_symlink("b.yaml", bench.path("link.yaml"));
    CHECK(step_times(bench.sweep({"--json"})) == Times{5});
  }
  SECTION("the same scenario in another folder") {
    const StudyBench bench("scenario: s.yaml\n");
    const std::string scenario =
        "cluster: {preset: ideal, gpus: 2}\nworkload: {kind: flows, file: flow.csv}\n";
    fs::create_directory(bench.path("b"));
    bench.put("s.yaml", scenario);
    bench.put("b/s.yaml", scenario);
    bench.put("b/flow.csv", flow_of("100000000000"));
    CHECK(step_times(bench.sweep({"--json"})) == Times{1});
    bench.put("study.yaml", "scenario: b/s.yaml\n");
    CHECK(step_times(bench.sweep({"--json"})) == Times{2});
  }
  SECTION("Chakra traces") {
    const StudyBench bench(
        "scenario:\n  cluster: {preset: h100, gpus: 4}\n  workload: {kind: chakra, prefix: "
        "trace}\n");
    const auto record = [&](const std::string& size) {
      REQUIRE(weft({"run", "examples/own-algorithm.yaml", "--set", "workload.size=" + size,
                    "--export-chakra", bench.path("trace")})
                  .status == 0);
      return step_times(bench.sweep({"--json"})).at(0);
    };
    const double small = record("64MiB");
    CHECK(redone(bench).empty());
    CHECK(record("256MiB") > 2 * small);
  }
}

TEST_CASE("A study leaves other people's files alone") {
  const StudyBench bench(one_flow);
  fs::create_directory(bench.path("out"));
  bench.put("out/notes.txt", "mine");
  bench.put("out/results.csv", "mine too");
  const Outcome refused = bench.sweep();
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, says("results.csv was not written by a study"));
  CHECK(bench.csv() == "mine too");

  fs::remove(bench.path("out/results.csv"));
  const std::string beside_result =
      "out/" + of_cases(bench.sweep({"--json"}), "folder").at(0) + "/plot.txt";
  bench.put(beside_result, "mine");
  CHECK(redone(bench, {"--json", "--backend", "analytical", "--replace"}) == Texts{"base"});
  CHECK(read_text_file(bench.path("out/notes.txt")) == "mine");
  CHECK(read_text_file(bench.path(beside_result)) == "mine");

  CHECK(bench.sweep({}, "out/notes.txt").status == 1);  // a file, not a folder
  CHECK(bench.sweep({}, "flow.csv").status == 2);       // and an input as well
}

TEST_CASE("A case that hangs times out alone, and is tried again") {
  const PipeBench bench("timeout: 3s\n");
  const Outcome outcome = bench.sweep({"--json", "-j", "1"});
  CHECK(outcome.status == 3);
  CHECK(of_cases(outcome, "error") == Texts{"-", "timed out after 3 s", "-"});
  CHECK(step_times(outcome) == Times{1, -1, 3});
  bench.replace_pipe();
  CHECK(redone(bench) == Texts{"file=pipe.csv"});
}

TEST_CASE("A case that crashes fails alone") {
  PipeBench bench;
  wrap_program(bench, "echo $$ >'" + bench.path("id") + "'");
  auto running = std::async(std::launch::async, [&] { return bench.sweep({"--json", "-j", "1"}); });
  const HeldPipe pipe = bench.await_reader();
  kill(std::stoi(read_text_file(bench.path("id"))), SIGKILL);
  const Outcome outcome = running.get();
  CHECK(outcome.status == 3);
  CHECK(of_cases(outcome, "status") == Texts{"ok", "failed", "ok"});
  CHECK_THAT(of_cases(outcome, "error").at(1), says("crashed with signal 9"));
}

TEST_CASE("A deadlock fails its case") {
  const StudyBench bench(R"(scenario:
  cluster: {preset: ideal, gpus: 2}
  workload: {kind: program, programs: [{ranks: 0, ops: [{all_reduce: 8}]}]}
)");
  const Outcome outcome = bench.sweep({"--json"});
  CHECK(outcome.status == 3);
  CHECK_THAT(of_cases(outcome, "error").at(0), says("deadlock"));
  CHECK(fs::exists(bench.path("out/" + of_cases(outcome, "folder").at(0) + "/scenario.yaml")));
}

TEST_CASE("Killed midway and run again, a study loses and repeats no finished case") {
  const int signal = GENERATE(SIGKILL, SIGTERM);
  const PipeBench bench;
  const auto files_named = [&](const std::string& ending) {
    return std::ranges::count_if(
        fs::recursive_directory_iterator(bench.path("out")),
        [&](const auto& entry) { return entry.path().native().ends_with(ending); });
  };
  tools::ChildProcess study(
      {WEFT_PROGRAM, "sweep", bench.path("study.yaml"), "--out", bench.path("out"), "-j", "1"});
  const HeldPipe pipe = bench.await_reader();
  eventually([&] { return files_named("status.json") == 1; });
  study.signal(signal);
  CHECK(study.wait().signal == signal);

  // The worker goes with its study, which leaves the pipe without a reader.
  pollfd watched{.fd = pipe.end()};
  CHECK(poll(&watched, 1, 60'000) == 1);
  CHECK(files_named(".tmp") == 0);

  bench.replace_pipe();
  CHECK(redone(bench) == Texts{"file=pipe.csv", "file=last.csv"});
  CHECK(bench.sweep({}, "unbroken").status == 0);
  CHECK(bench.csv() == bench.csv("unbroken"));
}

}  // namespace
}  // namespace weft::test
