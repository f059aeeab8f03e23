// Services whose every step takes 10 ms, so that their schedules can be followed by hand.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "core/yaml.hpp"
#include "simulation/override.hpp"
#include "simulation/serving/document.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"
#include "test/support/testing.hpp"

namespace weft::test {

/// Its GPU takes next to no time, and the host only its gap between steps. A token takes 4,096
/// bytes of the cache: 2 layers, keys and values, 8 heads of 64, in 16 bits. Its links move 50
/// GB/s.
inline const std::string steady_service = R"(
cluster: {preset: ideal, gpus: 1}
compute: {bf16_tflops: 1e9, memory_bandwidth: 1e6TB/s, multiprocessor_bandwidth: 1e6TB/s, host_slowness: 1}
workload:
  kind: serving
  model: {layers: 2, hidden: 512, ffn: 512, heads: 8, vocab: 128}
  engine: {step_gap: 10ms, launch_time: 0, expert_launch_time: 0, exchange_wait: 0, step_host_time: 0,
           request_host_time: 0, intake_time: 0, tokenize_time: 0, chunk_time: 0, response_time: 0}
  scheduler: {overlap: false}
)";

inline const std::string steady_experts =
    "model={layers: 2, hidden: 512, heads: 8, vocab: 128, experts: 8, top_k: 2, expert_ffn: 512}";

/// Each setting is as for --set. One that is not of the cluster or the simulation is of the
/// workload.
inline Value steady_document(const std::vector<std::string>& settings) {
  Value document = yaml(steady_service);
  for (const std::string& each : settings) {
    const bool is_whole = each.starts_with("cluster") || each.starts_with("simulation") ||
                          each.starts_with("compute");
    simulation::apply_override(document, is_whole ? each : "workload." + each);
  }
  return document;
}

struct Served {
  simulation::Scenario scenario;
  simulation::ServingResult result;
  simulation::ServingSummary summary;

  explicit Served(const std::vector<std::string>& settings)
      : scenario(simulation::read_scenario(steady_document(settings))),
        result(simulation::serve(scenario)),
        summary(simulation::summarise(*scenario.workload.serving, result)) {}

  /// Of each request, in steps of 10 ms to two decimals.
  [[nodiscard]] std::vector<double> steps(Time simulation::Journey::* moment) const {
    std::vector<double> all;
    for (const simulation::Journey& journey : result.journeys)
      all.push_back(std::round(journey.*moment / 100_us) / 100);
    return all;
  }
  [[nodiscard]] std::vector<double> firsts() const {
    return steps(&simulation::Journey::first_token);
  }
  [[nodiscard]] std::vector<double> lasts() const {
    return steps(&simulation::Journey::last_token);
  }
};

struct Asked {
  double milliseconds;
  int input;
  int output;
};

inline Served served(const std::vector<Asked>& requests, std::vector<std::string> settings) {
  const TemporaryFolder folder;
  std::string table = "arrival_s,input_tokens,output_tokens\n";
  for (const Asked& each : requests)
    table += fmt::format("{},{},{}\n", each.milliseconds / 1000, each.input, each.output);
  settings.push_back("requests.file=" + folder.write("trace.csv", table));
  return Served(settings);
}

using Steps = std::vector<double>;

}  // namespace weft::test
