// What every algorithm must satisfy, whatever the hardware.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <fmt/core.h>

#include "collectives/bounds/cut.hpp"
#include "collectives/plan/checker.hpp"
#include "test/collectives/bench.hpp"
#include "test/collectives/message_bytes.hpp"

namespace weft::collectives {
namespace {

using Visit = std::function<void(test::Bench&, const Algorithm&, const Call&, std::mt19937&)>;

/// An all-to-all in which each pair has its own size.
Collective uneven_alltoall(int ranks, std::mt19937& random) {
  PairSizes sizes(ranks, std::vector<Bytes>(ranks));
  Bytes largest_row;
  for (std::vector<Bytes>& row : sizes) {
    for (Bytes& size : row) size = 1_MiB * static_cast<int>(random() % 4);
    largest_row = std::max(largest_row, std::accumulate(row.begin(), row.end(), Bytes()));
  }
  return {.operation = Operation::alltoall,
          .size = largest_row,
          .pair_sizes = std::make_shared<const PairSizes>(std::move(sizes))};
}

std::vector<Collective> every_collective(int ranks, std::mt19937& random) {
  const auto root = static_cast<int>(random() % ranks);
  std::vector<Collective> all{uneven_alltoall(ranks, random)};
  for (std::size_t op = 0; op < operation_names.size(); ++op) {
    all.push_back({static_cast<Operation>(op), 64_MiB, root});
  }
  if (ranks > 1) all.push_back({Operation::sendrecv, 64_MiB, root, (root + ranks / 2) % ranks});
  return all;
}

/// Forty GPUs: in one domain (kind 0), in ordinary nodes (1), or in nodes of any shape (2).
std::string random_cluster(int kind, std::mt19937& random) {
  std::string shape = fmt::format("nodes_per_domain: {}", kind == 0 ? 5 : 1);
  if (kind == 2) {
    shape = fmt::format("gpus_per_node: {}, nics_per_node: {}, nvlink: {}", 1 + random() % 8,
                        1 + random() % 8, topology::nvlink_wiring_names.at(random() % 3));
  }
  return fmt::format(
      "{{preset: h100, gpus: 40, {}, fabric: {{sharp: true, ports_per_leaf: 4, routing: {}}}}}",
      shape, topology::routing_names.at(random() % 2));
}

/// One that searches is slow, and has tests of its own for larger teams.
bool is_tried(const Algorithm& algorithm, const Team& team) {
  return !algorithm.obstacle(team) && (!algorithm.is_tuned_by_time() || team.size() <= 4);
}

/// Visits every algorithm and operation on 1 to 33 ranks: in one domain, on whole nodes in order,
/// and scattered over a random cluster. Then on 2 to 8 ranks of a mesh.
void for_every_plan(const Visit& visit) {
  std::mt19937 random(11);
  const auto draw = [&random](int count) { return static_cast<int>(random() % count); };
  std::set<const Algorithm*> visited;
  for (int trial = 0; trial < 3 * 33 + 7; ++trial) {
    const bool in_mesh = trial >= 3 * 33;
    const int ranks = in_mesh ? 2 + trial - 3 * 33 : 1 + trial / 3;
    const bool scattered = trial % 3 == 2;
    const std::string cluster =
        in_mesh ? "{preset: mi300x, gpus: 8}" : random_cluster(trial % 3, random);
    test::Bench bench(cluster, draw(2) == 0 ? "{pxn: true}" : "{pxn: false}");
    std::vector<topology::GpuId> gpus = bench.all_gpus();
    if (scattered) std::ranges::shuffle(gpus, random);
    gpus.resize(ranks);
    bench.world = bench.planner.open("some", gpus);

    const std::vector<Collective> collectives = every_collective(ranks, random);
    for (const Algorithm* algorithm : all_algorithms()) {
      if (!is_tried(*algorithm, bench.world.team)) continue;
      for (const Collective& collective : collectives) {
        if (!algorithm->implements(collective.operation)) continue;
        CAPTURE(cluster, ranks, algorithm->name(), to_string(collective.operation));
        visited.insert(algorithm);
        visit(bench, *algorithm, {bench.world.team, collective, 1 + draw(trial % 4 == 0 ? 18 : 3)},
              random);
      }
    }
  }
  CHECK(visited.size() == all_algorithms().size());
}

std::vector<Message> step_of(const Schedule& schedule, int step) {
  std::vector<Message> messages;
  schedule.generate(step, messages);
  return messages;
}

}  // namespace

TEST_CASE("the checker accepts every algorithm, and rejects it with one transfer removed") {
  for_every_plan([](test::Bench&, const Algorithm& algorithm, const Call& call, auto& random) {
    const Schedule schedule = algorithm.schedule(call, static_cast<int>(random() % call.channels));
    REQUIRE(find_flaw(call, schedule).value_or("") == "");
    if (call.ranks() == 1) return;

    int cut = 0;
    do {
      cut = static_cast<int>(random() % schedule.steps);
    } while (step_of(schedule, cut).empty());
    const auto victim = static_cast<int>(random() % step_of(schedule, cut).size());
    Schedule damaged = schedule;
    damaged.generate = [&](int step, std::vector<Message>& out) {
      out = step_of(schedule, step);
      if (step == cut) out.erase(out.begin() + victim);
    };
    REQUIRE(find_flaw(call, damaged).has_value());
  });
}

TEST_CASE("both forms of a plan put the same bytes on every link", "[slow]") {
  for_every_plan([](test::Bench& bench, const Algorithm& algorithm, const Call& call, auto&) {
    std::map<LinkId, double> difference = test::bytes_by_messages(algorithm, call);
    const Load load = bench.planner.plan(bench.world, call.collective,
                                         {&algorithm, Protocol::simple, call.channels});
    for (std::size_t i = 0; i < load.phases.size(); ++i) {
      for (const Footprint& fluid : (*load.pattern)[i].fluids) {
        for (const LinkUse& use : fluid) difference[use.link] -= use.weight * load.phases[i].bytes;
      }
    }
    double worst = 0;
    for (const auto& [link, bytes] : difference) worst = std::max(worst, std::abs(bytes));
    REQUIRE(worst < 1);
  });
}

TEST_CASE("every plan takes a finite time at any size, and none beats the bandwidth bound") {
  for_every_plan([](test::Bench& bench, const Algorithm& algorithm, const Call& call, auto&) {
    const Cut cut = tightest_cut(call.team, call.collective);
    for (const Protocol protocol : all_protocols) {
      if (!algorithm.supports(protocol)) continue;
      Time shorter;
      for (const Bytes size : {1_B, 64_MiB, 1024_GiB}) {
        Collective collective = call.collective;
        if (!collective.pair_sizes) collective.size = size;
        const Choice choice{&algorithm, protocol, call.channels};
        const Time time = bench.planner.plan(bench.world, collective, choice).time_alone();
        // One channel under LL moves no less than 0.1 GB/s of the buffer.
        const Time longest = 10_ms + transfer_time(collective.size, 1_GBps / 10);
        if (time > Time() && time >= shorter && time < longest &&
            time >= cut.time(collective.size)) {
          shorter = time;
        } else {
          FAIL(to_string(size) << " takes " << to_string(time) << " under " << to_string(protocol));
        }
      }
    }
  });
}

TEST_CASE("the checker rejects a contribution that is counted twice") {
  const test::Bench bench("{preset: ideal, gpus: 2}");
  const Collective all_reduce{Operation::all_reduce, 1_MiB};
  const Schedule twice{.chunks = 1, .steps = 2, .generate = [](int, std::vector<Message>& out) {
                         out.push_back({.hop = {0, 1}, .reduce = true});
                       }};
  CHECK_THAT(find_flaw({bench.world.team, all_reduce}, twice).value_or(""),
             says("step 1: rank 1 adds data from ranks 0 to chunk 0 twice"));
}

}  // namespace weft::collectives
