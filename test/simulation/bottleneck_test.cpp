#include <random>

#include <fmt/core.h>

#include "simulation/serving/serve.hpp"
#include "simulation/what_if/doublings.hpp"
#include "test/backends/recording.hpp"
#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

using workload::Part;

Time sum_of(const backends::PartTimes& times) {
  Time sum;
  for (const Time time : times) sum += time;
  return sum;
}

/// `ideal` nodes of one GPU, whose NICs move 50 MB in a millisecond.
std::string on_nodes(int nodes, const std::string& cluster, const std::string& workload) {
  return fmt::format(
      "cluster: {{preset: ideal, gpus: {}, gpus_per_node: 1, nic_bandwidth: 50GB/s{}}}\n"
      "workload: {{kind: program, {}}}",
      nodes, cluster, workload);
}

const std::string handover =
    "groups: {pp: [0-1]}, programs: ["
    "{ranks: 0, ops: [{delay: 1ms}, {compute: 2ms}, {send: 400MB, to: 1, group: pp}]},"
    "{ranks: 1, ops: [{delay: 1ms}, {receive: 400MB, from: 0, group: pp}, {compute: 2ms}]}]";

TEST_CASE("the critical path passes from rank to rank, and holds no waiting") {
  // Rank 0's host 1 ms and kernel 2 ms, the message 8 ms, and rank 1's kernel 2 ms.
  const Result result = test::simulated(on_nodes(2, "", handover));
  CHECK(result.step_time == 13_ms);
  CHECK(result.critical_path[Part::host] == 1_ms);
  CHECK(result.critical_path[Part::compute] == 4_ms);
  CHECK(result.critical_path[Part::pp] == 8_ms);
  CHECK(result.bottleneck.part == Part::pp);
  CHECK_THAT(result.bottleneck.link, says("nic0"));
  CHECK(result.bottleneck.cause.empty());
}

TEST_CASE("no link is named for a transfer whose time is mostly latency") {
  const std::string backend = GENERATE("analytical", "flow", "packet");
  const auto named_with = [&](const std::string& latency) {
    // 40 MB take 4 ms on the link between the sites.
    return test::simulated(
               on_nodes(2, ", sites: {count: 2, bandwidth: 10GB/s, latency: " + latency + "}",
                        "programs: [{ranks: 0, ops: [{send: 40MB, to: 1}]},"
                        "{ranks: 1, ops: [{receive: 40MB, from: 0}]}]") +
               "\nsimulation: {backend: " + backend + "}")
        .bottleneck;
  };
  CHECK(!named_with("10us").link.empty());
  const backends::Bottleneck far = named_with("20ms");
  CHECK(far.operation == "send");
  CHECK(far.link.empty());
}

TEST_CASE("a transfer is on the path only if it outlasts the kernels beside it") {
  const auto beside = [](const std::string& kernel) {
    return test::simulated(on_nodes(
        2, "",
        "groups: {dp: [0-1]}, programs: [{ranks: 0-1, ops: [{all_reduce: 200MB, group: dp, stream: "
        "side}, {record: summed, stream: side}, {compute: " +
            kernel + "}, {wait: summed}, {compute: 1ms}]}]"));
  };
  // A ring of two moves the whole buffer each way, in 4 ms.
  CHECK(beside("5ms").critical_path[Part::dp] == Time());
  CHECK(beside("3ms").critical_path[Part::dp] == 4_ms);
  CHECK(beside("3ms").critical_path[Part::compute] == 1_ms);
}

TEST_CASE("the path runs through the jobs that a job waits for") {
  const Result result = test::simulated(R"(
cluster: {preset: ideal, gpus: 2, gpus_per_node: 1}
jobs:
  - {name: a, gpus: 1, start: 2ms, workload: {kind: program, programs: [{ranks: 0, ops: [{delay: 3ms}]}]}}
  - {name: b, gpus: 1, after: a, workload: {kind: program, programs: [{ranks: 0, ops: [{compute: 4ms}]}]}}
)");
  CHECK(result.critical_path[Part::other] == 2_ms);
  CHECK(result.critical_path[Part::host] == 3_ms);
  CHECK(result.critical_path[Part::compute] == 4_ms);
}

