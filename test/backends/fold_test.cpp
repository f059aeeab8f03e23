#include <random>

#include <fmt/core.h>

#include "test/support/simulated.hpp"

namespace weft::backends {
namespace {

class RandomScenario {
 public:
  explicit RandomScenario(unsigned seed) : random_(seed) {}

  std::string training() {
    const int tp = pick({1, 2, 4, 8});
    const int pp = pick({1, 2, 4});
    const int dp = pick({1, 2, 3, 4, 6});
    const bool experts = dp % 2 == 0 && pick({0, 1}) == 1;
    const int vp = pp > 1 ? pick({1, 2}) : 1;
    const std::string overlap = pick({0, 1}) == 0 ? "" : "grad_reduce, param_gather";
    return cluster(tp * pp * dp) + fmt::format(R"(
workload:
  kind: training
  model: {{preset: {}, layers: 8}}
  seq_length: 2048
  micro_batch: 1
  global_batch: {}
  parallel: {{tp: {}, pp: {}, vp: {}, ep: {}}}
  overlap: [{}])",
                                               experts ? "mixtral-8x7b" : "llama3-8b", dp * pp, tp,
                                               pp, vp, experts ? 2 : 1, overlap);
  }

  /// Strided groups and a ring of sends, all in flight at once.
  std::string program() {
    const int stride = pick({2, 3, 4, 8});
    const int gpus = stride * pick({2, 4, 6, 8});
    std::string groups;
    for (int first = 0; first < stride; ++first) {
      groups += fmt::format("'{}-{}:{}', ", first, gpus - 1, stride);
    }
    return cluster(gpus) + fmt::format(R"(
workload:
  kind: program
  groups: {{dp: [{0}]}}
  programs:
    - ranks: 0-{1}
      ops:
        - repeat: 2
          ops:
            - {{all_reduce: 256MiB, group: dp, stream: dp, pressure: 0.2}}
            - {{compute: 1ms}}
            - batch: [{{send: 32MiB, to: self+{2}}}, {{receive: 32MiB, from: self-{2}}}]
            - {{alltoall: 64MiB}})",
                                       groups, gpus - 1, pick({1, stride}));
  }

 private:
  int pick(std::initializer_list<int> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string cluster(int gpus) {
    const std::array faults{std::string(), fmt::format("{{gpu: {}, speed: 0.7}}", random_() % gpus),
                            std::string("{nic: 0, speed: 0.4}")};
    return fmt::format(
        "cluster: {{preset: h100, gpus: {}, gpus_per_node: {}, nics_per_node: {}, faults: [{}],\n"
        "  fabric: {{kind: {}, routing: {}, ports_per_leaf: {}, oversubscription: {}}}}}",
        gpus, pick({4, 8}), pick({2, 4, 8}), faults.at(pick({0, 0, 1, 2})),
        pick({0, 1}) == 0 ? "rail_optimized" : "fat_tree",
        topology::routing_names.at(pick({0, 0, 0, 1, 2})), pick({3, 4, 8}), pick({1, 2, 8}));
  }

  std::mt19937 random_;
};

}  // namespace

TEST_CASE("folding changes no result") {
  int folded_runs = 0;
  int contended_runs = 0;
  for (unsigned seed = 0; seed < 160; ++seed) {
    RandomScenario random(seed);
    const std::string text = seed % 2 == 0 ? random.training() : random.program();
    CAPTURE(text);
    const simulation::Result folded = test::simulated(text);
    const simulation::Result whole = test::simulated(text + "\nsimulation: {fold: false}");
    REQUIRE(folded.step_time / whole.step_time == Approx(1).epsilon(1e-6));

    Time sum;
    for (std::size_t i = 0; i < workload::part_names.size(); ++i) {
      const auto part = static_cast<workload::Part>(i);
      sum += folded.breakdown[part];
      REQUIRE((folded.breakdown[part] - whole.breakdown[part]) / whole.step_time ==
              Approx(0).margin(1e-6));
    }
    REQUIRE(sum == folded.step_time);

    if (folded.replayed_ranks == whole.replayed_ranks) continue;
    ++folded_runs;
    const simulation::Result alone = test::simulated(text + "\nsimulation: {backend: analytical}");
    if (folded.step_time / alone.step_time > 1.001) ++contended_runs;
  }
  // Or the comparison would prove little.
  CHECK(folded_runs > 80);
  CHECK(contended_runs > 30);
}

TEST_CASE("a symmetric job replays one rank a stage, and says what spoils that") {
  const auto run = [](const std::string& extra) {
    return test::simulated("cluster: {preset: h100, gpus: 1024" + extra + R"(}
workload:
  kind: training
  model: {preset: llama3-70b, layers: 8}
  seq_length: 4096
  micro_batch: 1
  global_batch: 128
  parallel: {tp: 8, pp: 4})");
  };
  const simulation::Result healthy = run("");
  CHECK(healthy.replayed_ranks == 4);
  CHECK(healthy.folding_limited_by.empty());

  // In each stage a rank shares the slow GPU's tensor position or not, and its replica or not.
  const simulation::Result slowed = run(", faults: [{gpu: 17, speed: 0.8}]");
  CHECK(slowed.replayed_ranks == 4 * 2 * 2);
  CHECK(slowed.folding_limited_by == std::vector<std::string>{"faults"});
  CHECK(slowed.step_time > healthy.step_time);
}

}  // namespace weft::backends
