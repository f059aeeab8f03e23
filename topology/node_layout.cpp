#include "topology/node_layout.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>

namespace weft {
namespace {

constexpr int unreachable = std::numeric_limits<int>::max();

struct Edge {
  LinkId link;
  int cost;
};

/// NCCL's order of preference: NVLink, then a PCIe switch, then the CPU.
int cost_of(const Graph& graph, const Link& link) {
  if (link.kind == LinkKind::nvlink) return 1;
  return graph.vertices[link.from].kind == VertexKind::host ? 1000 : 10;
}

class ShortestPaths {
 public:
  ShortestPaths(const Graph& graph, VertexId source)
      : graph_(graph), distance_(graph.vertices.size()), last_link_(distance_.size(), no_link) {
    std::vector<std::pair<VertexId, VertexId>> ends;
    std::vector<Edge> edges;
    for (LinkId id = 0; const Link& link : graph.links) {
      const VertexKind kind = graph.vertices[link.from].kind;
      // GPUs and NICs forward nothing by themselves.
      if (link.from == source || (kind != VertexKind::gpu && kind != VertexKind::nic)) {
        ends.emplace_back(link.from, link.to);
        edges.push_back({id, cost_of(graph, link)});
      }
      ++id;
    }
    using Csr = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Edge>;
    const Csr csr(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), edges.begin(),
                  distance_.size());
    const auto index = get(boost::vertex_index, csr);
    std::vector<std::size_t> previous(distance_.size());
    boost::dijkstra_shortest_paths_no_color_map(
        csr, source,
        boost::weight_map(get(&Edge::cost, csr))
            .distance_map(boost::make_iterator_property_map(distance_.begin(), index))
            .predecessor_map(boost::make_iterator_property_map(previous.begin(), index)));
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const auto [from, to] = ends[i];
      if (std::cmp_equal(previous[to], from) && distance_[from] + edges[i].cost == distance_[to]) {
        last_link_[to] = edges[i].link;
      }
    }
  }

  [[nodiscard]] int distance(VertexId to) const { return distance_[to]; }

  [[nodiscard]] NodeLayout::Path path(VertexId to) const {
    NodeLayout::Path links;
    for (; last_link_[to] != no_link; to = graph_.links[last_link_[to]].from) {
      links.push_back(last_link_[to]);
    }
    std::ranges::reverse(links);
    return links;
  }

 private:
  const Graph& graph_;
  std::vector<int> distance_;
  std::vector<LinkId> last_link_;
};

NodeLayout::GpuPaths find_paths(const Graph& graph, VertexId gpu) {
  const ShortestPaths shortest(graph, gpu);
  NodeLayout::GpuPaths paths;
  int nearest_nic = unreachable;
  for (VertexId to = 0; to < std::ssize(graph.vertices); ++to) {
    const Vertex& vertex = graph.vertices[to];
    if (vertex.kind == VertexKind::gpu) paths.to_gpu.push_back(shortest.path(to));
    if (vertex.kind == VertexKind::nvswitch) paths.to_nvswitch = shortest.path(to);
    if (vertex.kind == VertexKind::host) paths.to_host = shortest.path(to);
    if (vertex.kind == VertexKind::nic && shortest.distance(to) <= nearest_nic) {
      if (shortest.distance(to) < nearest_nic) paths.to_nics.clear();
      nearest_nic = shortest.distance(to);
      paths.to_nics.push_back({vertex.index, shortest.path(to)});
    }
  }
  return paths;
}

}  // namespace

NodeLayout::NodeLayout(Graph graph) : graph_(std::move(graph)) {
  for (VertexId id = 0; id < std::ssize(graph_.vertices); ++id) {
    if (graph_.vertices[id].kind == VertexKind::gpu) paths_.push_back(find_paths(graph_, id));
  }
}

NodeLayout standard_node(const Cluster& cluster) {
  Graph graph;
  const auto add_all = [&graph](VertexKind kind, int count) {
    const auto first = static_cast<VertexId>(graph.vertices.size());
    for (int i = 0; i < count; ++i) graph.add({.kind = kind, .index = i});
    return first;
  };
  const auto connect = [&graph](VertexId from, VertexId to, Rate capacity, LinkKind kind) {
    graph.connect({.from = from, .to = to, .capacity = capacity, .kind = kind});
  };

  const int switches = std::gcd(cluster.gpus_per_node, cluster.nics_per_node);
  const int gpus_per_switch = cluster.gpus_per_node / switches;
  const int nics_per_switch = cluster.nics_per_node / switches;
  const VertexId gpus = add_all(VertexKind::gpu, cluster.gpus_per_node);
  const VertexId nics = add_all(VertexKind::nic, cluster.nics_per_node);
  const VertexId pcie = add_all(VertexKind::pcie_switch, switches);
  const VertexId host = add_all(VertexKind::host, 1);
  // One vertex for all the NVSwitch chips, since a GPU stripes its traffic over them.
  const bool has_nvlink = cluster.gpus_per_node > 1 || cluster.nodes_per_domain > 1;
  const VertexId nvswitch = add_all(VertexKind::nvswitch, has_nvlink ? 1 : 0);
  // A host link faster than PCIe is a link of its own, as on Grace.
  const bool direct_host_link = cluster.host_bandwidth > cluster.pcie_bandwidth;

  for (int i = 0; i < cluster.gpus_per_node; ++i) {
    if (has_nvlink) connect(gpus + i, nvswitch, cluster.nvlink_bandwidth, LinkKind::nvlink);
    connect(gpus + i, pcie + i / gpus_per_switch, cluster.pcie_bandwidth, LinkKind::pcie);
    if (direct_host_link) connect(gpus + i, host, cluster.host_bandwidth, LinkKind::pcie);
  }
  for (int i = 0; i < cluster.nics_per_node; ++i) {
    connect(pcie + i / nics_per_switch, nics + i, cluster.pcie_bandwidth, LinkKind::pcie);
  }
  for (int i = 0; i < switches && !direct_host_link; ++i) {
    connect(pcie + i, host, cluster.host_bandwidth * gpus_per_switch, LinkKind::pcie);
  }
  return NodeLayout(std::move(graph));
}

}  // namespace weft