TEST_CASE("a fault is blamed for what the step would gain without it") {
  const auto with = [](const std::string& faults) {
    return test::simulated(on_nodes(2, ", faults: [" + faults + "]", handover));
  };
  // The kernel takes 4 ms for 2, though the message is still the largest part.
  const Result slow = with("{gpu: 1, speed: 0.5}");
  CHECK(slow.bottleneck.gpu == 1);
  CHECK(slow.bottleneck.part == Part::compute);
  CHECK(slow.lost_to_faults == 2_ms);
  // A fiftieth of 2 ms is not worth blaming, and the graver fault is not the costlier.
  CHECK_FALSE(with("{gpu: 1, speed: 0.98}").bottleneck.gpu);
  const Result both = with("{gpu: 1, speed: 0.5}, {nic: 0, speed: 0.6}");
  CHECK_FALSE(both.bottleneck.gpu);
  CHECK_THAT(both.bottleneck.link, says("node0/nic0"));
}

TEST_CASE("a slow link is blamed even where it only keeps a transfer running beside kernels") {
  // The transfer takes 10 ms for 1, and halves the kernel's speed meanwhile: 25 ms for 20.5.
  const Result result =
      test::simulated(on_nodes(2, ", faults: [{gpu: 0, speed: 0.999}, {nic: 1, speed: 0.1}]",
                               "programs: [{ranks: 0-1, ops: [{all_reduce: 50MB, stream: side, "
                               "pressure: 1}, {compute: 20ms}]}]"));
  CHECK(result.critical_path[Part::compute] == result.step_time);
  CHECK_THAT(result.bottleneck.link, says("node1/nic0"));
  CHECK(result.lost_to_faults->seconds() == Approx(4.5e-3).epsilon(0.01));
}

TEST_CASE("a link that was built thinner than its peers is blamed, though no fault names it") {
  // Of 18 ms, the ring's 6 ms would be 3 at the rate of the others.
  const Result result = test::simulated(R"(
cluster:
  preset: ideal
  gpus_per_node: 1
  nodes: [{count: 3, nic_bandwidth: 50GB/s}, {count: 1, nic_bandwidth: 25GB/s}]
workload: {kind: program, programs: [{ranks: 0-3, ops: [{compute: 12ms}, {all_reduce: 100MB}]}]}
)");
  CHECK_THAT(result.bottleneck.link, says("node3/nic0"));
  CHECK(result.bottleneck.excess.seconds() == Approx(3e-3));
}

TEST_CASE("a harmless fault is never named, however grave it is and however many there are") {
  // Any one slow spine of four is made up for by the rest, and no kernel runs.
  const Result spines = test::simulated(
      "cluster: {preset: ideal, gpus: 8, fabric: {kind: fat_tree, ports_per_leaf: 4}, faults: "
      "[{gpu: 0, speed: 0.1}, "
      "{switch: spine0, speed: 0.1}, {switch: spine1, speed: 0.1}, {switch: spine2, speed: 0.1}]}\n"
      "workload: {kind: collective, op: alltoall, size: 1GB}");
  CHECK_THAT(spines.bottleneck.faulty_part, says("switch spine"));

  std::string faults;
  for (int nic = 16; nic < 40; ++nic) faults += fmt::format("{{nic: {}, speed: 0}}, ", nic);
  const Result outside =
      test::simulated("cluster: {preset: h100, gpus: 64, faults: [" + faults +
                      "{nic: 5, speed: 0}]}\n"
                      "workload: {kind: program, groups: {ep: [0-15]}, programs: [{ranks: 0-15, "
                      "ops: [{alltoall: 1GB, group: ep}]}]}");
  CHECK(outside.bottleneck.faulty_part == "nic 5");
  CHECK(outside.bottleneck.faults == 25);
}

TEST_CASE("of the entries on one part, the one that costs is described") {
  const auto cause = [](const std::string& faults) {
    return test::simulated(on_nodes(2, ", faults: [" + faults + "]", handover)).bottleneck.cause;
  };
  CHECK(cause("{gpu: 1, speed: 0.1, until: 1ms}, {gpu: 1, speed: 0.5, at: 1ms}") ==
        "at 50% speed from 1 ms");
  CHECK(cause("{nic: 1, speed: 0.5}, {nic: 1, speed: 0, at: 100s}") == "at 50% speed");
  CHECK(cause("{nic: 1, speed: 0}, {nic: 1, speed: 1, at: 12ms}") == "dead until 12 ms");
}

