#include <algorithm>
#include <map>

#include "reports/diagram/drawings.hpp"

namespace weft::reports {
namespace {

/// GPUs and NICs in the order of the PCIe tree, so that its wires do not cross.
void walk_tree(const Diagram& diagram, const std::vector<std::string>& kinds, int box, int depth,
               std::map<int, int>& depths, std::vector<int>& devices) {
  if (!depths.try_emplace(box, depth).second) return;
  if (kinds[box] == "gpu" || kinds[box] == "nic") return devices.push_back(box);
  for (const Trunk& wire : diagram.wires) {
    const int other = wire.from == box ? wire.to : wire.from;
    if ((wire.from == box || wire.to == box) && kinds[other] != "host") {
      walk_tree(diagram, kinds, other, depth + 1, depths, devices);
    }
  }
}

Diagram::Role role_of(std::string_view kind) {
  if (kind == "gpu") return Diagram::Role::compute;
  return kind == "nic" ? Diagram::Role::edge : Diagram::Role::core;
}

}  // namespace

Diagram draw_node(Data node) {
  Diagram diagram{.wires = read_trunks(node["links"].value())};
  std::vector<std::string> kinds;
  for (const Data& part : node["parts"].items()) {
    diagram.box_of_node.push_back(static_cast<int>(kinds.size()));
    kinds.push_back(part["kind"].text());
    diagram.boxes.push_back({.name = part["name"].text(), .role = role_of(kinds.back())});
  }

  std::map<int, int> depths;
  std::vector<int> devices;
  for (int box = 0; box < std::ssize(kinds); ++box) {
    if (kinds[box] == "host") walk_tree(diagram, kinds, box, 0, depths, devices);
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
