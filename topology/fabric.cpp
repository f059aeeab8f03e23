#include "topology/fabric.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/hash.hpp"

namespace weft {
namespace {

std::string switch_name(const Vertex& vertex) {
  if (vertex.tier == 0) return fmt::format("leaf{}", vertex.index);
  const std::string tier = vertex.tier == 1   ? "spine"
                           : vertex.tier == 2 ? "core"
                                              : fmt::format("tier{}-switch", vertex.tier + 1);
  return fmt::format("{}{}{}", tier, vertex.pooled ? "-group" : "", vertex.index);
}

}  // namespace

Fabric::Fabric(const Cluster& cluster, std::uint64_t seed)
    : cluster_(cluster), seed_(seed), layout_(standard_node(cluster)), speeds_(cluster.gpus, 1) {
  const std::vector<VertexId> nics = add_nodes();
  network_ = build_clos(cluster_, nics, graph_);
  apply_faults();
}

std::vector<VertexId> Fabric::add_nodes() {
  const Graph& local = layout_.graph();
  const std::size_t nodes = cluster_.nodes();
  graph_.links.reserve(nodes * (local.links.size() + 3 * std::size_t(cluster_.nics_per_node)));
  std::vector<VertexId> nics;
  std::vector<VertexId> placed(local.vertices.size());
  for (int node = 0; node < cluster_.nodes(); ++node) {
    for (std::size_t i = 0; i < placed.size(); ++i) {
      Vertex vertex = local.vertices[i];
      if (vertex.kind != VertexKind::nvswitch) {
        vertex.node = node;
      } else if (node % cluster_.nodes_per_domain == 0) {
        vertex.index = node / cluster_.nodes_per_domain;
      } else {
        continue;  // the nodes of a domain share the first one's NVSwitch
      }
      placed[i] = graph_.add(vertex);
      if (vertex.kind == VertexKind::nic) nics.push_back(placed[i]);
    }
    for (Link link : local.links) {
      link.from = placed[link.from];
      link.to = placed[link.to];
      graph_.links.push_back(link);
    }
  }
  return nics;
}

void Fabric::apply_faults() {
  for (const Fault& fault : cluster_.faults) {
    if (fault.target == Fault::Target::gpu) {
      speeds_[fault.index] *= fault.speed;
      continue;
    }
    for (const LinkId id : {uplink(fault.index), reverse(uplink(fault.index))}) {
      graph_.links[id].capacity = graph_.links[id].capacity * fault.speed;
    }
  }
}

std::string Fabric::vertex_name(VertexId id) const {
  const Vertex& vertex = graph_.vertices[id];
  switch (vertex.kind) {
    case VertexKind::gpu:
      return fmt::format("node{}/gpu{}", vertex.node, vertex.index);
    case VertexKind::nic:
      return fmt::format("node{}/nic{}", vertex.node, vertex.index);
    case VertexKind::pcie_switch:
      return fmt::format("node{}/pcie{}", vertex.node, vertex.index);
    case VertexKind::host:
      return fmt::format("node{}/host", vertex.node);
    case VertexKind::nvswitch:
      return fmt::format("nvswitch{}", vertex.index);
    case VertexKind::network_switch:
      return switch_name(vertex);
  }
  broken("a vertex has a known kind");
}

std::string Fabric::link_name(LinkId id) const {
  return fmt::format("{} -> {}", vertex_name(link(id).from), vertex_name(link(id).to));
}

std::string Fabric::gpu_name(GpuId gpu) const {
  return fmt::format("node{}/gpu{}", node_of(gpu), gpu % cluster_.gpus_per_node);
}

std::vector<NicId> Fabric::nics_of(GpuId gpu) const {
  std::vector<NicId> nics;
  for (const NodeLayout::NicPath& path : paths_from(gpu).to_nics) nics.push_back(nic_id(gpu, path));
  return nics;
}

void Fabric::append(GpuId gpu, const NodeLayout::Path& path, Way way, double share,
                    Route& route) const {
  const LinkId first = node_of(gpu) * static_cast<LinkId>(layout_.graph().links.size());
  for (const LinkId local : path) {
    route.uses.push_back({first + (way == Way::from_gpu ? local : reverse(local)), share});
  }
}

void Fabric::route(GpuId from, GpuId to, std::uint64_t connection, Route& route) const {
  if (node_of(from) == node_of(to)) {
    append(from, paths_from(from).to_gpu[to % cluster_.gpus_per_node], Way::from_gpu, 1, route);
  } else if (domain_of(from) == domain_of(to)) {
    route_nvswitch(from, Way::from_gpu, route);
    route_nvswitch(to, Way::to_gpu, route);
  } else {
    route_network(from, to, hash_of(seed_, connection), route);
  }
}

void Fabric::route_network(GpuId from, GpuId to, std::uint64_t connection, Route& route) const {
  const auto& senders = paths_from(from).to_nics;
  const auto& receivers = paths_from(to).to_nics;
  const std::size_t stripes = std::max(senders.size(), receivers.size());
  const double share = 1.0 / static_cast<double>(stripes);
  Time longest;
  for (std::size_t i = 0; i < stripes; ++i) {
    const NodeLayout::NicPath& out = senders[i % senders.size()];
    const NodeLayout::NicPath& in = receivers[i % receivers.size()];
    append(from, out.path, Way::from_gpu, share, route);
    longest = std::max(
        longest, network_->route(nic_id(from, out), nic_id(to, in), connection, share, route.uses));
    append(to, in.path, Way::to_gpu, share, route);
  }
  route.latency += longest;
}

void Fabric::route_nvswitch(GpuId gpu, Way way, Route& route) const {
  append(gpu, paths_from(gpu).to_nvswitch, way, 1, route);
}

void Fabric::route_host(GpuId gpu, Way way, Route& route) const {
  append(gpu, paths_from(gpu).to_host, way, 1, route);
}

void Fabric::route_leaf(GpuId gpu, Way way, Route& route) const {
  const auto& nics = paths_from(gpu).to_nics;
  const double share = 1.0 / static_cast<double>(nics.size());
  for (const NodeLayout::NicPath& nic : nics) {
    append(gpu, nic.path, way, share, route);
    const LinkId cable = uplink(nic_id(gpu, nic));
    route.uses.push_back({way == Way::from_gpu ? cable : reverse(cable), share});
  }
  route.latency += cluster_.fabric.link_latency;
}

}  // namespace weft
