#include "reports/html/bars.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace weft::reports::html {
namespace {

double sum(const std::vector<Segment>& segments) {
  double total = 0;
  for (const Segment& segment : segments) total += segment.value;
  return total;
}

Html block(const Segment& segment, double width, const std::string& tip, const Html& text = {}) {
  if (segment.value == 0) return {};
  return element("span",
                 {{"class", "mark " + segment.colour},
                  {"style", "width:" + percent_of(width)},
                  {"data-tip", tip}},
                 text);
}

std::string tip_for(const Segment& segment, double total, Unit unit) {
  std::string tip = (segment.name.empty() ? "" : segment.name + ": ") + show(segment.value, unit);
  if (segment.value == total || total == 0 || unit == Unit::share) return tip;
  return fmt::format("{} ({})", tip, show(segment.value / total, Unit::share));
}

Html upright(const char* classes, double position) {
  return element("i", {{"class", classes}, {"style", "left:" + percent_of(position)}});
}

}  // namespace

Html Bars::html() const {
  if (bars.empty()) return {};
  double low = 0;
  double high = std::max(longest, limit ? limit->value : 0);
  for (const Bar& bar : bars) {
    low = std::min(low, sum(bar.segments));
    high = std::max(high, sum(bar.segments));
  }
  const double range = high > low ? high - low : 1;

  Legend legend;
  Html rows;
  for (const Bar& bar : bars) {
    const double total = sum(bar.segments);
    Html track;
    if (low < 0) {  // an empty block pushes the bar to its start
      track = element("span",
                      {{"style", "width:" + percent_of((std::min(total, 0.0) - low) / range)}}) +
              upright("origin", -low / range);
    }
    for (const Segment& segment : bar.segments) {
      if (segment.value != 0) legend.add(segment.name, segment.colour);
      track += block(segment, std::abs(segment.value) / range,
                     bar.label + "\n" + tip_for(segment, total, unit));
    }
    if (limit) track += upright("limit", (limit->value - low) / range);
    const bool bare = bar.text.empty() && bar.remark.empty();
    rows += tag("span", "name", bar.label) +
            tag("div", bar.remark.empty() ? "track" : "track remarked", track) +
            tag("span", "amount",
                wrap("small", "", bar.remark) + (bare ? show(total, unit) : bar.text));
  }
  if (limit) legend.add(limit->label, "limit");
  std::string classes = bars.size() > 4 ? "bars" : "bars few";
  if (std::ranges::any_of(bars, [](const Bar& bar) { return bar.label.size() > 18; }))
    classes += " wordy";
  return tag("div", "chart", legend.html() + tag("div", classes, rows));
}

Html whole_bar(const std::vector<Segment>& segments, Unit unit) {
  const double total = sum(segments);
  if (total <= 0) return {};
  Html blocks;
  for (const Segment& segment : segments) {
    const double share = segment.value / total;
    const auto fits = [share](const std::string& text) {
      return 125 * share > static_cast<double>(text.size()) + 1;
    };
    std::string text = show(share, Unit::share);
    if (fits(segment.name + " " + text)) text = segment.name + " " + text;
    blocks +=
        block(segment, share, tip_for(segment, total, unit), fits(text) ? tag("b", text) : Html());
  }
  return tag("div", "chart", tag("div", "whole", blocks));
}

}  // namespace weft::reports::html
