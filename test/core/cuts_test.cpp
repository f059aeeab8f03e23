#include "core/cuts/cuts.hpp"

#include <numeric>
#include <random>

#include "test/support/testing.hpp"

namespace weft {
namespace {

/// Terminals on a circle, each joined to the next.
CutGraph circle_of(int terminals) {
  CutGraph graph{.vertices = terminals};
  for (int i = 0; i < terminals; ++i) {
    graph.terminals.push_back(i);
    graph.edges.push_back({i, (i + 1) % terminals, 1});
  }
  return graph;
}

double total_around(const CutGraph& graph, const Parts& parts) {
  const std::vector<double> capacities = capacities_around(graph, parts);
  return std::reduce(capacities.begin(), capacities.end());
}

}  // namespace

TEST_CASE("a flow draws on finite supply, reroutes what it must, and can be undone") {
  // 0 - 1 - 2 - 3, with 5, 2 and 9.
  const CutGraph line{.vertices = 4, .edges = {{0, 1, 5}, {1, 2, 2}, {2, 3, 9}}};
  Flow flow(line);
  flow.set_supply(0, Flow::endless);
  flow.set_supply(2, 3);
  const std::size_t mark = flow.mark();
  const std::vector sink{3};
  CHECK(flow.pull(sink, 4) == 4);
  CHECK(flow.pull(sink) == 1);  // 3 from the middle and 2 through the neck
  CHECK(std::vector(flow.reached().begin(), flow.reached().end()) == std::vector{3, 2});
  flow.undo(mark);
  CHECK(flow.pull(sink) == 5);
}

TEST_CASE("a large graph's searches try one terminal of each kind, and still find a weak spot") {
  // 40 leaves of 10 terminals under one spine. Leaf 17 has half the uplink.
  CutGraph tree{.vertices = 441};
  for (int i = 0; i < 400; ++i) {
    tree.terminals.push_back(i);
    tree.edges.push_back({i, 400 + i / 10, 10});
  }
  for (int leaf = 0; leaf < 40; ++leaf)
    tree.edges.push_back({400 + leaf, 440, leaf == 17 ? 4. : 8.});
  const std::vector<int> sinks = distinct_terminals(tree);
  CHECK(sinks == std::vector{0, 1, 10, 170});
  CHECK(total_around(tree, least_cut(tree, sinks)) == 4);
  const Parts gathering = least_cut_per_terminal(tree, sinks);
  CHECK(std::ranges::count(gathering.part_of, 0) == 11);
  CHECK(gathering.part_of[417] == 0);
}

TEST_CASE("a circle is weakest with every terminal apart, and most crowded across its middle") {
  const CutGraph circle = circle_of(300);
  const Parts parts = weakest_partition(circle, 4);
  CHECK(parts.count == 300);
  CHECK(total_around(circle, parts) == 600);
  CHECK(weakest_partition(circle, 2).count == 0);  // 600 / 299 is not below 2
  CHECK(grow_region(circle).size() == 150);
}

TEST_CASE("a growing region finds the neck between two clusters, however they are numbered") {
  std::mt19937 random(3);
  CutGraph graph{.vertices = 202, .terminals = std::vector<int>(200)};
  std::iota(graph.terminals.begin(), graph.terminals.end(), 0);
  std::vector<int> site;
  for (const int terminal : graph.terminals) {
    site.push_back(static_cast<int>(random() % 2));
    graph.edges.push_back({terminal, 200 + site.back(), 1});
  }
  graph.edges.push_back({200, 201, 3});
  const std::vector<int> region = grow_region(graph);
  CHECK(std::ssize(region) == std::ranges::count(site, site[0]));
  CHECK(total_around(graph, isolate(graph, {&region, 1})) == 3);
}

}  // namespace weft
