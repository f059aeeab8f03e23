#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "reports/diagram/drawings.hpp"

namespace weft::reports {
namespace {

constexpr int longest_side = 8;
constexpr int most_in_circle = 20;
constexpr double row_pitch = 90;

/// Puts each switch, with its nodes, in the box that `box_of` gives. Every box must get some.
template <class BoxOf>
Diagram collapse(const DrawnNetwork& network, int boxes, BoxOf box_of) {
  Diagram diagram{.boxes = std::vector<Diagram::Box>(boxes)};
  std::vector<int> switches(boxes);
  std::vector<bool> built_in(boxes, true);
  for (int id = 0; const DrawnNetwork::Switch& entry : network.switches) {
    const int box = box_of(id++);
    diagram.box_of_switch.push_back(box);
    const char* plural = entry.tier == 0 ? " routers" : " switches";
    diagram.boxes[box] = {
        .name = ++switches[box] > 1 ? with_commas(switches[box]) + plural : box_label(entry.name),
        .role = entry.tier == 0 ? Diagram::Role::edge : Diagram::Role::core};
    built_in[box] = built_in[box] && entry.count == 0;
  }
  std::vector<std::vector<int>> nodes(boxes);
  for (const Trunk& trunk : network.access) {
    std::vector<int>& held = nodes[box_of(trunk.to)];
    if (held.empty() || held.back() != trunk.from) held.push_back(trunk.from);
  }
  for (int box = 0; box < boxes; ++box) {
    if (built_in[box]) {
      diagram.boxes[box] = network.box_for(nodes[box]);
    } else if (!nodes[box].empty()) {
      diagram.boxes[box].detail = nodes_label(nodes[box]);
    }
  }
  for (const Trunk& trunk : network.trunks) {
    const auto [from, to] = std::minmax({box_of(trunk.from), box_of(trunk.to)});
    if (from != to) diagram.wires.push_back({from, to, trunk.cables, trunk.capacity});
  }
  merge_parallel(diagram.wires);
  return diagram;
}

/// One dimension of a grid of routers, cut into the few blocks that a picture has room for.
struct GridAxis {
  int stride = 1;
  int side = 1;
  /// Routers in a block.
  int block = 1;

  /// A block is a whole number of `unit`s.
  GridAxis(const std::vector<int>& sides, std::ptrdiff_t dimension, int unit = 1)
      : stride(std::accumulate(sides.begin(), sides.begin() + dimension, 1, std::multiplies())),
        side(sides[dimension]),
        block(unit * divide_up(side / unit, longest_side)) {}

