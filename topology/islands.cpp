#include "topology/islands.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace weft::topology {
namespace {

/// Of the vertices, and then the nodes.
boost::disjoint_sets_with_storage<> join_islands(const Fabric& fabric) {
  const Graph& graph = fabric.graph();
  const std::size_t first_node = graph.vertices.size();
  boost::disjoint_sets_with_storage<> joined(first_node + 2UL * fabric.cluster().nodes());
  for (const Link& link : graph.links) {
    if (link.kind == LinkKind::network && link.capacity > Rate())
      joined.union_set(link.from, link.to);
  }
  // A node with a live NIC reaches those of the rest of its domain too.
  const std::size_t first_domain = first_node + fabric.cluster().nodes();
  const auto node_of = [&](GpuId gpu) {
    return fabric.cut_off(gpu) ? first_node + fabric.node_of(gpu)
                               : first_domain + fabric.domain_of(gpu);
  };
  for (GpuId gpu = 0; gpu < fabric.cluster().gpus; ++gpu) {
    for (const NicId nic : fabric.nics_of(gpu)) {
      joined.union_set(node_of(gpu),
                       static_cast<std::size_t>(fabric.link(fabric.uplink(nic)).from));
    }
  }
  return joined;
}

}  // namespace

std::vector<int> islands_of_vertices(const Fabric& fabric) {
  auto joined = join_islands(fabric);
  std::vector<int> islands(fabric.graph().vertices.size());
  for (std::size_t id = 0; id < islands.size(); ++id)
    islands[id] = static_cast<int>(joined.find_set(id));
  return islands;
}

std::vector<int> islands_of_gpus(const Fabric& fabric) {
  auto joined = join_islands(fabric);
  const std::size_t first_node = fabric.graph().vertices.size();
  std::vector<int> islands;
  islands.reserve(fabric.cluster().gpus);
  for (GpuId gpu = 0; gpu < fabric.cluster().gpus; ++gpu) {
    islands.push_back(static_cast<int>(joined.find_set(first_node + fabric.node_of(gpu))));
  }
  return islands;
}

}  // namespace weft::topology
