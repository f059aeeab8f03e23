#include <cmath>

#include "analysis/calibration/refit/range_fit.hpp"
#include "core/json.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

using test::number;

/// A small model, with round errors.
Value ranged_run(std::vector<std::string> settings = {}) {
  std::vector<std::string> words{"run", "examples/llama3-70b.yaml"};
  settings.insert(settings.begin(),
                  {"cluster.gpus=8", "workload.model=llama3-8b", "workload.model.layers=4",
                   "workload.parallel={}", "workload.global_batch=64",
                   "workload.stack={layout_error: 0.03, waiting_error: 0}",
                   "compute={machine_error: 0.04, measured_gpus: 8}"});
  for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
  return test::weft_json(words);
}

double half_range(const Value& result) {
  return std::log(number(result, "step_time_high_s") / number(result, "step_time_low_s")) / 2;
}

TEST_CASE("independent errors add as squares, on both sides of the step time") {
  const Value result = ranged_run();
  CHECK(number(result, "step_time_high_s") ==
        Approx(number(result, "step_time_s") * std::exp(0.05)));
  CHECK(number(result, "step_time_low_s") ==
        Approx(number(result, "step_time_s") / std::exp(0.05)));
}

TEST_CASE("the range widens as a scenario leaves what was measured, and says how") {
  // Two doublings, of 2% each.
  const Value larger = ranged_run({"cluster.gpus=32"});
  CHECK(half_range(larger) == Approx(std::hypot(0.05, 0.04)));
  CHECK(test::list(*larger.find("step_time_error"), "unmeasured").at(0).text() ==
        "more than 8 such GPUs");
  CHECK(half_range(ranged_run({"workload.parallel={pp: 2}", "workload.schedule=zero_bubble"})) ==
        Approx(std::hypot(0.05, 0.05)));
  CHECK(half_range(ranged_run({"workload.stack.measured=false",
                               "workload.stack.software_error=0.12"})) == Approx(0.13));
}

TEST_CASE("the error of expert kernels is shared by all of a model's layouts") {
  const Value result = ranged_run({"workload.model=mixtral-8x7b", "workload.model.layers=4",
                                   "workload.stack.expert_error=0.12"});
  CHECK(half_range(result) == Approx(0.13));
  CHECK(number(*result.find("step_time_error"), "layout") == Approx(0.03));
}

TEST_CASE("a step that waits is less sure by the share that it waits") {
  const Value result =
      ranged_run({"workload.stack.waiting_error=0.5", "workload.parallel={tp: 8}"});
  const Value& parts = *result.find("breakdown_s");
  const double busy = number(parts, "compute") + number(parts, "optimizer");
  const double waiting = 1 - busy / number(result, "step_time_s");
  CHECK(waiting > 0.1);
  CHECK(half_range(result) == Approx(std::hypot(0.05, 0.5 * waiting)));
}

TEST_CASE("calibration leaves the error of a layout that its runs did not have") {
  const auto with = [](const std::string& layouts) {
    return half_range(
        ranged_run({"compute.calibrated={error: 0.01, gpus: 8, seq_length: 8192, experts: false, "
                    "stacks: [megatron-core], precisions: [bf16], layouts: [" +
                    layouts + "]}"}));
  };
  CHECK(with("tp1 cp1 pp1 ep1") == Approx(0.01));
  CHECK(with("tp2 cp1 pp1 ep1") == Approx(0.03));
  CHECK(with("tp2 cp1 pp1 ep1, tp4 cp1 pp1 ep1") == Approx(std::sqrt((1e-4 + 9e-4) / 2)));
}

TEST_CASE("a run with a model has a range in place of a warning about its size") {
  const Value result =
      test::weft_json({"run", "examples/llama3-70b.yaml", "--set", "cluster.gpus=512"});
  CHECK(test::list(result, "warnings").empty());
  CHECK(half_range(result) > 0.02);
}

TEST_CASE("a comparison says when two results cannot be told apart") {
  const test::TemporaryFolder folder;
  const auto compare = [&](const std::string& setting) {
    return test::weft({"compare", folder.write("a.json", to_json(ranged_run())),
                       folder.write("b.json", to_json(ranged_run({setting})))})
        .out;
  };
  // Layouts on one machine differ by hypot(3%, 3%) for nothing.
  CHECK_THAT(compare("workload.micro_batch=2"), says("cannot be told apart"));
  CHECK_THAT(compare("workload.recompute=full"), !says("told apart"));
  // The same work with less power is slower, by however little more than repeats differ.
  CHECK_THAT(compare("compute.power_limit=640W"), !says("told apart"));
  // H800 is the same GPU, so only its links count. H200 is another, with an error of its own.
  const auto against = [&](const std::string& preset) {
    const std::string layout = "workload.parallel={tp: 2}";
    return test::weft(
               {"compare", folder.write("a.json", to_json(ranged_run({layout}))),
                folder.write("b.json", to_json(ranged_run({layout, "cluster.preset=" + preset})))})
        .out;
  };
  CHECK_THAT(against("h800"), !says("told apart"));
  CHECK_THAT(against("h200"), says("told apart"));
}

TEST_CASE("the fitted range holds four in five of the misses") {
  std::vector<HeldOutMiss> misses;
  // Evenly from 0.1% to 10% within a table, and up to 20% across tables.
  const TrainingRun run;
  for (int i = 1; i <= 100; ++i) misses.push_back({&run, i / 1000.0, -i / 500.0});
  const ProfileSettings found = fit_range({{"layout_error"}, {"machine_error"}}, misses);
  CHECK(found[0].value == Approx(0.08).margin(0.002));
  // 160 of the 200 are within 12%, which is hypot(8%, 8.9%).
  CHECK(found[1].value == Approx(0.089).margin(0.004));
}

}  // namespace
}  // namespace weft::analysis
