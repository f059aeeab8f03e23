// Where `library: best` is the default, and what results say of the library's choices.

#include <fmt/core.h>

#include "core/dotted.hpp"
#include "core/text.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

constexpr std::string_view sharded_training = R"(version: 1
cluster: {preset: b300, gpus: 576}
# With proxies that cost nothing, more channels are pure gain.
collectives: {profile: {infiniband: {message: 0, ll_message: 0}}}
workload: {kind: training, model: llama3-8b, seq_length: 4096, global_batch: 576, data_parallel: fsdp}
)";

std::string field_in(const test::Outcome& outcome, std::string_view path) {
  const Value document = outcome.json();
  const Value* found = find_dotted(document, path);
  return found != nullptr ? found->text() : "";
}

double seconds_in(const test::Outcome& outcome, std::string_view path) {
  return to_number(field_in(outcome, path)).value_or(-1);
}

}  // namespace

TEST_CASE("a torus uses all its ports unless NCCL is asked for") {
  const auto all_reduce = [](const std::string& setting) {
    return test::weft(
        {"collective", "all_reduce", "--cluster", "ideal", "--gpus", "64", "-b", "1G", "-e", "1G",
         "--json", "--set", "cluster.nic_bandwidth=300GB/s", "--set",
         "cluster.fabric={kind: torus, dimensions: [4, 4, 4], link_bandwidth: 50GB/s}", "--set",
         setting});
  };
  const double one_port = 2 * 63.0 / 64 * (1_GiB).real() / 50e9;
  CHECK(seconds_in(all_reduce("collectives.pxn=true"), "rows.0.time_s") == Approx(one_port / 6));
  CHECK(seconds_in(all_reduce("collectives.library=nccl"), "rows.0.time_s") == Approx(one_port));
}

TEST_CASE("an ASTRA-sim network is reduced dimension by dimension, or better") {
  const test::TemporaryFolder folder;
  const std::string network = folder.write(
      "network.yml",
      "topology: [Switch, Ring]\nnpus_count: [8, 2]\nbandwidth: [320, 40]\nlatency: [0, 0]\n");
  const auto time_by = [&network](const char* algorithm) {
    return seconds_in(
        test::weft({"collective", "all_reduce", "--cluster", network, "-b", "1G", "-e", "1G",
                    "--json", "--set", "cluster.preset=ideal", "--algorithm", algorithm}),
        "rows.0.time_s");
  };
  const double size = (1_GiB).real();
  CHECK(time_by("hierarchical") == Approx(2 * size * (7 / 8.0 / 320e9 + 1 / 16.0 / 40e9)));
  // Both dimensions at once, with every port full.
  CHECK(time_by("auto") == Approx(2 * size * 15 / 16 / 360e9).epsilon(0.01));
}

TEST_CASE("a faster NIC is credited only with what the hardware gains") {
  const test::TemporaryFolder folder;
  const std::string scenario = folder.write("fsdp.yaml", sharded_training);
  const auto run = [&](const std::string& rate, const std::string& library) {
    return test::weft({"run", scenario, "--json", "--set", "cluster.nic_bandwidth=" + rate, "--set",
                       "collectives.library=" + library});
  };
  const auto step = [](const test::Outcome& outcome) { return seconds_in(outcome, "step_time_s"); };
  const test::Outcome slow = run("400Gb/s", "nccl");
  const test::Outcome fast = run("800Gb/s", "nccl");
  const test::Outcome slow_at_best = run("400Gb/s", "best");
  CHECK(step(slow) / step(fast) > 1.2);
  CHECK(step(slow_at_best) / step(run("800Gb/s", "best")) < 1.1);

  CHECK(seconds_in(slow, "library_best.saves_s") == Approx(step(slow) - step(slow_at_best)));
  CHECK(field_in(slow_at_best, "library_best.saves_s").empty());
  CHECK_THAT(test::weft({"run", scenario}).out, says("collectives.library: best would save"));

  const std::string change = "the library's choice differs: all_gather of ";
  const std::string first = folder.write("slow.json", slow.out);
  CHECK_THAT(
      test::weft({"compare", first, folder.write("fast.json", fast.out)}).err,
      says(change) && says("on 16 channels with nic_bandwidth=400Gb/s") && says("on 32 channels"));
  CHECK_THAT(test::weft({"compare", first, folder.write("best.json", slow_at_best.out)}).err,
             !says(change));
  const std::string study = folder.write(
      "study.yaml",
      "{version: 1, scenario: fsdp.yaml, sweep: {cluster.nic_bandwidth: [400Gb/s, 800Gb/s]}}");
  CHECK_THAT(test::weft({"sweep", study, "--out", folder.path("out")}).err, says(change));
}

