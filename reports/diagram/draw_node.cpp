#include <algorithm>
#include <map>

#include "reports/diagram/diagram.hpp"

namespace weft::reports {
namespace {

/// GPUs and NICs in the order of the PCIe tree, so that its wires do not cross.
void walk_tree(const Diagram& diagram, const std::vector<topology::VertexKind>& kinds, int box,
               int depth, std::map<int, int>& depths, std::vector<int>& devices) {
  if (!depths.try_emplace(box, depth).second) return;
  if (kinds[box] == topology::VertexKind::gpu || kinds[box] == topology::VertexKind::nic)
    return devices.push_back(box);
  for (const topology::SwitchMap::Trunk& wire : diagram.wires) {
    const int other = wire.from == box ? wire.to : wire.from;
    if ((wire.from == box || wire.to == box) && kinds[other] != topology::VertexKind::host) {
      walk_tree(diagram, kinds, other, depth + 1, depths, devices);
    }
  }
}

Diagram::Role role_of(topology::VertexKind kind) {
  if (kind == topology::VertexKind::gpu) return Diagram::Role::compute;
  return kind == topology::VertexKind::nic ? Diagram::Role::edge : Diagram::Role::core;
}

}  // namespace

Diagram draw_node(const topology::Fabric& fabric) {
  const topology::Graph& graph = fabric.graph();
  Diagram diagram;
  std::vector<topology::VertexKind> kinds;
  std::map<topology::VertexId, int> box_of;
  for (topology::VertexId id = 0; id < std::ssize(graph.vertices); ++id) {
    const topology::VertexKind kind = graph.vertices[id].kind;
    if (kind == topology::VertexKind::network_switch) continue;
    const std::string name = fabric.vertex_name(id);
    box_of[id] = static_cast<int>(kinds.size());
    kinds.push_back(kind);
    diagram.boxes.push_back({.name = name.substr(name.find('/') + 1), .role = role_of(kind)});
  }
  for (const topology::Link& link : graph.links) {
    if (link.from < link.to && box_of.contains(link.from) && box_of.contains(link.to)) {
      diagram.wires.push_back({box_of[link.from], box_of[link.to], 0, link.capacity});
    }
  }
  topology::merge_parallel(diagram.wires);

  std::map<int, int> depths;
  std::vector<int> devices;
  for (int box = 0; box < std::ssize(kinds); ++box) {
    if (kinds[box] == topology::VertexKind::host)
      walk_tree(diagram, kinds, box, 0, depths, devices);
  }
  std::vector<std::vector<int>> rows(kinds.size() + 1);
  rows.front() = devices;
  for (const auto& [box, depth] : depths) {
    if (std::ranges::count(devices, box) == 0) rows[kinds.size() - depth].push_back(box);
  }
  arrange_in_rows(diagram, std::move(rows));
  // What is left is the NVSwitch, which goes under the middle of the row of GPUs.
  for (int box = 0; box < std::ssize(kinds); ++box) {
    if (depths.contains(box)) continue;
    diagram.boxes[box].x = (diagram.boxes[devices.front()].x + diagram.boxes[devices.back()].x) / 2;
    diagram.boxes[box].y = 140;
  }
  return diagram;
}

}  // namespace weft::reports
