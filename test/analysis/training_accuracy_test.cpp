// Holds the presets to the accuracy that docs/accuracy.md reports, with a little room.

#include <algorithm>

#include "analysis/calibration/compute/runs_summary.hpp"
#include "test/support/testing.hpp"

namespace weft::analysis {
namespace {

/// Any of the `free` keys of a workload counts as a part of its layout, and not of its job.
RunsSummary summary_of(const std::string& path, bool (*leave_out)(const TrainingRun&) = nullptr,
                       std::initializer_list<const char*> free = {}) {
  std::vector<TrainingRun> runs = read_training_runs(path);
  std::erase_if(runs, [&](const TrainingRun& run) {
    return (!run.scored() && run.fitted_in_memory != false) ||
           (leave_out != nullptr && leave_out(run));
  });
  ProgressMeter progress;
  std::vector<ScoredRun> scores;
  for (const TrainingRun& run : runs) {
    scores.push_back(score_run(run, {progress}));
    REQUIRE(scores.back().error.empty());
  }
  for (TrainingRun& run : runs) {
    for (const char* key : free) run.scenario.find("workload")->erase(key);
  }
  return summarize_runs(scores);
}

TEST_CASE("the B200 runs are predicted more closely than SimuMax predicts them", "[accuracy]") {
  const RunsSummary summary = summary_of("examples/calibration/b200_simumax.csv");
  CHECK(summary.time.rows == 43);
  CHECK(summary.time.mean < 0.025);
  CHECK(summary.time.worst < 0.07);
  CHECK(summary.memory.mean < 0.0045);
  CHECK(summary.memory.worst < 0.013);
  CHECK(summary.reserved.mean < 0.025);
}

TEST_CASE("published training runs are predicted within their bounds", "[accuracy]") {
  const auto [name, bound] = GENERATE(table<std::string, double>({
      {"nvidia_dgxc", 0.03},
      {"papers", 0.04},
      {"mosaic_fsdp", 0.055},
      {"vtrain_a100_single", 0.08},
      {"vtrain_a100_multi", 0.09},
  }));
  INFO(name);
  const auto path = test::shared_file("data/training/runs/" + name + ".csv");
  if (!path) return;
  const RunsSummary summary = summary_of(*path);
  CHECK(summary.time.rows > 10);
  CHECK(summary.time.mean < bound);
  if (name.starts_with("vtrain")) {
    CHECK(summary.layout_choice.rows > 0);
    CHECK(summary.layout_choice.mean < 0.04);
  }
}

TEST_CASE("Megatron-Bridge's runs are predicted within their bounds", "[accuracy]") {
  const auto path = test::shared_file("data/training/runs/nvidia_bridge.csv");
  if (!path) return;
  CHECK(summary_of(*path, [](const TrainingRun& run) { return run.has_experts(); }).time.mean <
        0.055);
  CHECK(summary_of(*path, [](const TrainingRun& run) { return !run.has_experts(); }).time.mean <
        0.11);
}

TEST_CASE("other frameworks' runs are predicted within their bounds", "[accuracy]") {
  const auto [name, bound] = GENERATE(table<std::string, double>(
      {{"nanotron", 0.08}, {"torchtitan", 0.10}, {"nemo_long_context", 0.10}}));
  INFO(name);
  const auto path = test::shared_file("data/training/other_stacks/" + name + ".csv");
  if (!path) return;
  const RunsSummary summary = summary_of(*path);
  CHECK(summary.time.rows > 8);
  CHECK(summary.time.mean < bound);
  if (name != "nemo_long_context") {
    CHECK(summary.reserved.rows > 10);
    CHECK(summary.reserved.mean < 0.08);
  }
}

TEST_CASE("Aleph Alpha's runs, to which nothing is fitted, are predicted and mostly fit as told",
          "[accuracy][slow]") {
  const auto path = test::shared_file("data/training/other_stacks/aleph_alpha.csv");
  if (!path) return;
  const RunsSummary summary = summary_of(*path,
                                         [](const TrainingRun& run) {
                                           return !run.scenario.find("workload")
                                                       ->find("attention_kernel")
                                                       ->text()
                                                       .starts_with("flash");
                                         },
                                         {"attention_kernel", "fused_norm"});
  CHECK(summary.time.rows == 223);
  CHECK(summary.time.mean < 0.13);
  CHECK(summary.fits.agreeing > 0.88 * summary.fits.rows);
  CHECK(summary.fits.jobs == 6);
  CHECK(summary.fits.best_ran == 6);
  CHECK(summary.range.coverage > 0.7);
  CHECK(summary.range.median_width < 0.35);
}

}  // namespace
}  // namespace weft::analysis
