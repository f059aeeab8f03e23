#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "backends/networks.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/table.hpp"
#include "core/yaml.hpp"
#include "test/collectives/bench.hpp"
#include "test/support/simulated.hpp"

namespace weft::backends {

TEST_CASE("a ring all-reduce on ideal GPUs takes the closed form") {
  // Each GPU sends 2 x 1023/1024 GiB at 50 GB/s.
  const std::string backend = GENERATE("analytical", "flow");
  const std::string fold = GENERATE("true", "false");
  const simulation::Result result = test::simulated(fmt::format(R"(
cluster: {{preset: ideal, gpus: 1024}}
collectives: {{rules: [algorithm: ring]}}
workload: {{kind: collective, op: all_reduce, size: 1GiB}}
simulation: {{backend: {}, fold: {}}})",
                                                                backend, fold));
  CHECK(result.step_time == Time::from_picoseconds(42'907'729'920));
}

TEST_CASE("only the flow backend shares a link") {
  const std::string incast = test::on_ideal(3, R"(
  programs:
    - {ranks: 0, ops: [batch: [{receive: 50MB, from: 1}, {receive: 150MB, from: 2}]]}
    - {ranks: 1, ops: [{send: 50MB, to: 0}]}
    - {ranks: 2, ops: [{send: 150MB, to: 0}]})");
  CHECK(test::simulated(incast + "\nsimulation: {backend: analytical}").step_time == 3_ms);
  // Both get half until the short one ends at 2 ms, and the long one has 100 MB left.
  const simulation::Result shared = test::simulated(incast);
  CHECK(shared.step_time == 4_ms);
  CHECK(shared.transfers[0].time_alone == 3_ms);
  CHECK(shared.transfers[0].binding_link == "leaf0 -> node0/nic0");
  CHECK(shared.transfers[1].time == 2_ms);
}

TEST_CASE("a collective alone takes the same time on both backends") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    const std::string cluster = fmt::format(
        "{{preset: h100, gpus: {}, fabric: {{routing: {}, ports_per_leaf: 4, oversubscription: "
        "{}}}, "
        "faults: [{{nic: 1, speed: 0.7}}]}}",
        2 + random() % 70, topology::routing_names.at(random() % 3), 1 + random() % 4);
    test::Bench bench(cluster);
    for (const collectives::Algorithm* algorithm : collectives::all_algorithms()) {
      const collectives::Collective collective{static_cast<collectives::Operation>(random() % 4),
                                               Bytes(1 << random() % 31)};
      if (!algorithm->implements(collective.operation) || algorithm->obstacle(bench.world.team)) {
        continue;
      }
      CAPTURE(cluster, algorithm->name(), collective.size);
      const collectives::Load load = bench.planner.plan(
          bench.world, collective, {algorithm, collectives::Protocol::simple, 16});
      const auto time_on = [&](Backend backend) {
        return time_alone({.backend = backend}, bench.settings.profile, bench.world.team, load);
      };
      REQUIRE(time_on(Backend::analytical) == load.time_alone());
      REQUIRE(time_on(Backend::flow) / load.time_alone() == Approx(1).epsilon(1e-5));
    }
  }
}

TEST_CASE("10,000 random flows finish when SimGrid says") {
  const auto scenario = test::shared_file("scenarios/random-flows.yaml");
  const auto answers = test::shared_file("data/flows/random_10k.csv");
  if (!scenario || !answers) return;
  const simulation::Result result =
      simulation::simulate(simulation::read_scenario(read_yaml_file(*scenario)));
  const Table table = Table::read(*answers, {"start_s", "finish_s"});
  REQUIRE(result.flow_finish.size() == table.rows());
  double worst = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double start = table.cell(row, "start_s").number(0);
    const double expected = table.cell(row, "finish_s").number(0) - start;
    worst = std::max(worst, std::abs((result.flow_finish[row].seconds() - start) / expected - 1));
  }
  CHECK(worst < 1e-3);
}

}  // namespace weft::backends
