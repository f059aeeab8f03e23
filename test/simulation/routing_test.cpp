// Whole runs on uneven networks, and the truth of warnings that a setting was idle.

#include <algorithm>
#include <optional>
#include <random>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

using test::simulated;

bool warns(const Result& result, const std::string& subject, const std::string& claim) {
  return std::ranges::any_of(result.warnings, [&](const std::string& warning) {
    return warning.find(subject) != std::string::npos && warning.find(claim) != std::string::npos;
  });
}

TEST_CASE("one slow cable of eight costs a ring only its own share") {
  const auto run = [](const std::string& faults, int nic_gbps = 200,
                      const std::string& rules = "algorithm: ring") {
    return simulated(fmt::format(R"(
cluster:
  preset: h100
  gpus: 128
  transport: roce
  nic_bandwidth: {}Gb/s
  fabric: {{kind: rail_optimized, planes: 8, routing: adaptive}}
  faults: [{}]
collectives: {{rules: [{}], profile: {{roce: {{message: 0}}}}}}  # no proxy hides the cables
workload: {{kind: collective, op: all_reduce, size: 4GiB}})",
                                 nic_gbps, faults, rules));
  };
  // The NIC keeps 7.1 of its 8 planes, both to send and to receive. At 200 Gb/s it is what binds.
  const std::string fault = "{link: [node0/nic0, leaf0], speed: 0.1}";
  const Result slow = run(fault);
  CHECK(slow.step_time / run("").step_time == Approx(8 / 7.1).epsilon(0.01));
  CHECK(slow.step_time < run("{link: [node0/nic0, leaf0], speed: 0}").step_time);
  CHECK_FALSE(warns(slow, "routing", "could not have mattered"));
  // At 400 Gb/s, twice 15/16 of each NIC's 512 MiB take 22.7 ms over 7.1 planes of 6.25 GB/s.
  // NCCL's own choice comes near that.
  CHECK(run(fault, 400, "").step_time / 1_ms == Approx(22.7).epsilon(0.05));
}

TEST_CASE("every backend divides a transfer by what its ways carry") {
  const std::string backend = GENERATE("analytical", "flow", "packet");
  const auto ms = [&](const std::string& cluster) {
    return simulated(fmt::format(R"(
cluster: {{preset: ideal, {}}}
workload:
  kind: program
  programs: [{{ranks: 0, ops: [{{send: 50MB, to: 1}}]}}, {{ranks: 1, ops: [{{receive: 50MB, from: 0}}]}}]
simulation: {{backend: {}}})",
                                 cluster, backend))
               .step_time /
           1_ms;
  };
  // The receiver's two cables carry 25 and 5 GB/s.
  CHECK(ms("gpus: 2, fabric: {planes: 2}, faults: [{link: [node1/nic0, leaf1], speed: 0.2}]") ==
        Approx(50.0 / 30).epsilon(0.05));
  // Straight across 10 GB/s, and 30 more by way of a third switch.
  CHECK(ms("gpus: 2, fabric: {kind: graph, switches: [a, b, c], links: [{from: node0/nic0, to: a}, "
           "{from: node1/nic0, to: b}, {from: a, to: b, bandwidth: 10GB/s}, "
           "{from: a, to: c, bandwidth: 30GB/s}, {from: c, to: b}]}") ==
        Approx(50.0 / 40).epsilon(0.05));
}

/// Two leaves of four hosts on each of four planes, so that every cable carries 12.5 GB/s.
double ms_on_planes(const std::string& keys, const std::string& faults, const std::string& workload,
                    const std::string& backend = "flow") {
  return simulated(fmt::format("cluster: {{preset: ideal, gpus: 8, fabric: {{ports_per_leaf: 4, "
                               "planes: 4, {}}}, faults: [{}]}}\nworkload: {}\n"
                               "simulation: {{backend: {}}}",
                               keys, faults, workload, backend))
             .step_time /
         1_ms;
}

const std::string three_uplinks_dead =
    "{link: [leaf0, spine0], speed: 0}, {link: [leaf0, spine1], speed: 0}, "
    "{link: [leaf0, spine2], speed: 0}";