TEST_CASE("a comparison says so when the fabric has changed the library too") {
  const test::TemporaryFolder folder;
  const std::string study =
      folder.write("study.yaml",
                   "{version: 1, scenario: {cluster: {preset: h100, gpus: 32}, workload: {kind: "
                   "collective, op: all_reduce, size: 1GiB}}, "
                   "sweep: {cluster.fabric.kind: [fat_tree, torus]}}");
  CHECK_THAT(test::weft({"sweep", study, "--out", folder.path("out")}).err,
             says("The library itself differs (best, nccl)"));
}

TEST_CASE("a group borrows links from idle neighbours, but not from other jobs") {
  // A row of a 4 x 4 torus gathers 3/4 of 400 MB over its own two ports, or over all four.
  const test::TemporaryFolder folder;
  const auto step = [&folder](const std::string& work) {
    const std::string scenario =
        folder.write("s.yaml",
                     "version: 1\ncluster: {preset: ideal, gpus: 16, nic_bandwidth: 200GB/s, "
                     "fabric: {kind: torus, link_bandwidth: 50GB/s}}\n" +
                         work);
    return seconds_in(test::weft({"run", scenario, "--json"}), "step_time_s");
  };
  const auto jobs = [](const std::vector<int>& sizes) {
    std::string text = "jobs:\n";
    for (const int gpus : sizes) {
      text += fmt::format(
          "- {{name: j{}, gpus: {}, workload: {{kind: collective, op: all_gather, size: {}}}}}\n",
          text.size(), gpus, gpus == 4 ? "400MB" : "1MB");
    }
    return text;
  };
  CHECK(step(jobs({4, 4, 4, 4})) == Approx(3e-3));
  CHECK(step(jobs({4, 12})) == Approx(3e-3).epsilon(0.01));
  CHECK(step("workload: {kind: program, groups: {row: [0-3, 4-7, 8-11, 12-15]}, programs: [{ranks: "
             "0-3, ops: "
             "[{all_gather: 400MB, group: row}]}]}") == Approx(1.5e-3).epsilon(0.01));
}

TEST_CASE("a file that names one group's paths is not tried on its neighbours") {
  const test::TemporaryFolder folder;
  const std::string list =
      folder.write("list.yaml",
                   "{version: 1, op: broadcast, ranks: 2, chunks: 1, transfers: [{step: 0, from: "
                   "0, to: 1, chunk: 0, via: node3/nic0}]}");
  const std::string scenario = folder.write("s.yaml", fmt::format(R"(version: 1
cluster: {{preset: ideal, gpus: 4, fabric: {{kind: torus, dimensions: [4]}}}}
collectives: {{rules: [{{group: b, algorithm: {}}}]}}
workload:
  kind: program
  groups: {{a: [0-1], b: [2-3]}}
  programs:
    - {{ranks: 0-1, ops: [{{broadcast: 50MB, group: a}}]}}
    - {{ranks: 2-3, ops: [{{broadcast: 50MB, group: b}}]}})",
                                                                  list));
  CHECK(seconds_in(test::weft({"run", scenario, "--json"}), "step_time_s") == Approx(1e-3));
}

TEST_CASE("a step that best would hardly shorten says nothing of it") {
  CHECK_THAT(test::weft({"run", "examples/llama3-70b.yaml"}).out,
             says("Step time") && !says("would save"));
}

TEST_CASE("best does not let a transfer crowd out a pipeline's sends for next to nothing",
          "[slow]") {
  const auto step = [](const char* setting) {
    return seconds_in(
        test::weft({"run", "examples/llama3-405b-16k.yaml", "--json", "--set", setting}),
        "step_time_s");
  };
  CHECK(step("collectives.library=best") <= step("collectives.library=nccl"));
}

}  // namespace weft::analysis
