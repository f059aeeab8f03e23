// How faults change a Fabric.

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/fabric.hpp"
#include "topology/family.hpp"

namespace weft::topology {

VertexId Fabric::find_vertex(const std::string& name, const Fault& fault) const {
  const bool link = fault.target == Fault::Target::link;
  const auto node = numbered(split(name, '/').front(), "node");
  std::vector<std::string> switches;
  for (VertexId id = 0; id < std::ssize(graph_.vertices); ++id) {
    const Vertex& vertex = graph_.vertices[id];
    if (vertex.kind == VertexKind::network_switch) {
      if (switches.emplace_back(vertex_name(id)) == name) return id;
    } else if (link && vertex.node == node.value_or(-1) && vertex_name(id) == name) {
      return id;
    }
  }
  if (name.find("-group") != std::string::npos && cluster_.fabric.shape->tree_radix()) {
    throw InputError(
        fmt::format("{}: '{}' stands for a whole group of switches; name one of them, such as {}",
                    fault.where, name, switches.back()));
  }
  const auto nearest = node ? std::nullopt : nearest_name(name, switches);
  throw InputError(fmt::format(
      "{}: the fabric has no {} '{}'{} Its switches run from {} to {}", fault.where,
      link ? "part" : "switch", name, nearest ? fmt::format("; did you mean '{}'?", *nearest) : ".",
      switches.empty() ? "none" : switches.front(), switches.empty() ? "none" : switches.back()));
}

std::vector<LinkId> Fabric::links_of(const Fault& fault) const {
  if (fault.target == Fault::Target::gpu) return {};
  if (fault.target == Fault::Target::nic) {
    return {cables_of(fault.index).begin(), cables_of(fault.index).end()};
  }
  const VertexId from = find_vertex(fault.names.front(), fault);
  const VertexId to = find_vertex(fault.names.back(), fault);
  const bool any_end = fault.target == Fault::Target::network_switch;
  std::vector<LinkId> links;
  std::vector<std::string> neighbours;
  for (LinkId id = 0; id < std::ssize(graph_.links); ++id) {
    if (link(id).from != from) continue;
    if (any_end || link(id).to == to) links.push_back(id);
    neighbours.push_back(vertex_name(link(id).to));
  }
  if (links.empty() && !any_end) {
    throw InputError(fmt::format("{}: no link joins {} and {}; the first is joined to {}",
                                 fault.where, fault.names.front(), fault.names.back(),
                                 join(neighbours)));
  }
  return links;
}

bool Fabric::apply_faults(Time at) {
  bool severed = false;
  for (const Fault& fault : cluster_.faults) {
    const std::vector<LinkId> links = links_of(fault);  // which checks even those still to come
    if (fault.speed == 0 && !links.empty() && link(links.front()).kind != LinkKind::network) {
      throw InputError(fault.where + ": a link inside a node can be slow, but not dead");
    }
    if (fault.at > at) continue;
    if (fault.target == Fault::Target::gpu) gpus_[fault.index].speed *= fault.speed;
    for (const LinkId id : links) {
      for (Link* way : {&graph_.links[id], &graph_.links[reverse(id)]}) {
        way->capacity = way->capacity * fault.speed;
      }
      severed = severed || fault.speed == 0;
    }
  }
  return severed;
}

}  // namespace weft::topology
