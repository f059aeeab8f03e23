// Holds NCCL's choice near the best of its own candidates, except where docs/collectives.md says
// why it is not.

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "collectives/algorithms/rooted.hpp"
#include "collectives/nccl/tuner.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

struct Timed {
  Choice choice;
  Time time;  // as nccl-tests would print it

  [[nodiscard]] bool is(const Algorithm& algorithm, Protocol protocol) const {
    return choice.algorithm == &algorithm && choice.protocol == protocol;
  }
};

Timed timed(test::Bench& bench, const Collective& call, const Choice& choice) {
  const Load load = bench.planner.plan(bench.world, call, choice);
  return {choice, load.time_alone() - algorithms::overlap_between_calls(bench.world.team, load,
                                                                        bench.settings.profile)};
}

/// The quickest of all that NCCL has an estimate for.
Timed best_candidate(test::Bench& bench, const Collective& call, Timed best) {
  const Team& team = bench.world.team;
  for (const Algorithm* algorithm : all_algorithms()) {
    for (const Protocol protocol : all_protocols) {
      if (!nccl_estimate(team, call, *algorithm, protocol, bench.settings.profile) ||
          why_not(*algorithm, team, call.operation, protocol)) {
        continue;
      }
      const Rule forced{.algorithm = algorithm, .protocol = protocol};
      const Timed other = timed(bench, call, bench.planner.choose(bench.world, call, forced));
      if (other.time < best.time) best = other;
    }
  }
  return best;
}

bool is_known_cliff(const Team& team, const Collective& call, const Timed& chosen,
                    const Timed& best) {
  using namespace algorithms;
  if (team.domain_count() == 1) {
    // The estimate has too little for Simple's setup, and half of what a hop takes under LL.
    if (chosen.is(ring(), Protocol::simple)) {
      return best.choice.protocol != Protocol::simple && call.size <= 32_MiB;
    }
    return chosen.is(ring(), Protocol::ll) && best.is(nvls(), Protocol::simple) && team.size() > 8;
  }
  if (team.size() < 128) return false;
  // It counts on all the channels under LL.
  return has_root(call.operation) && chosen.is(ring(), Protocol::ll) && chosen.choice.channels < 4;
}

}  // namespace

TEST_CASE("NCCL's choice is within 1.5 times its best candidate, but for the known cliffs") {
  const std::string preset = GENERATE("a100", "h100", "h200", "b200", "gb200");
  const std::array counts = preset == "gb200" ? std::array{4, 8, 16, 32, 64, 72, 144, 576}
                                              : std::array{2, 4, 8, 16, 32, 64, 128, 512};
  for (const int gpus : counts) {
    test::Bench bench(fmt::format("{{preset: {}, gpus: {}}}", preset, gpus));
    for (const Operation operation :
         {Operation::all_reduce, Operation::all_gather, Operation::reduce_scatter,
          Operation::broadcast, Operation::reduce}) {
      for (Bytes size = 1_KiB; size <= 16_GiB; size = size * 2) {
        const Collective call{operation, size};
        const Timed chosen = timed(bench, call, bench.planner.choose(bench.world, call));
        const Timed best = best_candidate(bench, call, chosen);
        CAPTURE(preset, gpus, to_string(operation), size, chosen.choice.algorithm->name(),
                to_string(chosen.choice.protocol));
        CHECK(chosen.time / best.time <=
              (is_known_cliff(bench.world.team, call, chosen, best) ? 2.2 : 1.5));
      }
    }
  }
}

}  // namespace weft::collectives
