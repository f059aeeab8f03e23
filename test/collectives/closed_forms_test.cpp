// On the ideal cluster every time follows from a volume and a link's rate.

#include <fmt/core.h>

#include "collectives/bounds/ports.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

const Bytes size{1'000'000'000};

/// In units of 20 ms, which is what the buffer takes on one 50 GB/s NIC.
double buffers(const std::string& cluster, const std::string& algorithm, Operation operation) {
  test::Bench bench(cluster, fmt::format("{{rules: [{{algorithm: {}}}]}}", algorithm));
  return bench.planner.plan(bench.world, {operation, size}).time_alone() / 20_ms;
}

Approx exactly(double value) {
  return Approx(value).epsilon(1e-8);
}

}  // namespace

TEST_CASE("bandwidth-optimal algorithms send (n - 1) / n of the buffer for each pass") {
  const std::string eight = "{preset: ideal, gpus: 8}";
  for (const char* algorithm : {"auto", "ring", "halving_doubling", "hierarchical", "direct"}) {
    CAPTURE(algorithm);
    CHECK(buffers(eight, algorithm, Operation::all_reduce) == exactly(2 * 7.0 / 8));
    CHECK(buffers(eight, algorithm, Operation::all_gather) == exactly(7.0 / 8));
  }
  CHECK(buffers(eight, "auto", Operation::alltoall) == exactly(7.0 / 8));
  CHECK(buffers("{preset: ideal, gpus: 11}", "pat", Operation::reduce_scatter) ==
        exactly(10.0 / 11));
}

TEST_CASE("chains, trees and switches send whole buffers") {
  const std::string eight = "{preset: ideal, gpus: 8, fabric: {sharp: true}}";
  CHECK(buffers(eight, "auto", Operation::broadcast) == exactly(1));
  CHECK(buffers(eight, "auto", Operation::reduce) == exactly(1));
  CHECK(buffers(eight, "auto", Operation::sendrecv) == exactly(1));
  // Half the buffer goes to a parent and two children in one tree, and half to a parent in the
  // other.
  CHECK(buffers(eight, "tree", Operation::all_reduce) == exactly(2));
  CHECK(buffers("{preset: ideal, gpus: 2}", "tree", Operation::all_reduce) == exactly(1));
  CHECK(buffers(eight, "collnet", Operation::all_reduce) == exactly(1));
  // Two ranks first fold into the other four and later get the result back: 1 + 2 x 3/4 + 1. But
  // six chunks halve into three and then two, so each half takes 5/6 and not 3/4.
  CHECK(buffers("{preset: ideal, gpus: 6}", "halving_doubling", Operation::all_reduce) ==
        exactly(2 + 2 * 5.0 / 6));
}

TEST_CASE("inside a domain, each algorithm has its own volume on NVLink") {
  // NVLink is ten times as fast as the NIC.
  const std::string node = "{preset: ideal, gpus: 8, gpus_per_node: 8, nvls: true}";
  CHECK(buffers(node, "one_shot", Operation::all_reduce) == exactly(7.0 / 10));
  CHECK(buffers(node, "two_shot", Operation::all_reduce) == exactly(2 * 7.0 / 8 / 10));
  CHECK(buffers(node, "nvls", Operation::all_reduce) == exactly(9.0 / 8 / 10));
  CHECK(buffers(node, "nvls", Operation::all_gather) == exactly(1.0 / 10));
}

TEST_CASE("two levels share the network's volume among the rails") {
  const std::string four_nodes = "{preset: ideal, gpus: 32, gpus_per_node: 8, nvls: true}";
  CHECK(buffers(four_nodes, "hierarchical", Operation::all_reduce) ==
        exactly(2 * (7.0 / 8 / 10 + 3.0 / 4 / 8)));
  CHECK(buffers(four_nodes, "nvls_tree", Operation::all_reduce) == exactly(2.0 / 8));

  // Each node must send 2 x 3/4 of the buffer through eight NICs.
  const test::Bench bench(four_nodes);
  CHECK(port_bound(bench.world.team, {Operation::all_reduce, size}) / 20_ms == exactly(1.5 / 8));
}

TEST_CASE("an uneven all-to-all waits for its busiest receiver") {
  test::Bench bench("{preset: ideal, gpus: 4}");
  PairSizes sizes(4, std::vector<Bytes>(4));
  for (const int from : {1, 2, 3}) sizes[from][0] = size;
  const Collective incast{.operation = Operation::alltoall,
                          .size = size,
                          .pair_sizes = std::make_shared<const PairSizes>(sizes)};
  CHECK(bench.planner.plan(bench.world, incast).time_alone() / 20_ms == exactly(3));
}

}  // namespace weft::collectives