  [[nodiscard]] int blocks() const { return divide_up(side, block); }
  [[nodiscard]] int block_of(int router) const { return router / stride % side / block; }
};

void place_in_grid(Diagram& diagram, int box, int column, int row) {
  diagram.boxes[box].x = (diagram.box_width() + 44) * column;
  diagram.boxes[box].y = row_pitch * row;
}

/// Of three dimensions or more it shows the longest, along which any twist runs, and the first of
/// the rest.
Diagram draw_grid(const DrawnNetwork& network, const std::vector<int>& sides) {
  const auto first = sides.size() > 2 ? std::ranges::max_element(sides) - sides.begin() : 0;
  const GridAxis across(sides, first);
  const GridAxis down(sides, first == 0 ? 1 : 0);
  const int columns = across.blocks();
  Diagram diagram = collapse(network, columns * down.blocks(), [&](int id) {
    return down.block_of(id) * columns + across.block_of(id);
  });
  for (int box = 0; box < std::ssize(diagram.boxes); ++box)
    place_in_grid(diagram, box, box % columns, box / columns);
  if (diagram.boxes.size() < network.switches.size()) {
    diagram.caption.push_back(fmt::format(
        "A box is a block of {} x {} x {} routers, whose inner cables are not drawn.", across.block,
        down.block, std::ssize(network.switches) / (std::int64_t{across.side} * down.side)));
  }
  return diagram;
}

/// The switches of the rows stand to their right, and those of the columns below.
Diagram draw_boards(const DrawnNetwork& network, const std::vector<int>& sides,
                    const std::vector<int>& board) {
  const GridAxis across(sides, 0, board[0]);
  const GridAxis down(sides, 1, board[1]);
  const int columns = across.blocks();
  const int rows = down.blocks();
  const int routers = network.nodes();
  std::vector<int> box_of(network.switches.size());
  for (int id = 0; id < routers; ++id)
    box_of[id] = down.block_of(id) * columns + across.block_of(id);

  // The rows' switches are numbered first, and take two cables from each row of each board. Spines
  // follow their leaves.
  std::vector<Trunk> rising = network.trunks;
  std::ranges::stable_sort(rising, {}, &Trunk::to);
  int row_cables = 2 * routers / board[0];
  for (const Trunk& trunk : rising) {
    if (trunk.from >= routers) {
      box_of[trunk.to] = box_of[trunk.from];
    } else if (trunk.to >= routers) {
      box_of[trunk.to] = columns * rows + (row_cables > 0 ? down.block_of(trunk.from)
                                                          : rows + across.block_of(trunk.from));
      row_cables -= trunk.cables;
    }
  }
  Diagram diagram =
      collapse(network, columns * rows + rows + columns, [&box_of](int id) { return box_of[id]; });
  for (int box = columns * rows; box < std::ssize(diagram.boxes); ++box)
    diagram.boxes[box].detail = box < columns * rows + rows ? "for rows" : "for columns";
  for (int box = 0; box < columns * rows; ++box)
    place_in_grid(diagram, box, box % columns, box / columns);
  for (int row = 0; row < rows; ++row) place_in_grid(diagram, columns * rows + row, columns, row);
  for (int column = 0; column < columns; ++column)
    place_in_grid(diagram, columns * rows + rows + column, column, rows);
  const int boards = across.block / board[0] * (down.block / board[1]);
  diagram.caption.push_back(fmt::format("A green box is {} of {} x {} nodes, which traces join.",
                                        counted(boards, "board"), board[0], board[1]));
  return diagram;
}

/// If there are too many switches, a box holds one or more runs of `group`.
Diagram draw_circle(const DrawnNetwork& network, int group) {
  const int switches = static_cast<int>(network.switches.size());
  const int run = switches <= most_in_circle
                      ? 1
                      : group * divide_up(divide_up(switches, group), most_in_circle);
  Diagram diagram = collapse(network, divide_up(switches, run), [run](int id) { return id / run; });
  const double step = 2 * std::numbers::pi / static_cast<double>(diagram.boxes.size());
  const double radius = std::max(120.0, (diagram.box_width() + 36) / step);
  for (double angle = 0; Diagram::Box & box : diagram.boxes) {
    box.x = radius * std::sin(angle);
    box.y = -radius * std::cos(angle);
    angle += step;
  }
  if (run > 1) {
    diagram.caption.push_back(
        fmt::format("A box is {}, whose inner cables are not drawn.",
                    group > 1 ? counted(run / group, "group") : "a run of routers"));
  }
  return diagram;
}

Diagram draw_site(const DrawnNetwork& network, const DirectLayout& layout) {
  if (!layout.board.empty()) return draw_boards(network, layout.grid, layout.board);
  if (layout.grid.size() > 1) return draw_grid(network, layout.grid);
  return draw_circle(network, layout.group < std::ssize(network.switches) ? layout.group : 1);
}

/// Sites are equal, and numbered one after another.
DrawnNetwork first_site(DrawnNetwork network, int sites) {
  const int switches = (static_cast<int>(network.switches.size()) - sites) / sites;
  network.switches.resize(switches);
  network.gpus_by_node.resize(network.nodes() / sites);
  for (std::vector<Trunk>* trunks : {&network.access, &network.trunks})
    std::erase_if(*trunks, [switches](const Trunk& trunk) { return trunk.to >= switches; });
  return network;
}

/// In a row above the first site: its border, and the others that its long links lead to.
void add_other_sites(const DrawnNetwork& network, int sites, Diagram& diagram) {
  const double left = std::ranges::min(diagram.boxes, {}, &Diagram::Box::x).x;
  const double y = std::ranges::min(diagram.boxes, {}, &Diagram::Box::y).y - row_pitch;
  const int border = static_cast<int>(network.switches.size()) - sites;
  const auto box = static_cast<int>(diagram.boxes.size());
  diagram.boxes.push_back({network.switches[border].name, "", Diagram::Role::core, left, y});
  diagram.boxes.push_back({sites > 2 ? counted(sites - 1, "site") : "site1", "the same",
                           Diagram::Role::core, left + 3 * diagram.box_width(), y});
  diagram.box_of_switch.resize(border, -1);
  diagram.box_of_switch.push_back(box);
  diagram.box_of_switch.resize(network.switches.size(), box + 1);
  for (const Trunk& trunk : network.trunks) {
    if (trunk.from == border) diagram.wires.push_back({box, box + 1, trunk.cables, trunk.capacity});
  }
  merge_parallel(diagram.wires);
  diagram.caption.push_back(fmt::format(
      "This is the first of {} equal sites. The ways to its border are not drawn.", sites));
}

}  // namespace

Diagram draw_direct(const DrawnNetwork& network, const DirectLayout& layout) {
  const auto sites = static_cast<int>(
      std::ranges::count(network.switches, true, &DrawnNetwork::Switch::is_border));
  if (sites == 0) return draw_site(network, layout);
  Diagram diagram = draw_site(first_site(network, sites), layout);
  add_other_sites(network, sites, diagram);
  return diagram;
}

}  // namespace weft::reports
