#include "analysis/calibration/collectives/grouped_errors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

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
                             std::span<const ErrorColumn> columns) {
  std::map<Label, Tally> groups;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto predicted = [i](const ErrorColumn& column) { return column.errors[i].has_value(); };
    if (!is_scored(rows[i]) || !std::ranges::all_of(columns, predicted)) continue;
    Tally& group = groups[grouping.label(rows[i])];
    group.sums.resize(columns.size());
    ++group.rows;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      group.sums[column] += std::abs(columns[column].errors[i].value_or(0));
    }
  }
  return groups;
}

}  // namespace

GroupedErrors group_errors(std::span<const Measurement> rows,
                           std::span<const ErrorColumn> columns) {
  GroupedErrors summary;
  for (const Grouping& grouping : groupings) {
    const bool overall = &grouping == &groupings.front();
    const std::map<Label, Tally> groups = tally(grouping, rows, columns);
    if (groups.size() < 2 && !overall) continue;
    for (const auto& [label, group] : groups) {
      Value& entry = summary.fields.push(Value::map());
      entry.set("by", grouping.name);
      entry.set("group", label.second);
      entry.set("rows", group.rows);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        const double mean = group.sums[column] / group.rows;
        entry.set(columns[column].key, mean);
        if (overall) summary.means.push_back(mean);
      }
    }
  }
  return summary;
}

}  // namespace weft::analysis
