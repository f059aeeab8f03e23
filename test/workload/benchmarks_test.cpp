#include <cmath>
#include <iostream>
#include <map>

#include <fmt/core.h>

#include "core/table.hpp"
#include "core/yaml.hpp"
#include "test/support/simulated.hpp"

namespace weft::workload {
namespace {

simulation::Result moe(const std::string& cluster, const std::string& keys) {
  return test::simulated(
      fmt::format("cluster: {{{}}}\nworkload: {{kind: moe, {}}}", cluster, keys));
}

simulation::Result example_on_ideal(const std::string& name) {
  Value document = read_yaml_file("examples/benchmarks/" + name + ".yaml");
  document.set_path("cluster.preset", "ideal");
  return simulation::simulate(simulation::read_scenario(std::move(document)));
}

/// Relative errors, by the rows that they are averaged over.
class Errors {
 public:
  void add(const std::string& rows, const simulation::Result& result, double measured_us) {
    errors_[rows].push_back(std::abs(result.step_time / 1_us / measured_us - 1));
  }

  [[nodiscard]] double mean(const std::string& rows) const {
    const std::vector<double>& errors = errors_.at(rows);
    double sum = 0;
    for (const double error : errors) sum += error;
    const double mean = sum / static_cast<double>(errors.size());
    std::cout << fmt::format("DeepEP, {}: {:.1f}% over {} times\n", rows, 100 * mean,
                             errors.size());
    return mean;
  }

 private:
  std::map<std::string, std::vector<double>> errors_;
};

/// The tables do not describe their network; docs/benchmarks.md gives the reason for this one.
std::string measured_cluster(int nodes) {
  return fmt::format(
      "preset: h200, gpus: {}, fabric: {{kind: fat_tree, ports_per_leaf: 32, oversubscription: 4}}",
      8 * nodes);
}

std::string shape_of(const Table& table, std::size_t row, const std::string& phase) {
  return fmt::format("phase: {}, tokens: {}, hidden: {}, top_k: {}, experts: {}", phase,
                     table.cell(row, "num_token").text(), table.cell(row, "hidden_size").text(),
                     table.cell(row, "num_topk").text(), table.cell(row, "num_experts").text());
}

}  // namespace

TEST_CASE("a token goes once for each expert, or under DeepEP once for each place") {
  // A token is 2,000 bytes, and the 25,000 take a millisecond on a link.
  const std::string keys = "tokens: 25000, hidden: 1000, experts: 4, top_k: 2, phase: combine, ";
  const std::string cluster = "preset: ideal, gpus: 2";
  // One of its two experts is on the other GPU, on average.
  CHECK(moe(cluster, keys + "dispatcher: alltoall").step_time / 1_ms == Approx(1));
  // Of the six pairs of experts, five have one there.
  CHECK(moe(cluster, keys + "sm_rate: 1TB/s").step_time / 1_ms == Approx(5.0 / 6));
  // One multiprocessor at a link's rate must deliver it to both GPUs.
  CHECK(moe(cluster, keys + "sms: 1, sm_rate: 50GB/s").step_time / 1_ms == Approx(10.0 / 6));
}

TEST_CASE("dispatch sends FP8 with its scales, and skew slows it") {
  const std::string keys =
      "tokens: 25000, hidden: 1024, experts: 8, top_k: 1, dispatcher: alltoall";
  const std::string cluster = "preset: ideal, gpus: 4";
  const Time even = moe(cluster, keys).step_time;
  CHECK(even.seconds() == Approx(0.75 * 25000 * (1024 + 32 + 2048) / 50e9));
  CHECK(moe(cluster, keys + ", skew: 1").step_time > even.scaled(1.1));
  CHECK_THROWS_WITH(moe("preset: ideal, gpus: 3", keys), says("must divide evenly"));
  CHECK_THROWS_WITH(moe(cluster, keys + ", sms: 8"), says("needs the deepep dispatcher"));
}

TEST_CASE("the benchmark examples take the times that ideal links allow") {
  CHECK(example_on_ideal("bandwidth").step_time / 1_ms == Approx(20));
  CHECK(example_on_ideal("latency").transfers.front().size == 8_B);
  // 1.5 GB arrive at the hot spot.
  CHECK(example_on_ideal("traffic-matrix").step_time / 1_ms == Approx(30));
  // The all-gather outlasts the GEMM, which it slows throughout.
  const simulation::Result overlap = example_on_ideal("overlap");
  CHECK(overlap.step_time.seconds() == Approx(10 * (448_MiB).real() / 50e9));
  CHECK(overlap.breakdown[Part::compute] / 1_ms == Approx(10 * 1.57 * 1.22));
}

TEST_CASE("DeepEP's measured dispatch and combine are met from 1,024 tokens") {
  const auto path = test::shared_file("data/collectives/moe/hopper_deepep_normal.csv");
  if (!path) return;
  const Table table = Table::read(*path, {"node_num", "num_token"});
  Errors errors;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const int nodes = table.cell(row, "node_num").integer(1);
    if (table.cell(row, "num_token").integer(1) < 1024) continue;
    for (const std::string phase : {"dispatch", "combine"}) {
      const simulation::Result result =
          moe(measured_cluster(nodes), fmt::format("{}, sms: {}", shape_of(table, row, phase),
                                                   table.cell(row, phase + "_sms").text()));
      const double measured = table.cell(row, phase + "_transmit_us").number(0) +
                              table.cell(row, phase + "_notify_us").number(0);
      errors.add(fmt::format("nodes: {}", nodes), result, measured);
      if (nodes > 1) errors.add("several nodes", result, measured);
    }
  }
  for (const char* rows : {"nodes: 1", "nodes: 2", "nodes: 4", "nodes: 8", "several nodes"}) {
    CHECK(errors.mean(rows) < 0.2);
  }
}

TEST_CASE("DeepEP's low-latency kernels send a token straight to each of its experts") {
  // Three of its four experts are on other GPUs, on average: 3 x 25,000 x 2,000 bytes.
  const simulation::Result result =
      moe("preset: ideal, gpus: 4",
          "tokens: 25000, hidden: 1000, experts: 8, top_k: 4, phase: combine, low_latency: true");
  CHECK(result.step_time / 1_ms == Approx(3));
  CHECK(result.transfers.front().algorithm == "low_latency");
}

TEST_CASE("DeepEP's low-latency kernels are within 15% of their measured times", "[accuracy]") {
  const auto path = test::shared_file("data/collectives/moe/hopper_deepep_low_latency.csv");
  if (!path) return;
  const Table table = Table::read(*path, {"node_num", "num_token"});
  Errors errors;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const int nodes = table.cell(row, "node_num").integer(1);
    if (table.cell(row, "num_experts").integer(1) % (8 * nodes) != 0) continue;
    for (const std::string phase : {"dispatch", "combine"}) {
      errors.add(fmt::format("low latency, nodes: {}", nodes),
                 moe(fmt::format("preset: h200, gpus: {}", 8 * nodes),
                     shape_of(table, row, phase) + ", low_latency: true"),
                 table.cell(row, phase + "_avg_t_us").number(0));
    }
  }
  for (const char* rows : {"nodes: 1", "nodes: 2", "nodes: 4", "nodes: 8"})
    CHECK(errors.mean(std::string("low latency, ") + rows) < 0.15);
}

}  // namespace weft::workload
