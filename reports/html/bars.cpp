#include "reports/html/bars.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weft::reports::html {
namespace {

/// Longer labels go above their bars on a phone.
constexpr std::size_t longest_label_beside = 18;

double sum(const std::vector<Segment>& segments) {
  double total = 0;
  for (const Segment& segment : segments) total += segment.value;
  return total;
}

Value description(const Bar& bar) {
  Value fields = Value::map();
  fields.set("label", bar.label);
  fields.set("remark", bar.remark);
  fields.set("link", bar.link);
  Value& segments = fields.set("segments", Value::list());
  for (const Segment& segment : bar.segments) {
    Value& entry = segments.push(Value::list());
    entry.push(segment.name);
    entry.push(segment.colour);
    entry.push(chart_number(segment.value));
  }
  return fields;
}

Html description(const Bars& chart) {
  Value fields = Value::map();
  fields.set("unit", chart_unit(chart.unit));
  fields.set("longest", chart_number(chart.longest));
  Value& bars = fields.set("bars", Value::list());
  for (const Bar& bar : chart.bars) bars.push(description(bar));
  Value& limits = fields.set("limits", Value::list());
  if (chart.limit) limits.push(chart_limit({chart.limit->value, chart.limit->label, true}));
  return Html::json(fields);
}

}  // namespace

// Labels and amounts are text beside the canvas, so that they wrap, link and can be searched.
Html Bars::html() const {
  if (bars.empty()) return {};
  Html rows;
  for (int row = 0; const Bar& bar : bars) {
    const std::string place = fmt::format("grid-row:{}", ++row);
    const bool bare = bar.text.empty() && bar.remark.empty();
    const Html label = bar.link.empty() ? bar.label : element("a", {{"href", bar.link}}, bar.label);
    rows += element("span", {{"class", "name"}, {"style", place}}, label) +
            element("span", {{"class", "amount"}, {"style", place}},
                    wrap("small", "", bar.remark) +
                        tag("span", bare ? show(sum(bar.segments), unit) : bar.text));
  }
  std::string classes = bars.size() > 4 ? "bars" : "bars few";
  const auto wordy = [](const Bar& bar) { return bar.label.size() > longest_label_beside; };
  if (std::ranges::any_of(bars, wordy)) classes += " wordy";
  return tag(
      "div", "chart",
      description(*this) +
          element("div", {{"class", classes}, {"style", fmt::format("--rows:{}", bars.size())}},
                  rows + tag("div", "frame", {})));
}

Html whole_bar(const std::vector<Segment>& segments, Unit unit, Key key) {
  if (sum(segments) <= 0) return {};
  return tag("div", "chart",
             description(Bars{unit, {{"", segments}}}) +
                 tag("div", key == Key::legend ? "frame whole" : "frame whole bare", {}));
}

}  // namespace weft::reports::html
