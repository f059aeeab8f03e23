#include "api/refit/refit.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text_file.hpp"
#include "models/kernels/profiles.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

/// A source tree that holds only a plan, with its data beside it.
class RefitTree {
 public:
  explicit RefitTree(const std::string& plan) { write("tools/refit/plan.yaml", plan); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(top_.path(name)).parent_path());
    static_cast<void>(top_.write(name, text));
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return read_text_file(top_.path(name));
  }
  /// Returns what it prints.
  [[nodiscard]] std::string refit(const std::string& step) const {
    std::string lines;
    api::refit({top_.path(), top_.path("data"), step},
               [&](const std::string& line) { lines += line; });
    return lines;
  }

 private:
  test::TemporaryFolder top_;
};

TEST_CASE("a refit pools the rows of twin systems, and writes a preset for each") {
  const RefitTree tree(R"(
steps: [a100]
collectives:
  credit: Thanks to all.
  leave_out: [slow]
  same_as: {a100-40gb: a100}
  systems: {a100: {start: start.yaml, tables: [sweeps]}})");
  tree.write("tools/refit/start.yaml", "cluster: {}");
  // Each of two GPUs sends half of the buffer at 150 GB/s, which is half of NVLink's rate.
  tree.write("data/collectives/sweeps.csv",
             "source_id,collective,gpu,ranks,bytes,time_us\n"
             "one,all_gather,a100,2,30000000000,100000\n"
             "two,all_gather,a100-40gb,2,60000000000,200000\n"
             "slow1,all_gather,a100,2,30000000000,900000\n");
  CHECK_THAT(tree.refit("a100"), says("a100, fitted") && says("over 2 rows"));

  const std::string preset = tree.read("collectives/presets/a100.yaml");
  CHECK_THAT(preset, says("Source: sweeps.csv (2 rows)") &&
                         says("# Thanks to all.\nversion: 1\n") && !says("cluster:"));
  // So a buffer of 90 GB takes 0.3 s, which the built-in preset does not predict.
  const test::TemporaryFolder folder;
  const std::string unseen = folder.write(
      "t.csv", "collective,gpu,ranks,bytes,time_us\nall_gather,a100,2,90000000000,300000\n");
  CHECK(test::mean_error(unseen, folder.write("c.yaml", preset + "cluster: {preset: a100}\n")) <
        0.03);  // two rows do not quite outweigh the start
  CHECK(test::mean_error(unseen) > 0.2);
  CHECK(tree.read("collectives/presets/a100-40gb.yaml") ==
        "# Collectives on a100-40gb: the same as on a100" + preset.substr(preset.find('\n')));
  CHECK_THROWS_WITH(tree.refit("a10"), says("did you mean 'a100'"));
}

TEST_CASE("a refit replaces a GPU's figures in place, and keeps their comments") {
  const RefitTree tree(R"(
steps: [compute]
compute:
  kernels: {start: {gemm_efficiency: 0.8}, fits: [{gpus: [ideal], tables: [gemm]}]}
  assumed: [{owners: [ideal], start: {sustained_clock: 0.75}}]
  runs: [])");
  std::string preset = "compute:\n";
  for (const auto& parameter : models::gpu_parameters()) {
    preset += fmt::format("  {}: 9  # kept\n", parameter.key);
  }
  tree.write("models/presets/gpus/ideal.yaml", preset);
  // 2 x 10^12 FLOPs in 3,333 us is 600 of the ideal GPU's 1,000 TFLOP/s.
  tree.write("data/kernels/gemm.csv",
             "m,n,k,time_us\n10000,10000,10000,3333\n20000,10000,10000,6667\n"
             "30000,10000,10000,10000\n");
  CHECK_THAT(tree.refit("compute"), says("gemm") && says("over 3 rows"));

  const std::string rewritten = tree.read("models/presets/gpus/ideal.yaml");
  CHECK_THAT(rewritten,
             says("  sustained_clock: 0.75  # kept\n") && says("  host_slowness: 9  # kept\n"));
  Value document = test::yaml(rewritten);
  CHECK(Field(document)["compute"]["gemm_efficiency"].number(0) == Approx(0.6).epsilon(0.02));
}

TEST_CASE("the plan fits the systems before and after the transports, and training last") {
  const std::vector<std::string> steps = api::refit_steps(".");
  REQUIRE(steps.size() == 7 + 1 + 7 + 1);
  CHECK(steps[7] == "transports");
  CHECK(std::vector(steps.begin(), steps.begin() + 7) ==
        std::vector(steps.begin() + 8, steps.end() - 1));
  CHECK(steps.back() == "compute");
}

}  // namespace
}  // namespace weft::analysis
