#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "reports/diagram/diagram.hpp"

namespace weft::reports {
namespace {

using Box = Diagram::Box;
using html::element;
using html::Html;

constexpr double margin = 24;
constexpr double line_pitch = 18;
constexpr double legend_pitch = 180;
/// Okabe and Ito's, which colour-blind readers can tell apart, with a violet for their black. The
/// last is for all the rest.
constexpr std::array<std::string_view, 8> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                  "#e69f00", "#56b4e9", "#7a68d8", "#aaaaaa"};

/// Attributes hold the light colours, for programs that ignore this. A page's rules for all text
/// would override those of text.
constexpr std::string_view stylesheet =
    ".fabric text{fill:#000}.fabric .soft{fill:#555}"
    "@media screen and (prefers-color-scheme:dark){"
    ":root.fabric{background:#14171c}.fabric .paper{fill:#14171c}.fabric text{fill:#e7e9ed}.fabric "
    ".soft{fill:#aab1bd}"
    ".fabric .box{stroke:#9ba3b0}.fabric .role0{fill:#1f3823}.fabric .role1{fill:#1c3049}"
    ".fabric .role2{fill:#43341a}.fabric .role3{fill:#352948}}";

std::string points(double length) {
  return fmt::format("{:.0f}", length);
}

Html text_at(double x, double y, std::string_view text, int size = 12, const char* classes = "") {
  if (text.empty()) return {};
  return element("text",
                 {{"x", points(x)},
                  {"y", points(y)},
                  {"class", classes},
                  {"style", fmt::format("font-size:{}px", size)}},
                 text) +
         "\n";
}

/// What a wire's colour stands for. Those into NVLink domains would use up the colours.
std::string kind_of_wire(const Diagram& diagram, const Trunk& wire) {
  return diagram.boxes[wire.to].role == Diagram::Role::scale_up ? "NVLink" : wire_label(wire);
}

/// The kinds of wire, commonest first, one for each colour.
std::vector<std::string> legend_of(const Diagram& diagram) {
  std::map<std::string, int> uses;
  std::vector<std::string> labels;
  for (const Trunk& wire : diagram.wires) {
    const std::string kind = kind_of_wire(diagram, wire);
    if (uses[kind]++ == 0) labels.push_back(kind);
  }
  std::ranges::stable_sort(labels, std::greater(), [&](const auto& label) { return uses[label]; });
  if (labels.size() > colours.size()) {
    labels.resize(colours.size());
    labels.back() = "others (hover to see)";
  }
  return labels;
}

/// Wires between rows leave the top of one box for the bottom of the other, clear of their
/// neighbours. One that would run through boxes bends round them, and wider the more there are.
std::string path_of(const Diagram& diagram, const Trunk& wire) {
  const Box& a = diagram.boxes[wire.from];
  const Box& b = diagram.boxes[wire.to];
  if (const int passed = std::min(7, diagram.obstacles(wire)); passed > 0) {
    const double dx = a.x == b.x ? diagram.box_width() * 2 / 3 + 6 + 6 * passed : 0;
    const double dy = a.y == b.y ? 34 + 7 * passed : 0;
    return fmt::format("M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}", a.x, a.y,
                       a.x + dx, a.y + dy, b.x + dx, b.y + dy, b.x, b.y);
  }
  const bool between_rows = std::abs(a.y - b.y) > 2 * Diagram::box_height;
  const double edge = between_rows ? std::copysign(Diagram::box_height / 2, b.y - a.y) : 0;
  return fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", a.x, a.y + edge, b.x, b.y - edge);
}

/// With notes they are for a page, whose tips replace the browser's own.
Html wires_of(const Diagram& diagram, const std::vector<std::string>& legend,
              std::span<const WireNote> notes) {
  std::vector<std::size_t> order(diagram.wires.size());
  std::iota(order.begin(), order.end(), 0);
  if (!notes.empty())
    std::ranges::stable_sort(order, {}, [notes](std::size_t i) { return notes[i].heat; });
  Html reaches;  // wider and unseen, under all the wires, since a thin line is hard to point at
  Html paths;
  for (const std::size_t i : order) {
    const Trunk& wire = diagram.wires[i];
    const std::size_t kind =
        std::ranges::find(legend, kind_of_wire(diagram, wire)) - legend.begin();
    const std::string colour(colours.at(std::min(kind, colours.size() - 1)));
    const std::string outline = path_of(diagram, wire);
    std::string tip = fmt::format("{} to {}: {}", diagram.boxes[wire.from].name,
                                  diagram.boxes[wire.to].name, wire_label(wire));
    if (notes.empty()) {
      paths +=
          element("path", {{"d", outline}, {"stroke", colour}}, html::tag("title", tip)) + "\n";
      continue;
    }
    tip += notes[i].text;
    const std::string heat =
        fmt::format("--heat:{};--weight:{:.2f}", html::percent_of(notes[i].heat), notes[i].heat);
    reaches += element("path", {{"class", "reach"}, {"d", outline}, {"data-tip", tip}});
    paths += element("path", {{"class", "wire"},
                              {"d", outline},
                              {"stroke", colour},
                              {"style", heat},
                              {"data-tip", tip}});
  }
  return element("g",
                 {{"fill", "none"},
                  {"stroke-width", diagram.wires.size() > 100 ? "1" : "2"},
                  {"opacity", "0.8"}},
                 reaches + paths);
}

Html boxes_of(const Diagram& diagram) {
  const double width = diagram.box_width();
  Html boxes;
  for (const Box& box : diagram.boxes) {
    boxes += element("rect", {{"class", fmt::format("box role{}", static_cast<int>(box.role))},
                              {"x", points(box.x - width / 2)},
                              {"y", points(box.y - Diagram::box_height / 2)},
                              {"width", points(width)},
                              {"height", points(Diagram::box_height)},
                              {"rx", "5"},
                              {"fill", std::string(fill_colour(box.role))},
                              {"stroke", "#555"}});
    boxes += text_at(box.x, box.y + (box.detail.empty() ? 4 : -3), box.name);
    boxes += text_at(box.x, box.y + 12, box.detail, 11, "soft");
  }
  return element("g", {{"text-anchor", "middle"}}, boxes);
}

}  // namespace

