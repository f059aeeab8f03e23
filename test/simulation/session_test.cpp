#include "simulation/session.hpp"

#include <fmt/core.h>

#include "core/json.hpp"
#include "simulation/result_fields.hpp"
#include "test/backends/recording.hpp"
#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

Scenario training_on_64(const std::string& cluster,
                        const std::string& parallel = "{tp: 8, pp: 2}") {
  return read_scenario(test::yaml(fmt::format(R"(
cluster: {{preset: h100, gpus: 64, fabric: {{ports_per_leaf: 4}}, {}}}
collectives: {{rules: [{{group: pp, protocol: simple}}]}}
workload:
  {{kind: training, model: {{preset: llama3-8b, layers: 4}}, seq_length: 1024, global_batch: 16,
   parallel: {}}})",
                                              cluster, parallel)));
}

std::string json_of(const Scenario& scenario, const Result& result) {
  Value fields = result_fields(scenario, result);
  fields.erase("stats");
  return to_json(fields);
}

}  // namespace

TEST_CASE("a session gives each step the result that it would have had alone") {
  const Scenario piped = training_on_64("");
  const Scenario flat = training_on_64("", "{tp: 8}");
  Session session(piped);
  for (const Scenario* scenario : {&piped, &flat, &piped, &piped, &flat}) {
    const Result shared = session.run(step_of(*scenario));
    const Result alone = simulate(*scenario);
    CHECK(json_of(*scenario, shared) == json_of(*scenario, alone));
    CHECK(shared.warnings == alone.warnings);
    // The rule matches only where there is a pipeline.
    CHECK(shared.warnings.size() == (scenario == &flat ? 1 : 0));
  }
}

TEST_CASE("a fault that begins after the step has ended costs nothing") {
  const std::string fault =
      GENERATE("nic: 3, speed: 0.5", "nic: 3, speed: 0", "gpu: 9, speed: 0.5",
               "switch: spine1, speed: 0", "link: [leaf0, spine0], speed: 0.5");
  CAPTURE(fault);
  const Result healthy = simulate(training_on_64(""));
  const Result late = simulate(training_on_64("faults: [{" + fault + ", at: 100s}]"));
  CHECK(late.step_time == healthy.step_time);
  CHECK(late.events == healthy.events);
  CHECK(late.replayed_ranks == healthy.replayed_ranks);
  CHECK(late.replayed_ranks < 64);
  CHECK_THAT(late.warnings.at(0), says("after the step has ended"));

  const Result early = simulate(training_on_64("faults: [{" + fault + ", at: 1ms}]"));
  CHECK(early.step_time > healthy.step_time);
  CHECK(early.warnings.empty());
}

TEST_CASE("a fault is checked even if it comes too late to matter") {
  CHECK_THROWS_WITH(simulate(training_on_64("faults: [{switch: spine99, speed: 0, at: 100s}]")),
                    says("no switch 'spine99'"));
}

TEST_CASE("a trace holds the step once, whenever its fault begins") {
  const auto slices = [](const std::string& faults) {
    test::Recording timeline;
    simulate(training_on_64("faults: " + faults), {.timeline = &timeline, .trace_ranks = {0}});
    return timeline.spans.at("rank 0/compute").size();
  };
  const std::size_t healthy = slices("[]");
  CHECK(slices("[{nic: 3, speed: 0.5, at: 100s}]") == healthy);
  CHECK(slices("[{nic: 3, speed: 0.5, at: 10ms}]") == healthy);
}

TEST_CASE("a fault leaves alone the transfers that do not cross it") {
  // Hosts 2 and 3 swap 100 MB each way in 2 ms, whatever befalls host 0.
  const std::string backend = GENERATE("analytical", "flow", "packet");
  const auto run = [&](const std::string& faults) {
    return test::simulated(fmt::format(R"(
cluster: {{preset: ideal, gpus: 4, faults: {}}}
simulation: {{backend: {}, fold: false}}
jobs:
  - {{name: hit, gpus: 2, workload: &work {{kind: collective, op: all_gather, size: 200MB}}}}
  - {{name: spared, gpus: 2, workload: *work}})",
                                       faults, backend));
  };
  const Result faulty = run("[{nic: 0, speed: 0.5, at: 1ms}]");
  CHECK(faulty.jobs[0].end / 3_ms == Approx(1).epsilon(0.002));
  CHECK(faulty.jobs[1].end == run("[]").jobs[1].end);
}

TEST_CASE("packets go around a switch that dies under them") {
  // Eight hosts each send 7 MB across two spines in 140 us. From half way there is one.
  const std::string control = GENERATE("credits", "pfc");
  const Result result = test::simulated(fmt::format(R"(
cluster:
  preset: ideal
  gpus: 8
  fabric: {{ports_per_leaf: 2}}
  packets: {{flow_control: {}}}
  faults: [{{switch: spine0, speed: 0, at: 70us}}]
simulation: {{backend: packet}}
workload: {{kind: collective, op: all_gather, size: 8MB, placement: spread}})",
                                                    control));
  CHECK(result.step_time / 210_us == Approx(1).epsilon(0.03));
}

}  // namespace weft::simulation
