#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "reports/diagram/drawings.hpp"

namespace weft::reports {
namespace {

constexpr int longest_side = 8;
constexpr int most_in_circle = 20;

/// Puts each switch, with its nodes, in the box that `box_of` gives, which rises from 0 without
/// gaps.
template <class BoxOf>
Diagram collapse(const DrawnNetwork& network, BoxOf box_of) {
  Diagram diagram;
  std::vector<int> switches;
  for (int id = 0; id < std::ssize(network.switches); ++id) {
    const DrawnNetwork::Switch& entry = network.switches[id];
    const int box = box_of(id);
    if (box == std::ssize(switches)) {
      switches.push_back(0);
      diagram.boxes.push_back(
          {.name = box_label(entry.name),
           .role = entry.tier == 0 ? Diagram::Role::edge : Diagram::Role::core});
    }
    if (++switches[box] > 1) diagram.boxes[box].name = with_commas(switches[box]) + " routers";
  }
  std::vector<std::vector<int>> nodes(switches.size());
  for (const Trunk& trunk : network.access) {
    std::vector<int>& held = nodes[box_of(trunk.to)];
    if (held.empty() || held.back() != trunk.from) held.push_back(trunk.from);
  }
  for (std::size_t box = 0; box < nodes.size(); ++box) {
    if (!nodes[box].empty()) diagram.boxes[box].detail = nodes_label(nodes[box]);
  }
  for (const Trunk& trunk : network.trunks) {
    const auto [from, to] = std::minmax({box_of(trunk.from), box_of(trunk.to)});
    if (from != to) diagram.wires.push_back({from, to, trunk.cables, trunk.capacity});
  }
  merge_parallel(diagram.wires);
  return diagram;
}

/// Seen along the third dimension, if there is one.
Diagram draw_grid(const DrawnNetwork& network, const std::vector<int>& sides) {
  const int across = divide_up(sides[0], longest_side);
  const int down = divide_up(sides[1], longest_side);
  const int columns = divide_up(sides[0], across);
  Diagram diagram = collapse(network, [&](int id) {
    return id / sides[0] % sides[1] / down * columns + id % sides[0] / across;
  });
  const double pitch = diagram.box_width() + 40;
  for (int id = 0; Diagram::Box & box : diagram.boxes) {
    const auto [row, column] = std::div(id++, columns);
    box.x = pitch * column;
    box.y = 90.0 * row;
  }
  if (diagram.boxes.size() < network.switches.size()) {
    diagram.caption = fmt::format(
        "A box is a block of {} x {} x {} routers, whose inner cables are not drawn.", across, down,
        std::ssize(network.switches) / (std::int64_t{sides[0]} * sides[1]));
  }
  return diagram;
}

/// If there are too many switches, a box holds one or more runs of `group`.
Diagram draw_circle(const DrawnNetwork& network, int group) {
  const int switches = static_cast<int>(network.switches.size());
  const int run = switches <= most_in_circle
                      ? 1
                      : group * divide_up(divide_up(switches, group), most_in_circle);
  Diagram diagram = collapse(network, [run](int id) { return id / run; });
  const double step = 2 * std::numbers::pi / static_cast<double>(diagram.boxes.size());
  const double radius = std::max(120.0, (diagram.box_width() + 36) / step);
  for (double angle = 0; Diagram::Box & box : diagram.boxes) {
    box.x = radius * std::sin(angle);
    box.y = -radius * std::cos(angle);
    angle += step;
  }
  if (run > 1) {
    diagram.caption = fmt::format("A box is {}, whose inner cables are not drawn.",
                                  group > 1 ? counted(run / group, "group") : "a run of routers");
  }
  return diagram;
}

}  // namespace

Diagram draw_direct(const DrawnNetwork& network, const std::vector<int>& sides, int group) {
  if (sides.size() > 1) return draw_grid(network, sides);
  return draw_circle(network, group < std::ssize(network.switches) ? group : 1);
}

}  // namespace weft::reports
