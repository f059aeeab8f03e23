#include "reports/diagram/diagram.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::reports {

int Diagram::box_of_place(std::int64_t place) const {
  for (const std::vector<int>* some : {&box_of_node, &box_of_switch, &box_of_domain}) {
    if (place >= 0 && place < std::ssize(*some)) return (*some)[place];
    place -= std::ssize(*some);
  }
  return -1;
}

double Diagram::box_width() const {
  std::size_t longest = 6;
  for (const Box& box : boxes) longest = std::max({longest, box.name.size(), box.detail.size()});
  return 14 + 7 * static_cast<double>(longest);
}

int Diagram::obstacles(const Trunk& wire) const {
  const Box& a = boxes[wire.from];
  const Box& b = boxes[wire.to];
  return static_cast<int>(std::ranges::count_if(boxes, [&](const Box& box) {
    return (box.y == a.y && box.y == b.y && (box.x - a.x) * (box.x - b.x) < 0) ||
           (box.x == a.x && box.x == b.x && (box.y - a.y) * (box.y - b.y) < 0);
  }));
}

std::string_view fill_colour(Diagram::Role role) {
  constexpr std::array<std::string_view, 4> colours{"#e3f2e1", "#dfeaf7", "#f7ecd9", "#ece3f5"};
  return colours.at(static_cast<std::size_t>(role));
}

std::string wire_label(const Trunk& wire) {
  if (wire.capacity == Rate()) return "way to a border";
  if (wire.cables == 0) return to_string(wire.capacity);
  return fmt::format("{} x {:.5g} Gb/s", with_commas(wire.cables),
                     wire.capacity / 1_Gbps / wire.cables);
}

std::string box_label(std::string_view name) {
  constexpr std::size_t longest = 24;
  std::string label(name);
  if (label.size() > longest) {
    // Names in a fabric differ at their ends. The cut must not fall inside a UTF-8 character.
    std::size_t cut = label.size() - longest + 3;
    while ((static_cast<unsigned char>(label[cut]) & 0xc0U) == 0x80) ++cut;
    label.replace(0, cut, "...");
  }
  std::ranges::replace_if(label, [](unsigned char c) { return c < ' '; }, ' ');
  return label;
}

std::string nodes_label(const std::vector<int>& nodes) {
  if (nodes.size() == 1) return fmt::format("node{}", nodes.front());
  if (!nodes.empty() && nodes.back() - nodes.front() + 1 == std::ssize(nodes)) {
    return fmt::format("node{}-{}", nodes.front(), nodes.back());
  }
  return counted(std::ssize(nodes), "node");
}

void arrange_in_rows(Diagram& diagram, std::vector<std::vector<int>> rows) {
  std::erase(rows, std::vector<int>());
  const auto widest =
      static_cast<double>(std::ranges::max(rows, {}, &std::vector<int>::size).size());
  const double width = widest * (diagram.box_width() + 16);
  const double pitch = std::clamp(width / 8, 100.0, 220.0);
  std::vector<bool> placed(diagram.boxes.size());
  const auto pull = [&](int box) {
    double sum = 0;
    int count = 0;
    for (const Trunk& wire : diagram.wires) {
      const int other = wire.from == box ? wire.to : wire.from;
      if ((wire.from == box || wire.to == box) && placed[other]) {
        sum += diagram.boxes[other].x;
        ++count;
      }
    }
    return count == 0 ? width : std::round(sum / count);
  };
  double y = 0;
  for (std::vector<int>& row : rows) {
    std::ranges::stable_sort(row, {}, pull);
    for (double slot = 0.5; const int box : row) {
      diagram.boxes[box].x = width * slot / static_cast<double>(row.size());
      diagram.boxes[box].y = y;
      placed[box] = true;
      slot += 1;
    }
    y -= pitch;
  }
}

}  // namespace weft::reports
