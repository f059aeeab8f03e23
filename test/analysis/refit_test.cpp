#include "api/refit/refit.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "analysis/calibration/refit/refit.hpp"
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
  [[nodiscard]] std::string top() const { return top_.path(); }
  /// Returns what it prints.
  [[nodiscard]] std::string refit(const std::string& step, bool validate = false) const {
    std::string lines;
    api::refit({top_.path(), top_.path("data"), step, validate},
               [&](const std::string& line) { lines += line; });
    return lines;
  }

 private:
  test::TemporaryFolder top_;
};

TEST_CASE("a refit pools the rows of the systems that share a figure, and rewrites its line") {
  const RefitTree tree(R"(
steps: [links]
collectives:
  leave_out: [slow]
  fits: {links: {presets: {a100: start.yaml}, tables: [sweeps]}})");
  tree.write("tools/refit/start.yaml", R"(
collectives: {profile: {nvlink_efficiency: 0.8, nvls_step: 3us, fork_rate: 1GB/s}})");
  tree.write("collectives/presets/a100.yaml", "");
  // Each of two GPUs sends half of the buffer at 150 GB/s, which is half of NVLink's rate.
  tree.write("data/collectives/sweeps.csv",
             "source_id,collective,gpu,ranks,bytes,time_us\n"
             "one,all_gather,a100,2,30000000000,100000\n"
             "two,all_gather,a100-40gb,2,60000000000,200000\n"
             "slow1,all_gather,a100,2,30000000000,900000\n");

  CHECK_THAT(tree.refit("links"), says("links, fitted") && says("over 2 rows"));
  const std::string preset = tree.read("collectives/presets/a100.yaml");
  // The rows say nothing of NVLS, and what is measured is never fitted.
  CHECK_THAT(preset, says("  # fitted: share of NVLink's nominal rate\n") &&
                         says("    nvls_step: 3us  # assumed: ") &&
                         says("    fork_rate: 4.45GB/s  # measured: "));
  // So a buffer of 90 GB takes 0.3 s, which the built-in preset does not predict.
  const test::TemporaryFolder folder;
  const std::string unseen = folder.write(
      "t.csv", "collective,gpu,ranks,bytes,time_us\nall_gather,a100,2,90000000000,300000\n");
  CHECK(test::mean_error(unseen, folder.write("c.yaml", preset + "cluster: {preset: a100}\n")) <
        0.03);  // two rows do not quite outweigh the start
  CHECK(test::mean_error(unseen) > 0.2);
  CHECK_THROWS_WITH(tree.refit("link"), says("did you mean 'links'"));
}

TEST_CASE("a validation predicts each group of rows from the others alone") {
  const std::string by = GENERATE("{fast: one, slow: [two]}", "preset", "ranks");
  const RefitTree tree(fmt::format(R"(
steps: [links]
collectives:
  leave_out: []
  fits:
    links: {{presets: {{a100: start.yaml}}, tables: [sweeps], hold_out: {{each: {{by: {}}}}}}})",
                                   by));
  tree.write("tools/refit/start.yaml", "collectives: {profile: {nvlink_efficiency: 0.25}}");
  tree.write("collectives/presets/a100.yaml", "");
  // Two GPUs send half of their buffers at 100 GB/s, and four send three quarters at 50 GB/s.
  tree.write("data/collectives/sweeps.csv",
             "source_id,collective,gpu,ranks,bytes,time_us\n"
             "one,all_gather,a100,2,40000000000,200000\n"
             "two,all_gather,a100-40gb,4,40000000000,600000\n");

  std::vector<double> biases;
  refit_step("links", {tree.top(), tree.top() + "/data", true,
                       [&](const std::string& /*what*/, const ErrorStatistics& errors) {
                         biases.push_back(errors.bias);
                       }});
  // The fit to both, each left out, and those two together.
  REQUIRE(biases.size() == 4);
  // Each is predicted at the other's rate, but for the preset's overheads.
  CHECK(biases[1] == Approx(1).margin(0.1));
  CHECK(biases[2] == Approx(-0.5).margin(0.05));
  CHECK_THAT(tree.refit("links", true), says("each, without ") && says("% median, "));
}

TEST_CASE("a refit replaces a GPU's figures in place, and keeps their comments") {
  const RefitTree tree(R"(
steps: [compute]
compute:
  kernels:
    tables: {ideal: [gemm]}
    fit: [{in: [ideal], start: {gemm_efficiency: 0.8, attention_ramp: 75}}])");
  std::string preset = "compute:\n";
  for (const auto& parameter : models::gpu_parameters()) {
    preset += fmt::format("  {}: 9  # fitted: kept\n", parameter.key);
  }
  tree.write("models/presets/gpus/ideal.yaml", preset);
  // 2 x 10^12 FLOPs in 3,333 us is 600 of the ideal GPU's 1,000 TFLOP/s.
  tree.write("data/kernels/gemm.csv",
             "m,n,k,time_us\n10000,10000,10000,3333\n20000,10000,10000,6667\n"
             "30000,10000,10000,10000\n");
  CHECK_THAT(tree.refit("compute"), says("gemm") && says("over 3 rows"));

  const std::string rewritten = tree.read("models/presets/gpus/ideal.yaml");
  CHECK_THAT(rewritten, says("  attention_ramp: 75  # assumed: kept\n") &&
                            says("  host_slowness: 9  # fitted: kept\n"));
  Value document = test::yaml(rewritten);
  CHECK(Field(document)["compute"]["gemm_efficiency"].number(0) == Approx(0.6).epsilon(0.02));
}

TEST_CASE("the plan fits NCCL before the engines that hand over to it, and training last") {
  const std::vector<std::string> steps = api::refit_steps(".");
  REQUIRE(steps.size() >= 3);
  CHECK(steps[0] == "nccl");
  CHECK(steps[1] == "engines");
  CHECK(steps.back() == "serving");
}

}  // namespace
}  // namespace weft::analysis