TEST_CASE("transfers that share a leaf divide among its planes by the uplinks that are left") {
  const std::string backend = GENERATE("flow", "packet");
  const std::string workload = GENERATE(
      "{kind: collective, op: all_reduce, size: 50MB, groups: [[0, 4], [1, 5], [2, 6], [3, 7]]}",
      "{kind: collective, op: sendrecv, size: 50MB, groups: [[0, 4], [1, 5], [2, 6], [3, 7]]}",
      "{kind: program, programs: [{ranks: 0-3, ops: [{send: 50MB, to: self+4}]}, "
      "{ranks: 4-7, ops: [{receive: 50MB, from: self-4}]}]}",
      "{kind: program, programs: [{ranks: 0, ops: [{flow: 50MB, to: 4}]}, "
      "{ranks: 1, ops: [{flow: 50MB, to: 5}]}, {ranks: 2, ops: [{flow: 50MB, to: 6}]}, "
      "{ranks: 3, ops: [{flow: 50MB, to: 7}]}]}");
  CAPTURE(backend, workload);
  // All four hosts of the leaf send 50 MB, over 13 of its 16 uplinks.
  CHECK(ms_on_planes("", three_uplinks_dead, workload, backend) == Approx(16.0 / 13).epsilon(0.01));
}

TEST_CASE("a transfer does not make room for traffic that is not there") {
  // Alone, it needs only one uplink of each plane.
  CHECK(ms_on_planes("", three_uplinks_dead,
                     "{kind: program, programs: [{ranks: 0, ops: [{flow: 50MB, to: 4}]}]}") ==
        Approx(1));
  // The second is over in no time, and the first has 3.2 of its 4 cables.
  CHECK(ms_on_planes("oversubscription: 4", "{link: [node0/nic0, leaf0], speed: 0.2}",
                     "{kind: program, programs: [{ranks: 0, ops: [{flow: 50MB, to: 4}]}, "
                     "{ranks: 1, ops: [{flow: 1, to: 5}]}]}") == Approx(4 / 3.2).epsilon(1e-4));
}

TEST_CASE("the packets of an all-to-all divide among planes as its fluid does") {
  // In each of 7 rounds a host sends 6.25 MB, in 125 us. Across the leaves it puts 4/13 of that on
  // each whole plane, which takes 16/13 as long. Even shares would take 2 ms.
  const double ms = ms_on_planes("", three_uplinks_dead,
                                 "{kind: collective, op: alltoall, size: 50MB}", "packet");
  CHECK(ms >= (3 + 4 * 16.0 / 13) * 0.125 * 0.99);
  CHECK(ms <= 7 * 16.0 / 13 * 0.125 * 1.01);
}

TEST_CASE("a spine that has lost uplinks takes less of its pod's traffic") {
  const std::string backend = GENERATE("flow", "packet");
  const auto ms = [&](double speed) {
    return simulated(fmt::format(R"(
cluster: {{preset: ideal, gpus: 16, fabric: {{radix: 4}}, faults: [{{switch: core0, speed: {}}}]}}
workload: {{kind: collective, op: sendrecv, size: 50MB, groups: [[0, 4], [1, 5], [2, 6], [3, 7]]}}
simulation: {{backend: {}}})",
                                 speed, backend))
               .step_time /
           1_ms;
  };
  // The four hosts of a pod send to the next, through what is left of four cores.
  CHECK(ms(0) == Approx(4.0 / 3).epsilon(0.01));
  CHECK(ms(0.5) == Approx(4 / 3.5).epsilon(0.01));
}

TEST_CASE("racks on separate rails exchange everything at their NICs' rate") {
  // Each of 16 ranks has 8 MB for the 8 ranks of the other rack, and 50 GB/s to receive as much.
  const std::string pxn = GENERATE("true", "false");
  const Result result = simulated(R"(
cluster: {preset: ideal, gpus: 16, gpus_per_node: 2, nodes_per_domain: 4, fabric: {kind: rail_only}}
workload: {kind: collective, op: alltoall, size: 16MB}
collectives: {pxn: )" + pxn + "}");
  CHECK(result.step_time / 160_us == Approx(1));
}