TEST_CASE("lost packets and jitter are blamed, where they cost more than a part's speed") {
  const Result lossy = test::simulated(
      "cluster: {preset: h100, gpus: 4, gpus_per_node: 1, nics_per_node: 1, transport: roce, "
      "faults: [{nic: 1, "
      "loss: 0.05, speed: 0.9}]}\nworkload: {kind: collective, op: all_reduce, size: "
      "4MiB}\nsimulation: {backend: packet}");
  CHECK(lossy.bottleneck.cause == "losing 5% of its packets");
  // The slowest of eight is some 1.4 deviations late.
  const Result uneven = test::simulated(on_nodes(
      8, ", faults: [{jitter: 0.3}, {gpu: 0, speed: 0.99}]",
      "programs: [{ranks: 0-7, ops: [{repeat: 20, ops: [{compute: 1ms}, {all_reduce: 8}]}]}]"));
  CHECK(uneven.bottleneck.faulty_part == "jitter");
}

TEST_CASE("a thin link costs only what the next tightest would allow") {
  const auto chain = [](const std::string& middle, const std::string& faults = "") {
    const std::string cluster = fmt::format(
        ", faults: [{}], fabric: {{kind: graph, switches: [a, b, c, d], links: ["
        "{{from: node0/nic0, to: a}}, {{from: node2/nic0, to: b}}, {{from: node3/nic0, to: c}}, "
        "{{from: node1/nic0, to: d}}, {{from: a, to: b, bandwidth: 400GB/s}}, "
        "{{from: b, to: c, bandwidth: {}}}, {{from: c, to: d, bandwidth: 400GB/s}}]}}",
        faults, middle);
    return test::simulated(on_nodes(4, cluster, handover)).bottleneck;
  };
  // The NICs need 8 ms for the message, and a link of 25 GB/s 16.
  CHECK(chain("49GB/s").cause.empty());
  CHECK(chain("25GB/s").excess.seconds() == Approx(8e-3));
  CHECK_THAT(chain("25GB/s", "{link: [b, c], speed: 0.9}").cause, says("carries 25 GB/s"));
}

TEST_CASE("a straggler is judged only beside ranks that do the same work") {
  const Result stages = test::simulated(
      "cluster: {preset: h100, gpus: 8}\nworkload: {kind: training, model: llama3-8b, seq_length: "
      "2048, "
      "global_batch: 16, parallel: {pp: 8}}");
  CHECK(stages.bottleneck.cause.empty());
  const Result two =
      test::simulated(on_nodes(8, ", faults: [{gpu: 6, speed: 0.99}]",
                               "programs: [{ranks: 0-5, ops: [{compute: 5ms}, {all_reduce: 8}]}, "
                               "{ranks: 6-7, ops: [{compute: 9ms}, {all_reduce: 8}]}]"));
  CHECK(two.bottleneck.gpu == 6);
  CHECK(two.bottleneck.excess.seconds() == Approx(4e-3));
}

TEST_CASE("a rank whose host is slow is blamed, wherever it is") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 8; ++trial) {
    const int slow = static_cast<int>(random() % 8);
    std::string programs;
    for (int rank = 0; rank < 8; ++rank) {
      programs += fmt::format(
          "{{ranks: {}, ops: [{{repeat: 5, ops: [{{delay: {}us}}, {{compute: 4ms}}, {{all_reduce: "
          "1MB}}]}}]}},",
          rank, rank == slow ? 700 : 190 + random() % 10);
    }
    const Result result = test::simulated(on_nodes(8, "", "programs: [" + programs + "]"));
    CHECK(result.bottleneck.gpu == slow);
    CHECK(result.bottleneck.part == Part::host);
  }
}

/// A small training step on two leaves or more, in which a fault can be planted.
class PlantedStep {
 public:
  explicit PlantedStep(unsigned seed) : random_(seed), gpus_(pick({16, 32})) {
    const int ep = pick({1, 1, 4});
    const int tp = pick({1, 2});
    const int pp = pick({1, 2});
    const std::array routings{"adaptive", "ecmp", "dmodk"};
    const char* routing = routings.at(random_() % routings.size());
    const char* overlap = pick({0, 1}) == 1 ? "grad_reduce, param_gather" : "";
    rest_ = fmt::format(
        "preset: h100, gpus: {0}, fabric: {{kind: fat_tree, radix: 16, routing: {1}}}}}\n"
        "workload: {{kind: training, model: {{preset: {2}, layers: 4}}, seq_length: 2048, "
        "global_batch: {0}, parallel: {{tp: {3}, pp: {4}, ep: {5}}}, overlap: [{6}]}}",
        gpus_, routing, ep > 1 ? "mixtral-8x7b" : "llama3-8b", tp, pp, ep, overlap);
  }

