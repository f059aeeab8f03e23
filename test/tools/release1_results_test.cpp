// What release 1.0.0 stored is still its user's, whatever has become of the defaults.

#include <filesystem>

#include "test/tools/sweeping.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

const std::string slow_case = "cases/25GB-s-56cf8a5fcbebd0ed/";

/// The project in sweep_release1/, whose stored scenarios a test may rewrite.
struct FormerBench : StudyBench {
  FormerBench() : StudyBench("") {
    fs::copy("test/tools/sweep_release1", path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = read_text_file(path(name));
    const std::size_t at = text.find(from);
    REQUIRE(at != std::string::npos);
    put(name, text.replace(at, from.size(), to));
  }
  void edit_stored(const std::string& from, const std::string& to) const {
    edit("out/" + slow_case + "scenario.yaml", from, to);
    edit("out/cases/100GB-s-bab0c0e75535c590/scenario.yaml", from, to);
  }
  void check_kept_out() const {
    const auto before = files_in(path());
    const Outcome outcome = sweep();
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, says("as Weft 1.0.0 ran it"));
    CHECK(files_in(path()) == before);
  }
};

TEST_CASE("A folder from release 1.0.0 opens though defaults and presets have changed") {
  const FormerBench bench;
  bench.edit_stored("    launch: 0", "    launch: 7us");
  bench.edit_stored("      efficiency: 1", "      efficiency: 0.9");
  bench.edit_stored("    drift: 0\n", "");
  bench.edit_stored("radix: 64", "radix: 32");
  bench.edit_stored("routing: adaptive", "routing: ecmp");
  bench.edit_stored("nvlink_bandwidth: 500GB/s", "nvlink_bandwidth: 450GB/s");
  bench.edit("out/cases/fast-7bc56c5143f8a1ec/status.json", "is not a rate", "is no rate");
  const Outcome merged = bench.sweep({"--merge"});
  CHECK(merged.status == 0);
  CHECK_THAT(merged.err, says("3 cases came from an earlier release"));
  CHECK(of_cases(bench.sweep({"--merge", "--json"}), "status") == Texts{"ok", "ok", "invalid"});
}

TEST_CASE("A folder from release 1.0.0 opens though its study sets a key that is now converted") {
  const FormerBench bench;
  bench.edit("study.yaml", "sweep:", "set: {collectives.profile.infiniband.post: 3us}\nsweep:");
  // That release put the user's keys first.
  bench.edit_stored(
      "    infiniband:\n      latency: 0\n      flush: 0\n      post: 0\n      efficiency: 1\n"
      "      p2p_efficiency: 1\n      tree_efficiency: 1\n      sharp_efficiency: 1\n",
      "  library: nccl\n  pxn: true\n  rules: []\nversion: 1\n");
  bench.edit_stored(
      "version: 1\ncollectives:\n  library: nccl\n  pxn: true\n  rules: []\n  profile:\n",
      "collectives:\n  profile:\n    infiniband:\n      post: 3us\n      latency: 0\n");
  SECTION("as it was") {
    CHECK(bench.sweep({"--merge"}).status == 0);
  }
  SECTION("but not once its value is changed") {
    bench.edit("study.yaml", "post: 3us", "post: 4us");
    bench.check_kept_out();
  }
}

TEST_CASE("A run redoes the cases of release 1.0.0, and keeps a copy of them") {
  const FormerBench bench;
  bench.edit("out/" + slow_case + "result.json", "\"step_time_s\": 2", "\"step_time_s\": 3");
  const auto before = files_in(bench.path("out"));
  const Outcome outcome = bench.sweep({"--json"});
  CHECK(step_times(outcome) == std::vector<double>{2, 0.5, -1});
  CHECK_THAT(outcome.err, says("out/release-1.0.0"));
  CHECK_THAT(bench.sweep().err, !says("release-1.0.0"));
  for (const auto& [path, content] : before) {
    const fs::path name = fs::relative(path, bench.path("out"));
    if (name == "weft-sweep.yaml") continue;
    CHECK(read_text_file(bench.path("out/release-1.0.0") / name) == content);
  }
}

TEST_CASE("A folder from release 1.0.0 is refused once a setting is added, changed or dropped") {
  const FormerBench bench;
  SECTION("added") {
    bench.edit("study.yaml", "sweep:", "set: {collectives.buffer_size: 8MiB}\nsweep:");
  }
  SECTION("changed") {
    bench.edit("study.yaml", "gpus: 2", "gpus: 3");
  }
  // Each stands where that release put it.
  SECTION("dropped, before one that stays") {
    bench.edit_stored("  transport: infiniband\n", "");
    bench.edit_stored("  gpus: 2\n", "  gpus: 2\n  transport: roce\n");
  }
  SECTION("dropped, after all that stay") {
    bench.edit_stored("  nvls: false\n", "");
    bench.edit_stored("  gpus_per_node: 1\n", "  nvls: true\n  gpus_per_node: 1\n");
  }
  SECTION("dropped, from the place of its default") {
    bench.edit_stored("gpus_per_node: 1", "gpus_per_node: 2");
  }
  SECTION("dropped, with its section") {
    bench.edit_stored("simulation:\n  backend: flow\n  fold: true\n  seed: 1\n", "");
    bench.edit_stored("version: 1\n",
                      "simulation:\n  backend: analytical\n  fold: true\n  seed: 1\nversion: 1\n");
  }
  bench.check_kept_out();
}

TEST_CASE("A result of release 1.0.0 differs from today's only by what its user changed") {
  const FormerBench bench;
  const std::string old = "out/" + slow_case + "result.json";
  bench.edit(old, "\"simple_rate\": \"unlimited\"", "\"simple_rate\": \"20GB/s\"");
  const auto compare_with = [&](const std::string& more) {
    bench.put("now.yaml",
              "cluster: {preset: ideal, gpus: 2, nic_bandwidth: 25GB/s}\n"
              "workload: {kind: flows, file: flow.csv}\n" +
                  more);
    bench.put("now.json", weft({"run", bench.path("now.yaml"), "--json"}).out);
    const Outcome outcome = weft({"compare", bench.path(old), bench.path("now.json"), "--json"});
    CHECK_THAT(outcome.err, says("whose models may differ"));
    Texts keys;
    const Value comparison = outcome.json();
    for (const Value& key : find_dotted(comparison, "results.0.set")->children()) {
      if (key.key() != "workload.file") keys.push_back(key.key());  // the project has moved
    }
    return std::pair(keys, outcome.err);
  };
  const auto [unchanged, warnings] = compare_with("");
  CHECK(unchanged.empty());
  CHECK_THAT(warnings, says("defaults that have changed since: collectives.profile.simple_rate"));
  CHECK(compare_with("collectives: {buffer_size: 8MiB, profile: {simple_rate: 9GB/s}}").first ==
        Texts{"collectives.buffer_size", "collectives.profile.simple_rate"});
}

}  // namespace
}  // namespace weft::test