/// A random scenario, whose optional settings can be left out one at a time.
class Trial {
 public:
  struct Setting {
    std::string key;
    std::string value;
  };

  explicit Trial(unsigned seed) : random_(seed) {
    const std::string kind =
        one_of({"fat_tree", "rail_optimized", "rail_only", "dragonfly", "torus"});
    const bool clos = kind != "dragonfly" && kind != "torus";
    nodes_ = one_of({"preset: h100, gpus: 32", "preset: gb200, gpus: 32, nodes_per_domain: 2",
                     "preset: a100, gpus: 32, nics_per_node: 2"});
    fixed_ =
        "kind: " + kind + (kind == "torus" ? "" : ", ports_per_leaf: " + one_of({"2", "4", "16"}));
    maybe("fabric.routing", one_of({"adaptive", "ecmp", "dmodk"}));
    maybe("fabric.queue_pairs", "4");
    maybe("fabric.link_latency", "3us");
    maybe("nic_bandwidth", "100Gb/s");
    maybe("transport", one_of({"roce", "efa"}));
    if (kind != "torus") maybe("fabric.oversubscription", one_of({"2", "0.5"}));
    if (clos) maybe("fabric.planes", "2");
    if (clos) maybe("fabric.sharp", "true");
    const std::string part =
        one_of({"nic: 0", "nic: 7", "gpu: 3", clos ? "switch: leaf1" : "switch: router1",
                clos ? "switch: spine0" : "switch: router3"});
    maybe("faults", fmt::format("[{{{}, speed: {}}}]", part, one_of({"0.1", "0.1", "0"})));
    const bool packets = random_() % 4 == 0;
    rest_ = fmt::format(
        "workload: {{kind: collective, op: {}, size: {}, groups: '{}'}}\nsimulation: {{backend: "
        "{}}}",
        one_of({"all_reduce", "all_gather", "alltoall", "sendrecv", "broadcast"}),
        packets ? "256KiB" : one_of({"0", "1KiB", "1MiB", "256MiB"}),
        one_of({"0-3", "0-7", "0,8", "0-15", "0-31", "0-31:8"}), packets ? "packet" : "flow");
  }

  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }

  [[nodiscard]] std::string scenario(const std::string& without = "") const {
    std::string cluster = nodes_;
    std::string fabric = fixed_;
    for (const auto& [key, value] : settings_) {
      if (key == without) continue;
      const bool inner = key.starts_with("fabric.");
      (inner ? fabric : cluster) += fmt::format(", {}: {}", split(key, '.').back(), value);
    }
    return fmt::format("cluster: {{{}, fabric: {{{}}}}}\n{}", cluster, fabric, rest_);
  }

 private:
  std::string one_of(const std::vector<std::string>& words) {
    return words[random_() % words.size()];
  }
  void maybe(const std::string& key, const std::string& value) {
    if (random_() % 2 == 0) settings_.push_back({key, value});
  }

  std::mt19937 random_;
  std::string nodes_;
  std::string fixed_;
  std::vector<Setting> settings_;
  std::string rest_;
};

/// Nothing if the scenario names a switch that its fabric lacks, or cuts a rank off.
std::optional<Result> result_if_valid(const std::string& scenario) {
  try {
    return simulated(scenario);
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const RunError&) {
    return std::nullopt;
  }
}

TEST_CASE("a setting that is said not to have mattered can be removed") {
  int claims = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    const Trial trial(seed);
    const std::optional<Result> result = result_if_valid(trial.scenario());
    if (!result) continue;
    for (const Trial::Setting& setting : trial.settings()) {
      const char* claim =
          setting.key == "faults" ? "no kernel or traffic reached" : "could not have mattered";
      if (!warns(*result, "cluster." + setting.key, claim)) continue;
      CAPTURE(trial.scenario(), setting.key);
      if (const std::optional<Result> other = result_if_valid(trial.scenario(setting.key))) {
        CHECK(other->step_time / 1_us == Approx(result->step_time / 1_us).epsilon(1e-6));
        ++claims;
      }
    }
  }
  CHECK(claims > 100);
}

}  // namespace
}  // namespace weft::simulation