  [[nodiscard]] std::string scenario(const std::string& faults = "") const {
    return "cluster: {faults: [" + faults + "], " + rest_;
  }
  int pick(std::initializer_list<int> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  int any_gpu() { return static_cast<int>(random_() % gpus_); }

 private:
  std::mt19937 random_;
  int gpus_;
  std::string rest_;
};

TEST_CASE("a slow GPU, NIC, uplink or host planted at random is named if it adds a tenth",
          "[slow]") {
  std::array<int, 4> costly{};
  for (unsigned seed = 0; seed < 120; ++seed) {
    PlantedStep step(seed);
    const int gpu = step.any_gpu();
    const int leaf = step.pick({0, 1});
    const int spine = step.pick({0, 1, 2});
    const std::size_t kind = seed % costly.size();
    const std::array parts{fmt::format("gpu: {}", gpu), fmt::format("nic: {}", gpu),
                           fmt::format("link: [leaf{}, spine{}]", leaf, spine),
                           fmt::format("node: {}", gpu / 8)};
    std::string faults =
        fmt::format("{{{}, speed: {}e-2}}", parts.at(kind), step.pick({2, 10, 40, 75}));
    // Some have a harmless fault too.
    if (seed % 3 == 0) faults += fmt::format(", {{gpu: {}, speed: 0.98}}", gpu ^ 8);
    INFO(step.scenario(faults));
    const Time healthy = test::simulated(step.scenario()).step_time;
    const Result result = test::simulated(step.scenario(faults));
    const backends::Bottleneck& blamed = result.bottleneck;
    CHECK(sum_of(result.critical_path) == result.step_time);
    if (result.step_time < healthy.scaled(1.04)) CHECK(blamed.cause.empty());
    if (result.step_time <= healthy.scaled(1.1)) continue;

    ++costly.at(kind);
    const auto names = [&](const std::string& part) {
      return (blamed.link + " ").find(part) != std::string::npos;
    };
    const std::array named{
        blamed.gpu == gpu, names(fmt::format("node{}/nic{} ", gpu / 8, gpu % 8)),
        names(fmt::format("leaf{} ", leaf)) && names(fmt::format("spine{} ", spine)),
        blamed.gpu ? *blamed.gpu / 8 == gpu / 8 : names(fmt::format("node{}/", gpu / 8))};
    CHECK(named.at(kind));
  }
  CHECK(std::ranges::min(costly) >= 5);
}

TEST_CASE("the tallies agree with the path that a trace draws") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    PlantedStep step(seed);
    const std::string scenario = step.scenario(fmt::format(
        "{{nic: {}, speed: 0.3}}, {{gpu: {}, speed: 0.8}}", step.any_gpu(), step.any_gpu()));
    INFO(scenario);
    test::Recording trace;
    const Result result = test::simulated(scenario, {.timeline = &trace, .find_culprit = false});
    std::map<std::string, Time> by_group;
    for (const auto& span : trace.spans.at("critical path/critical path")) {
      if (span.args.contains("group")) by_group[span.args.at("group")] += span.to - span.from;
    }
    backends::PartTimes drawn;
    for (const workload::GroupFamily& family : read_scenario(test::yaml(scenario)).workload.groups)
      drawn[family.part] += by_group[family.name];
    for (const Part part : {Part::tp, Part::pp, Part::dp})
      CHECK(result.critical_path[part] == drawn[part]);
  }
}

TEST_CASE("on a large cluster the path alone names a slow GPU", "[slow]") {
  const Result result = test::simulated(
      "cluster: {preset: h100, gpus: 32768, faults: [{gpu: 20001, speed: 0.5}]}\n"
      "workload: {kind: program, programs: [{ranks: 0-32767, ops: [{compute: 1s}, {all_reduce: "
      "8}]}]}");
  CHECK(result.bottleneck.gpu == 20001);
  CHECK(result.bottleneck.excess.seconds() == Approx(1));
  CHECK_FALSE(result.lost_to_faults);
}

TEST_CASE("the step of a pipeline with one slow NIC is blamed on the NIC, not on the bubble") {
  const Result result = test::simulated(R"(
cluster: {preset: h100, gpus: 64, faults: [{nic: 21, speed: 0.02}]}
workload: {kind: training, model: mixtral-8x7b, seq_length: 4096, global_batch: 256, parallel: {pp: 2, ep: 8}, recompute: full, overlap: [tp, grad_reduce, param_gather, p2p]}
)");
  CHECK(result.breakdown[Part::pipeline_bubble] > result.step_time.scaled(0.7));
  CHECK(result.bottleneck.part == Part::dp);
  CHECK_THAT(result.bottleneck.link, says("node2/nic5"));
}

