#include "tools/report/html/pages/results.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "tools/report/html/parts.hpp"

namespace weft::html {
namespace {

/// As in a run's own report, flows and several jobs have no breakdown worth showing.
bool has_breakdown(Data result) {
  return result["breakdown_s"].present() && !result["jobs"].present() &&
         !mean_flow_time.of(result) &&
         result["breakdown_s"]["other"].number() != step_time.of(result);
}

}  // namespace

std::string Metric::text(Data result) const {
  const std::optional<double> value = of(result);
  return value ? show(*value, unit()) : "";
}

void add_metric_headings(std::vector<std::string>& headings) {
  for (const Metric& metric : metrics) headings.push_back(capitalised(std::string(metric.title)));
}

void add_metric_cells(Data result, std::vector<Cell>& cells) {
  for (const Metric& metric : metrics) {
    cells.push_back(quantity(metric.of(result), metric.unit()));
    if (metric.field == peak_memory.field && result["fits_in_memory"].is_false())
      cells.back().classes = "bad";
  }
}

Bar step_bar(const std::string& label, Data result) {
  Bar bar{label, {{"", "muted", step_time.of(result).value_or(0)}}, step_time.text(result)};
  if (has_breakdown(result)) bar.segments = breakdown_segments(result);
  if (result["fits_in_memory"].is_false()) bar.remark = "does not fit";
  return bar;
}

Html largest_part(const std::string& whose, Data result) {
  const double step = step_time.of(result).value_or(0);
  if (!has_breakdown(result) || step <= 0) return {};
  const std::vector<Segment> parts = breakdown_segments(result);
  const auto largest = std::ranges::max_element(parts, {}, &Segment::value);
  return fmt::format("{} step is {} {}.", whose, show(largest->value / step, Unit::share),
                     part_phrase(static_cast<Part>(largest - parts.begin())));
}

std::vector<std::string> keys_in(std::span<const Data> entries, std::string_view section) {
  std::vector<std::string> keys;
  for (const Data& entry : entries) {
    for (const Data& item : entry[section].items()) {
      if (std::ranges::count(keys, item.key()) == 0) keys.push_back(item.key());
    }
  }
  return keys;
}

std::string short_key(const std::string& key, std::span<const std::string> all) {
  constexpr std::array<std::string_view, 5> vague{"kind", "preset", "name", "file", "speed"};
  const std::vector<std::string_view> path = split(key, '.');
  std::string end;
  for (auto part = path.rbegin(); part != path.rend(); ++part) {
    end = end.empty() ? std::string(*part) : fmt::format("{}.{}", *part, end);
    const auto ends_so = [&end](const std::string& other) { return other.ends_with("." + end); };
    const bool clear = std::ranges::count(vague, end) == 0 && !to_integer(*part);
    if (clear && std::ranges::count_if(all, ends_so) <= 1) break;
  }
  return end;
}

void warn_from(Data document, Page& page) {
  std::vector<std::string> warnings;
  for (const Data& warning : document["warnings"].items()) warnings.push_back(warning.text());
  page.warn(warnings);
}

}  // namespace weft::html
