#include "topology/islands.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace weft::topology {
namespace {

/// A node with a live NIC reaches those of the rest of its domain too, so the domain stands for it.
std::size_t element_of(const Fabric& fabric, GpuId gpu) {
  const std::size_t first_node = fabric.graph().vertices.size();
  return fabric.cut_off(gpu) ? first_node + fabric.node_of(gpu)
                             : first_node + fabric.cluster().nodes() + fabric.domain_of(gpu);
}

/// Of the vertices, then the nodes, and then the domains.
boost::disjoint_sets_with_storage<> join_islands(const Fabric& fabric) {
  const Graph& graph = fabric.graph();
  boost::disjoint_sets_with_storage<> joined(graph.vertices.size() +
                                             2UL * fabric.cluster().nodes());
  for (const Link& link : graph.links) {
    if (link.kind == LinkKind::network && link.capacity > Rate())
      joined.union_set(link.from, link.to);
  }
  for (GpuId gpu = 0; gpu < fabric.cluster().gpus; ++gpu) {
    for (const NicId nic : fabric.nics_of(gpu)) {
      joined.union_set(element_of(fabric, gpu),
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
  std::vector<int> islands;
  islands.reserve(fabric.cluster().gpus);
  for (GpuId gpu = 0; gpu < fabric.cluster().gpus; ++gpu) {
    islands.push_back(static_cast<int>(joined.find_set(element_of(fabric, gpu))));
  }
  return islands;
}

}  // namespace weft::topology