TEST_CASE("expert groups that straddle racks are blamed, not the ranks that wait for them") {
  const Result result = test::simulated(R"(
cluster: {preset: gb200, gpus: 576}
workload: {kind: training, model: qwen3-235b-a22b, seq_length: 4096, global_batch: 576, parallel: {ep: 32, pp: 2}}
)");
  CHECK(result.bottleneck.part == Part::ep);
  // A rack has 72 GPUs.
  CHECK(result.bottleneck.rank / 72 != (result.bottleneck.rank + 31) / 72);
  CHECK(result.bottleneck.domains == 2);
  CHECK(result.bottleneck.fewest_domains == 1);
}

TEST_CASE("a service's costliest fault is named, and a harmless one is not") {
  const auto with = [](const std::string& faults) {
    return serve(
        read_scenario(test::yaml(
            "cluster: {preset: h100, gpus: 2, faults: [" + faults +
            "]}\nworkload: {kind: serving, model: llama3-8b, "
            "parallel: {tp: 2}, requests: {count: 4, concurrency: 2, input: 512, output: 16}}")),
        RunOptions());
  };
  CHECK(with("{gpu: 0, speed: 0.99}, {gpu: 1, speed: 0.5}").culprit.gpu == 1);
  CHECK_FALSE(with("{gpu: 0, speed: 0.99}").culprit.gpu);
}

std::map<std::string, double> savings_in(const std::string& text) {
  const Scenario scenario = read_scenario(test::yaml(text));
  std::map<std::string, double> savings;
  double last = 1e9;
  const Value rows = rank_doublings(scenario, simulate(scenario).step_time, {});
  for (const Value& row : rows.children()) {
    const double saved = std::stod(row.find("saves_s")->text());
    CHECK(saved <= std::exchange(last, saved));
    savings[row.find("resource")->text()] = saved;
  }
  return savings;
}

TEST_CASE("doubling a resource saves half of what it alone holds back") {
  const auto savings = savings_in(on_nodes(2, "", handover));
  CHECK(savings.at("nic") == Approx(4e-3));
  CHECK(savings.at("compute") == Approx(2e-3));
  CHECK(savings.at("host") == Approx(0.5e-3));
  // A program does not say what its kernels owe to memory.
  CHECK_FALSE(savings.contains("memory_bandwidth"));
}

TEST_CASE("NICs and uplinks are doubled apart, though a fabric makes one from the other") {
  // Each leaf has four NICs and one uplink, over which all four send: 16 ms, where a NIC needs 4.
  const auto savings =
      savings_in(on_nodes(8, ", fabric: {kind: fat_tree, radix: 5, oversubscription: 4}",
                          "programs: [{ranks: 0-3, ops: [{send: 200MB, to: self+4}]}, {ranks: 4-7, "
                          "ops: [{receive: 200MB, from: self-4}]}]"));
  CHECK(savings.at("uplinks") == Approx(8e-3));
  CHECK(savings.at("nic") == Approx(0).margin(1e-9));
  CHECK(savings.at("nic_and_uplinks") == Approx(8e-3));
}

TEST_CASE("faster NICs leave the link between sites as it is") {
  // 400 MB take 40 ms on it.
  const auto savings =
      savings_in(on_nodes(2, ", sites: {count: 2, bandwidth: 10GB/s, latency: 1us}", handover));
  CHECK(savings.at("nic") == Approx(0).margin(1e-9));
  CHECK(savings.at("uplinks") == Approx(20e-3));
  CHECK(savings.at("nic_and_uplinks") == Approx(20e-3));
}

TEST_CASE("a model's resources are doubled as its keys would double them") {
  const std::string scenario = PlantedStep(1).scenario();
  const auto saved_by = [&](const std::string& compute) {
    return (test::simulated(scenario).step_time -
            test::simulated(scenario + "\ncompute: " + compute).step_time)
        .seconds();
  };
  const auto savings = savings_in(scenario);
  CHECK(savings.at("compute") == Approx(saved_by("{bf16_tflops: 1978, power: 1400W}")));
  CHECK(savings.at("host") == Approx(saved_by("{host_slowness: 0.5}")));
  CHECK(savings.at("memory_bandwidth") > 0);
}

}  // namespace
}  // namespace weft::simulation
