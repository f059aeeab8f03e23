#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/trunk.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports {

/// A picture of boxes and wires, laid out and ready for any format.
struct Diagram {
  static constexpr double box_height = 40;

  enum class Role : std::uint8_t { compute, edge, core, scale_up };

  struct Box {
    std::string name;
    std::string detail;
    Role role = Role::compute;
    /// Of its centre, in points, downwards.
    double x = 0;
    double y = 0;
  };

  std::string title;
  /// Lines that say what was collapsed, and what the picture cannot show.
  std::vector<std::string> caption;
  std::vector<Box> boxes;
  /// Between boxes.
  std::vector<Trunk> wires;
  /// The box that holds each node, each switch and each node's NVLink domain, or -1. The parts of a
  /// single node count as nodes.
  std::vector<int> box_of_node;
  std::vector<int> box_of_switch;
  std::vector<int> box_of_domain;

  /// Of one of the blueprint's places; -1 if it is not drawn.
  [[nodiscard]] int box_of_place(std::int64_t place) const;
  /// Wide enough for every label.
  [[nodiscard]] double box_width() const;
  /// How many other boxes a wire along a row or a column would run through.
  [[nodiscard]] int obstacles(const Trunk& wire) const;
};

std::string_view fill_colour(Diagram::Role role);
/// "32 x 400 Gb/s", or without cables "450 GB/s". The way to a border has no capacity to show.
std::string wire_label(const Trunk& wire);
/// A user's name, cut to fit a box and without control characters.
std::string box_label(std::string_view name);
/// "node3", "node0-31", or "12 nodes" if the sorted numbers are no run.
std::string nodes_label(const std::vector<int>& nodes);

/// Places rows of boxes from the bottom up, each box near those below that it is wired to.
void arrange_in_rows(Diagram& diagram, std::vector<std::vector<int>> rows);

/// Lays out a blueprint, as topology/survey/blueprint.hpp describes it.
Diagram draw_blueprint(const Value& blueprint);

std::string to_dot(const Diagram& diagram);
std::string to_svg(const Diagram& diagram);

/// What a page adds to a wire.
struct WireNote {
  /// Lines of its tip, under what it is.
  std::string text;
  /// From 0 to 1, for the page's stylesheet. The hottest are drawn on top.
  double heat = 0;
};
/// For a page, with a note for each wire.
html::Html svg_element(const Diagram& diagram, std::span<const WireNote> notes);

}  // namespace weft::reports
