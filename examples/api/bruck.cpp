// Adds Bruck's all-gather to Weft, times it against NCCL's ring, and tries it in a training step.
// It also runs one of the `weft` program's commands.
// usage: bruck [SCENARIO]

#include <algorithm>
#include <cstdio>
#include <fstream>

#include <weft/weft.hpp>

namespace {

/// It takes ceil(log2 n) steps on any n ranks. Before the step of distance d, a rank has the d
/// chunks from its own upwards, and it sends them d ranks down.
weft::Plan bruck(weft::Operation /*all_gather*/, int n) {
  weft::Plan plan{n, {}};
  for (int distance = 1; distance < n; distance *= 2) {
    std::vector<weft::Message>& step = plan.steps.emplace_back();
    for (int from = 0; from < n; ++from) {
      for (int i = 0; i < std::min(distance, n - distance); ++i) {
        step.push_back({from, (from + n - distance) % n, (from + i) % n});
      }
    }
  }
  return plan;
}

/// As `weft topology --cluster h100 --gpus 48 --svg bruck.svg` does.
void show_fabric() {
  const weft::Result result =
      weft::run_command("topology", {{"cluster", "h100"}, {"gpus", "48"}, {"svg", "bruck.svg"}});
  std::printf("%s\n", result.summary().c_str());
}

void compare_with_ring() {
  weft::Scenario scenario = weft::Scenario::from_text(R"(
    cluster: {preset: h100, gpus: 48}
    workload: {kind: collective, op: all_gather}
  )");
  scenario.add_algorithm("bruck", {weft::Operation::all_gather}, bruck);
  for (const char* size : {"48KiB", "48MiB"}) {
    for (const char* rules : {"[{algorithm: ring}]", "[{algorithm: bruck}]"}) {
      scenario.set("workload.size", size).set("collectives.rules", rules);
      const weft::Result result = weft::simulate(scenario);
      std::printf("%s by %-5s %8.1f us\n", size, result.text("transfers.0.algorithm").c_str(),
                  result.step_time_s() * 1e6);
    }
  }
  weft::simulate(scenario, "bruck.pftrace");  // the last of them again, with a timeline
}

void train(weft::Scenario scenario) {
  scenario.add_algorithm("bruck", {weft::Operation::all_gather}, bruck);
  scenario.set("collectives.rules", "[{group: dp, algorithm: bruck}]");
  const weft::Result result = weft::simulate(scenario);
  std::printf("A step takes %.3f s at an MFU of %.1f%%, and %s in memory.\n", result.step_time_s(),
              100 * result.number("mfu"),
              result.boolean("fits_in_memory") ? "fits" : "does not fit");
  for (const std::string& warning : result.warnings())
    std::printf("warning: %s\n", warning.c_str());
  std::ofstream("bruck.json") << result.json();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::printf("Weft %s\n", std::string(weft::version()).c_str());
    show_fabric();
    compare_with_ring();
    train(argc > 1 ? weft::Scenario::from_file(argv[1])
                   : weft::Scenario::from_recipe("llama3-405b-b200-fp8_cs-v2"));
  } catch (const weft::InputError& error) {
    std::fprintf(stderr, "bad input: %s\n", error.what());
    return 2;
  } catch (const weft::RunError& error) {
    std::fprintf(stderr, "the run failed: %s\n", error.what());
    return 1;
  }
}
