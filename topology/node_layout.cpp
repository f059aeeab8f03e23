#include "topology/node_layout.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/errors.hpp"

namespace weft::topology {
namespace {

constexpr int unreachable = std::numeric_limits<int>::max();

struct Edge {
  LinkId link;
  int cost;
};

/// NCCL's order of preference: NVLink, then a PCIe switch, then the CPU.
int cost_of(const Graph& graph, const Link& link) {
  if (link.kind == LinkKind::nvlink) return graph.vertices[link.to].kind == VertexKind::gpu ? 2 : 1;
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
      // NICs forward nothing, and GPUs only from one direct NVLink to another.
      const bool relays =
          link.kind == LinkKind::nvlink && graph.vertices[link.to].kind == VertexKind::gpu;
      const bool forwards = relays || (kind != VertexKind::gpu && kind != VertexKind::nic);
      if ((link.from == source || forwards) && link.capacity > Rate()) {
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
  int nearest_host = unreachable;
  int nearest_nic = unreachable;
  for (VertexId to = 0; to < std::ssize(graph.vertices); ++to) {
    const Vertex& vertex = graph.vertices[to];
    if (vertex.kind == VertexKind::gpu) paths.to_gpu.push_back(shortest.path(to));
    if (vertex.kind == VertexKind::nvswitch) paths.to_nvswitch = shortest.path(to);
    if (shortest.distance(to) == unreachable) continue;
    if (vertex.kind == VertexKind::host && shortest.distance(to) < nearest_host) {
      nearest_host = shortest.distance(to);
      paths.to_host = shortest.path(to);
    }
    if (vertex.kind == VertexKind::nic && shortest.distance(to) <= nearest_nic) {
      if (shortest.distance(to) < nearest_nic) paths.to_nics.clear();
      nearest_nic = shortest.distance(to);
      paths.to_nics.push_back({vertex.index, shortest.path(to)});
    }
  }
  return paths;
}

class NodeBuilder {
 public:
  explicit NodeBuilder(const NodeSpec& spec) : spec_(spec) {}

  Graph build() {
    for (int i = 0; i < spec_.gpus_per_node; ++i) vertex({VertexKind::gpu, i});
    for (int i = 0; i < spec_.nics_per_node; ++i) vertex({VertexKind::nic, i});
    add_nvlinks();
    if (!spec_.lists_pcie_tree()) add_standard_pcie();
    for (const NodeLink& link : spec_.links) connect(link.from, link.to, link.bandwidth);
    return std::move(graph_);
  }

 private:
  using End = NodeLink::End;

  VertexId vertex(End part) {
    const auto [known, added] = vertices_.try_emplace(part);
    if (added) known->second = graph_.add({.kind = part.kind, .index = part.index});
    return known->second;
  }

  /// Parallel links add up.
  void connect(End a, End b, Rate capacity) {
    const auto [known, added] = links_.try_emplace(std::minmax(a, b));
    if (added) {
      const bool nvlink =
          a.kind == VertexKind::gpu && (b.kind == a.kind || b.kind == VertexKind::nvswitch);
      known->second = graph_.connect(
          {.from = vertex(a), .to = vertex(b), .kind = nvlink ? LinkKind::nvlink : LinkKind::pcie});
    }
    for (const LinkId id : {known->second, reverse(known->second)}) {
      graph_.links[id].capacity = graph_.links[id].capacity + capacity;
    }
  }

  void add_nvlinks() {
    const int gpus = spec_.gpus_per_node;
    for (int i = 0; i < gpus; ++i) {
      // One vertex for all the NVSwitch chips, since a GPU stripes its traffic over them.
      if (spec_.nvlink == NvlinkWiring::switched && (gpus > 1 || spec_.nodes_per_domain > 1)) {
        connect({VertexKind::gpu, i}, {VertexKind::nvswitch}, spec_.nvlink_bandwidth);
      }
      for (int peer = 0; peer < i && spec_.nvlink == NvlinkWiring::mesh; ++peer) {
        connect({VertexKind::gpu, peer}, {VertexKind::gpu, i}, spec_.nvlink_bandwidth / (gpus - 1));
      }
    }
  }

  /// GPUs share PCIe switches as evenly as they can with the NICs, as in an HGX node, and each adds
  /// to its switch's link to the host. With `gpus_per_pcie_switch`, they share a single such link.
  void add_standard_pcie() {
    const int gpus = spec_.gpus_per_node;
    const std::optional<int> sharers = spec_.gpus_per_pcie_switch;
    const int switches =
        sharers ? divide_up(gpus, *sharers)
                : std::min(gpus, std::max(spec_.nics_per_node, spec_.sockets.value_or(1)));
    const int sockets = std::min(spec_.sockets.value_or(1), switches);
    // A host link faster than PCIe is a link of its own, as on Grace.
    const bool direct = !sharers && spec_.host_bandwidth > spec_.pcie_bandwidth;
    for (int i = 0; i < gpus; ++i) {
      const End pcie{VertexKind::pcie_switch, sharers ? i / *sharers : i * switches / gpus};
      const End host{VertexKind::host, pcie.index * sockets / switches};
      connect({VertexKind::gpu, i}, pcie, spec_.pcie_bandwidth);
      if (!sharers || i % *sharers == 0)
        connect(direct ? End{VertexKind::gpu, i} : pcie, host, spec_.host_bandwidth);
    }
    for (int socket = 1; socket < sockets; ++socket) {
      for (int other = 0; other < socket; ++other) {
        connect({VertexKind::host, other}, {VertexKind::host, socket},
                spec_.socket_bandwidth.value_or(spec_.host_bandwidth));
      }
    }
    for (int i = 0; i < spec_.nics_per_node; ++i) {
      const End pcie{VertexKind::pcie_switch, i * switches / spec_.nics_per_node};
      connect(pcie, {VertexKind::nic, i}, spec_.pcie_bandwidth);
    }
  }

  const NodeSpec& spec_;
  Graph graph_;
  std::map<End, VertexId> vertices_;
  std::map<std::pair<End, End>, LinkId> links_;
};

/// GPUs that are equally near the same NICs divide them, as in NCCL. Otherwise they would be one
/// rail, and all its traffic would leave through one GPU's PCIe link.
void divide_shared_nics(std::vector<NodeLayout::GpuPaths>& gpus) {
  std::map<std::vector<int>, std::vector<NodeLayout::GpuPaths*>> sharers;
  for (NodeLayout::GpuPaths& gpu : gpus) {
    std::vector<int> nics(gpu.to_nics.size());
    std::ranges::transform(gpu.to_nics, nics.begin(), &NodeLayout::NicPath::nic);
    sharers[nics].push_back(&gpu);
  }
  for (const auto& [nics, group] : sharers) {
    const auto count = std::ssize(nics);
    const auto gpus_near = std::ssize(group);
    for (int i = 0; NodeLayout::GpuPaths * gpu : group) {
      const auto first = i * count / gpus_near;
      const auto end = std::max(first + 1, ++i * count / gpus_near);
      gpu->to_nics = std::vector(gpu->to_nics.begin() + first, gpu->to_nics.begin() + end);
    }
  }
}

/// NCCL's shared-memory transport: the sender writes to host memory, and the receiver reads it.
/// Paths that pass a CPU do so already.
void detour_through_host(const Graph& graph, std::vector<NodeLayout::GpuPaths>& gpus) {
  const auto stays_below = [&graph](LinkId id) {
    const Link& link = graph.links[id];
    return link.kind == LinkKind::pcie && graph.vertices[link.to].kind != VertexKind::host;
  };
  for (NodeLayout::GpuPaths& gpu : gpus) {
    for (std::size_t peer = 0; peer < gpus.size(); ++peer) {
      NodeLayout::Path& path = gpu.to_gpu[peer];
      if (path.empty() || !std::ranges::all_of(path, stays_below)) continue;
      path = gpu.to_host;
      const NodeLayout::Path& back = gpus[peer].to_host;
      std::transform(back.rbegin(), back.rend(), std::back_inserter(path), reverse);
    }
  }
}

}  // namespace

NodeLayout::NodeLayout(const NodeSpec& spec) : graph_(NodeBuilder(spec).build()) {
  for (int gpu = 0; gpu < spec.gpus_per_node; ++gpu) {
    const GpuPaths& paths = paths_.emplace_back(find_paths(graph_, gpu));
    const auto refuse = [&](const std::string& what) {
      throw InputError(fmt::format("{}: no links lead from gpu{} to {}", spec.where, gpu, what));
    };
    if (paths.to_nics.empty()) refuse("a NIC");
    if (paths.to_host.empty()) refuse("a host");
    for (int peer = 0; peer < gpu; ++peer) {
      if (paths.to_gpu[peer].empty()) refuse(fmt::format("gpu{}", peer));
    }
  }
  if (!spec.pcie_p2p.value_or(true)) detour_through_host(graph_, paths_);
  divide_shared_nics(paths_);
  switched_ = !paths_.front().to_nvswitch.empty();
  bridged_ = spec.nodes_per_domain == 1 && std::ranges::any_of(spec.links, &NodeLink::is_nvlink);
}

NodeLayout::NodeLayout(NodeLayout healthy, const std::vector<LinkId>& dead)
    : NodeLayout(std::move(healthy)) {
  for (const LinkId id : dead) graph_.links[id].capacity = graph_.links[reverse(id)].capacity = {};
  const auto is_broken = [this](const Path& path) {
    return std::ranges::any_of(path,
                               [&](LinkId id) { return graph_.links[id].capacity == Rate(); });
  };
  for (VertexId gpu = 0; GpuPaths & paths : paths_) {
    const GpuPaths around = find_paths(graph_, gpu++);
    for (std::size_t peer = 0; peer < paths.to_gpu.size(); ++peer) {
      if (is_broken(paths.to_gpu[peer])) paths.to_gpu[peer] = around.to_gpu[peer];
    }
    if (is_broken(paths.to_nvswitch)) paths.to_nvswitch.clear();
    if (is_broken(paths.to_host)) paths.to_host = around.to_host;
    std::erase_if(paths.to_nics, [&](const NicPath& nic) { return is_broken(nic.path); });
  }
}

}  // namespace weft::topology
