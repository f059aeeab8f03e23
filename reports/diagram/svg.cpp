#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "reports/diagram/diagram.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports {
namespace {

using Box = Diagram::Box;
using html::escaped;

constexpr double margin = 24;
constexpr double bow = 44;
constexpr double legend_pitch = 180;
/// Okabe and Ito's, which colour-blind readers can tell apart. The last is for all the rest.
constexpr std::array<std::string_view, 8> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                  "#e69f00", "#56b4e9", "#000000", "#aaaaaa"};

std::string text_at(double x, double y, std::string_view text, std::string_view attributes = "") {
  if (text.empty()) return "";
  return fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\"{}>{}</text>\n", x, y, attributes,
                     escaped(text));
}

/// The labels of the wires, commonest first, one for each colour.
std::vector<std::string> legend_of(const Diagram& diagram) {
  std::map<std::string, int> uses;
  std::vector<std::string> labels;
  for (const Trunk& wire : diagram.wires) {
    if (uses[wire_label(wire)]++ == 0) labels.push_back(wire_label(wire));
  }
  std::ranges::stable_sort(labels, std::greater(), [&](const auto& label) { return uses[label]; });
  if (labels.size() > colours.size()) {
    labels.resize(colours.size());
    labels.back() = "others (hover to see)";
  }
  return labels;
}

/// Wires between rows leave the top of one box for the bottom of the other, clear of their
/// neighbours. One that would run through a box bends round it.
std::string path_of(const Diagram& diagram, const Trunk& wire) {
  const Box& a = diagram.boxes[wire.from];
  const Box& b = diagram.boxes[wire.to];
  if (diagram.is_obstructed(wire)) {
    const double dx = a.x == b.x ? diagram.box_width() / 2 + bow * 0.7 : 0;
    const double dy = a.y == b.y ? bow * 1.2 : 0;
    return fmt::format("M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}", a.x, a.y,
                       a.x + dx, a.y + dy, b.x + dx, b.y + dy, b.x, b.y);
  }
  const bool between_rows = std::abs(a.y - b.y) > 2 * Diagram::box_height;
  const double edge = between_rows ? std::copysign(Diagram::box_height / 2, b.y - a.y) : 0;
  return fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", a.x, a.y + edge, b.x, b.y - edge);
}

std::string wires_of(const Diagram& diagram, const std::vector<std::string>& legend) {
  std::string text;
  for (const Trunk& wire : diagram.wires) {
    const std::string label = wire_label(wire);
    const std::size_t kind = std::ranges::find(legend, label) - legend.begin();
    text += fmt::format("<path d=\"{}\" stroke=\"{}\"><title>{} to {}: {}</title></path>\n",
                        path_of(diagram, wire), colours.at(std::min(kind, colours.size() - 1)),
                        escaped(diagram.boxes[wire.from].name),
                        escaped(diagram.boxes[wire.to].name), label);
  }
  return fmt::format("<g fill=\"none\" stroke-width=\"{}\" opacity=\"0.8\">\n{}</g>\n",
                     diagram.wires.size() > 100 ? 1 : 2, text);
}

std::string boxes_of(const Diagram& diagram) {
  const double width = diagram.box_width();
  std::string text = "<g text-anchor=\"middle\">\n";
  for (const Box& box : diagram.boxes) {
    text += fmt::format(
        "<rect x=\"{:.0f}\" y=\"{:.0f}\" width=\"{}\" height=\"{}\" rx=\"5\" fill=\"{}\" "
        "stroke=\"#555\"/>\n",
        box.x - width / 2, box.y - Diagram::box_height / 2, width, Diagram::box_height,
        fill_colour(box.role));
    text += text_at(box.x, box.y + (box.detail.empty() ? 4 : -3), box.name);
    text += text_at(box.x, box.y + 12, box.detail, R"( fill="#555" font-size="11")");
  }
  return text + "</g>\n";
}

}  // namespace

std::string to_svg(const Diagram& diagram) {
  const auto [leftmost, rightmost] = std::ranges::minmax(diagram.boxes, {}, &Box::x);
  const auto [highest, lowest] = std::ranges::minmax(diagram.boxes, {}, &Box::y);
  const double left = leftmost.x - diagram.box_width() / 2;
  const double top = highest.y - Diagram::box_height / 2 - 56;
  const double width =
      std::max({rightmost.x - leftmost.x + diagram.box_width() + margin, 2 * legend_pitch,
                8.0 * static_cast<double>(std::max(diagram.title.size(), diagram.caption.size()))});

  const std::vector<std::string> legend = legend_of(diagram);
  std::string body = text_at(left, top + 12, diagram.title, R"( font-size="15")") +
                     text_at(left, top + 32, diagram.caption, R"( fill="#555")") +
                     wires_of(diagram, legend) + boxes_of(diagram);
  double x = left;
  double y = lowest.y + bow + margin;
  for (std::size_t i = 0; i < legend.size(); ++i, x += legend_pitch) {
    if (x + legend_pitch > left + width) {
      x = left;
      y += 20;
    }
    body += fmt::format("<path d=\"M{:.0f} {:.0f}h24\" stroke=\"{}\" stroke-width=\"3\"/>\n", x,
                        y - 4, colours.at(i));
    body += text_at(x + 30, y, legend[i]);
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{0:.0f} {1:.0f} {2:.0f} {3:.0f}\" "
      "width=\"{2:.0f}\" height=\"{3:.0f}\" font-family=\"sans-serif\" font-size=\"12\">\n"
      "<rect x=\"{0:.0f}\" y=\"{1:.0f}\" width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
      "{4}</svg>\n",
      left - margin, top - margin, width + 2 * margin, y - top + 2 * margin, body);
}

}  // namespace weft::reports