Html svg_element(const Diagram& diagram, std::span<const WireNote> notes) {
  const auto [leftmost, rightmost] = std::ranges::minmax(diagram.boxes, {}, &Box::x);
  const auto [highest, lowest] = std::ranges::minmax(diagram.boxes, {}, &Box::y);
  const double left = leftmost.x - diagram.box_width() / 2;
  const double top = highest.y - Diagram::box_height / 2 - 38 -
                     line_pitch * static_cast<double>(diagram.caption.size());
  double width = std::max({rightmost.x - leftmost.x + diagram.box_width() + margin,
                           2 * legend_pitch, 8.0 * static_cast<double>(diagram.title.size())});

  Html body = text_at(left, top + 12, diagram.title, 15);
  for (double y = top + 14; const std::string& line : diagram.caption) {
    body += text_at(left, y += line_pitch, line, 12, "soft");
    width = std::max(width, 6.5 * static_cast<double>(line.size()));
  }
  const std::vector<std::string> legend = legend_of(diagram);
  body += wires_of(diagram, legend, notes) + boxes_of(diagram);
  Html kinds;
  double x = left;
  double y = lowest.y + 2 * Diagram::box_height;
  for (std::size_t i = 0; i < legend.size(); ++i, x += legend_pitch) {
    if (x + legend_pitch > left + width) {
      x = left;
      y += 20;
    }
    kinds += element("path", {{"d", fmt::format("M{:.0f} {:.0f}h24", x, y - 4)},
                              {"stroke", std::string(colours.at(i))},
                              {"stroke-width", "3"}});
    kinds += text_at(x + 30, y, legend[i]);
  }
  const std::array frame{points(left - margin), points(top - margin), points(width + 2 * margin),
                         points(y - top + 2 * margin)};
  const Html paper = element("rect", {{"class", "paper"},
                                      {"x", frame[0]},
                                      {"y", frame[1]},
                                      {"width", frame[2]},
                                      {"height", frame[3]},
                                      {"fill", "white"}});
  // It has no size of its own, and so takes that of the window.
  return element("svg",
                 {{"xmlns", "http://www.w3.org/2000/svg"},
                  {"viewBox", fmt::format("{} {} {} {}", frame[0], frame[1], frame[2], frame[3])},
                  {"class", "fabric"},
                  {"style", fmt::format("--width:{}px", frame[2])},
                  {"role", "img"},
                  {"aria-label", "The cluster"},
                  {"font-family", "sans-serif"}},
                 html::tag("style", stylesheet) + paper + body + html::tag("g", "kinds", kinds));
}

std::string to_svg(const Diagram& diagram) {
  return svg_element(diagram, {}).markup() + "\n";
}

}  // namespace weft::reports
