#include "topology/survey/bisection.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>

namespace weft::topology {
namespace {

/// Cables that carry their capacity either way.
class CableGraph {
 public:
  void connect(int a, int b, Rate capacity) {
    ends_.emplace_back(a, b);
    ends_.emplace_back(b, a);
    arcs_.push_back({arcs_.size(), capacity.bytes_per_second()});
    arcs_.push_back({arcs_.size(), capacity.bytes_per_second()});
  }

  [[nodiscard]] Rate maximum_flow(int vertices, int source, int sink) const {
    using Csr = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc>;
    Csr graph(boost::edges_are_unsorted_multi_pass, ends_.begin(), ends_.end(), arcs_.begin(),
              vertices);
    std::vector<Csr::edge_descriptor> opposite(arcs_.size());
    std::vector<Csr::edge_descriptor> by_id(arcs_.size());
    const auto all = boost::make_iterator_range(edges(graph));
    for (const auto edge : all) by_id[graph[edge].id] = edge;
    for (const auto edge : all) opposite[edge.idx] = by_id[graph[edge].id ^ 1U];
    return Rate(boost::boykov_kolmogorov_max_flow(
        graph, get(&Arc::capacity, graph), get(&Arc::residual, graph),
        boost::make_iterator_property_map(opposite.begin(), get(boost::edge_index, graph)),
        get(boost::vertex_index, graph), source, sink));
  }

 private:
  struct Arc {
    std::size_t id = 0;
    double capacity = 0;
    double residual = 0;
  };

  std::vector<std::pair<int, int>> ends_;
  std::vector<Arc> arcs_;
};

/// Marks the half of the nodes that have the lowest keys.
template <class Key>
std::vector<bool> lower_half(int nodes, Key key) {
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  std::vector<bool> marked(nodes);
  for (int i = 0; i < nodes / 2; ++i) marked[order[i]] = true;
  return marked;
}

/// Halving every run of so many nodes cuts across one dimension of a grid, or through every group.
std::vector<int> periods_to_try(const SwitchMap& map, const FabricSpec& fabric) {
  std::vector<int> periods;
  if (fabric.kind == FabricKind::torus) {
    std::partial_sum(fabric.dimensions.begin(), fabric.dimensions.end(),
                     std::back_inserter(periods), std::multiplies());
  } else if (fabric.kind == FabricKind::dragonfly) {
    const int nics_per_node = map.nics / map.nodes();
    periods.push_back(
        std::max(1, fabric.routers_per_group * fabric.ports_per_leaf / nics_per_node));
  } else if (fabric.kind == FabricKind::graph) {
    for (int period = 2; period < map.nodes(); ++period) {
      if (map.nodes() % period == 0) periods.push_back(period);
    }
  }
  if (std::ranges::count(periods, map.nodes()) == 0) periods.push_back(map.nodes());
  return periods;
}

std::vector<std::vector<bool>> splits_to_try(const SwitchMap& map, const FabricSpec& fabric) {
  std::vector<std::vector<bool>> splits;
  for (const int period : periods_to_try(map, fabric)) {
    splits.push_back(lower_half(map.nodes(), [period](int node) { return node % period; }));
  }
  if (map.nodes() % 2 == 1) {
    splits.push_back(lower_half(map.nodes(), [](int node) { return -node; }));
  }
  if (fabric.kind == FabricKind::graph) {
    // The numbering of the nodes may not follow the cabling.
    std::vector<int> leaf_of(map.nodes());
    for (const SwitchMap::Trunk& trunk : map.access) leaf_of[trunk.from] = trunk.to;
    splits.push_back(lower_half(map.nodes(), [&leaf_of](int node) { return leaf_of[node]; }));
  }
  return splits;
}

/// A tree is narrowest between whole subtrees, and a torus across its longest side if that
/// can be halved. For a graph in general the problem is NP-hard.
bool tries_the_narrowest(const SwitchMap& map, const FabricSpec& fabric) {
  if (map.nics % map.nodes() != 0) return false;  // the nodes differ
  if (fabric.kind == FabricKind::torus) {
    return std::ranges::max(fabric.dimensions) % 2 == 0;
  }
  return fabric.is_clos();
}

}  // namespace

Rate flow_between(const SwitchMap& map, const std::vector<bool>& sends) {
  const int switches = static_cast<int>(map.switches.size());
  const int source = switches;
  const int sink = switches + 1;
  std::vector<SwitchMap::Trunk> access = map.access;
  for (SwitchMap::Trunk& trunk : access) trunk.from = sends[trunk.from] ? source : sink;
  merge_parallel(access);
  CableGraph network;
  for (const auto& trunk : access) network.connect(trunk.from, trunk.to, trunk.capacity);
  for (const auto& trunk : map.trunks) network.connect(trunk.from, trunk.to, trunk.capacity);
  return network.maximum_flow(switches + 2, source, sink);
}

Bisection find_bisection(const SwitchMap& map, const FabricSpec& fabric) {
  Bisection narrowest{.bandwidth = Rate::unlimited(), .exact = tries_the_narrowest(map, fabric)};
  for (const std::vector<bool>& split : splits_to_try(map, fabric)) {
    const Rate flow = flow_between(map, split);
    if (flow >= narrowest.bandwidth) continue;
    std::array<Rate, 2> halves;
    for (const SwitchMap::Trunk& trunk : map.access) {
      Rate& half = split[trunk.from] ? halves[0] : halves[1];
      half = half + trunk.capacity;
    }
    narrowest.bandwidth = flow;
    narrowest.full = std::ranges::min(halves);
  }
  return narrowest;
}

}  // namespace weft::topology
