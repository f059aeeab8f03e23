#include "analysis/calibration/errors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

/// Groups are listed by their number, and then by their name.
using Label = std::pair<int, std::string>;

struct Grouping {
  std::string_view name;
  Label (*label)(const Measurement&);
};

Label size_band(const Measurement& row) {
  if (row.size < 1_MiB) return {0, "below 1 MiB"};
  return row.size < 64_MiB ? Label{1, "1 to 64 MiB"} : Label{2, "from 64 MiB"};
}

const std::array<Grouping, 7> groupings{{
    {"all", [](const Measurement&) { return Label{}; }},
    {"system", [](const Measurement& row) { return Label{0, row.preset}; }},
    {"library", [](const Measurement& row) { return Label{0, row.library}; }},
    {"collective", [](const Measurement& row) { return Label{0, to_string(row.operation)}; }},
    {"ranks", [](const Measurement& row) { return Label{row.ranks, std::to_string(row.ranks)}; }},
    {"size", size_band},
    {"grade", [](const Measurement& row) { return Label{0, {row.grade.value_or('-')}}; }},
}};

struct Tally {
  int rows = 0;
  std::vector<double> sums;
};

std::map<Label, Tally> tally(const Grouping& grouping, std::span<const Measurement> rows,
                             std::span<const Predictions> ways) {
  std::map<Label, Tally> groups;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto predicted = [i](const Predictions& way) { return way.times[i].has_value(); };
    if (!is_scored(rows[i]) || !std::ranges::all_of(ways, predicted)) continue;
    Tally& group = groups[grouping.label(rows[i])];
    group.sums.resize(ways.size());
    ++group.rows;
    for (std::size_t way = 0; way < ways.size(); ++way) {
      group.sums[way] +=
          std::abs(ways[way].times[i].value_or(Time()) / rows[i].time.value_or(Time()) - 1);
    }
  }
  return groups;
}

}  // namespace

PredictedRow for_report(const Measurement& row) {
  PredictedRow shown{
      .name = row.where().substr(row.file.rfind('/') + 1),
      .scored = is_scored(row),
      .note = row.excluded.empty() ? "" : "not scored: " + row.excluded,
      .series = row.series,
      .curve = fmt::format("{} on {}", to_string(row.operation),
                           counted(row.ranks, row.preset.empty() ? "rank" : row.preset + " GPU")),
      .bytes = row.size.real(),
      .bus_bytes = row.size.real() * collectives::bus_factor(row.operation, row.ranks)};
  if (row.time) shown.measured_s = row.time->seconds();
  return shown;
}

ErrorSummary summarise_errors(std::span<const Measurement> rows,
                              std::span<const Predictions> ways) {
  std::vector<std::string> headings{"mean absolute error", "", ">rows"};
  for (const Predictions& way : ways) headings.push_back(">" + way.heading);
  TextTable table(headings);
  ErrorSummary summary;
  for (const Grouping& grouping : groupings) {
    const bool overall = &grouping == &groupings.front();
    const std::map<Label, Tally> groups = tally(grouping, rows, ways);
    if (groups.size() < 2 && !overall) continue;
    for (bool first = true; const auto& [label, group] : groups) {
      Value& entry = summary.fields.push(Value::map());
      entry.set("by", grouping.name);
      entry.set("group", label.second);
      entry.set("rows", group.rows);
      std::vector<std::string> cells{std::string(std::exchange(first, false) ? grouping.name : ""),
                                     label.second, std::to_string(group.rows)};
      for (std::size_t way = 0; way < ways.size(); ++way) {
        const double mean = group.sums[way] / group.rows;
        entry.set(ways[way].key, mean);
        cells.push_back(fmt::format("{:.1f}%", 100 * mean));
        if (overall) summary.means.push_back(mean);
      }
      table.add(cells);
    }
  }
  if (!summary.means.empty()) summary.text = table.str();
  return summary;
}

}  // namespace weft::analysis
