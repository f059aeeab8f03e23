#include <algorithm>
#include <cmath>
#include <map>

#include "reports/html/pages/sweep_grid.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_matrix_rows = 24;
constexpr std::size_t most_columns = 12;

/// `widest` is the most by which any case is behind the fastest of its work.
Html matrix_cell(Sweep& sweep, const SweptCase* each, double widest) {
  if (each == nullptr) return tag("td", {});
  const std::string tip = each->name() + "\n" + shortened(each->fields["reason"].text(), 200);
  const Html text = each->ran()
                        ? show(each->time, Unit::seconds) + wrap("small", "", each->remark())
                        : each->remark();
  const Html link = element("a", {{"href", sweep.link(*each)}}, text);
  if (!each->is_sound()) {
    return element("td",
                   {{"class", each->status() == "failed" ? "void bad" : "void"}, {"data-tip", tip}},
                   link);
  }
  // Differences of a few percent stay pale, however small the study's whole range is.
  const double heat = std::log(each->behind.value_or(1)) / std::log(std::max(1.5, widest));
  return element("td",
                 {{"class", each->is_fastest ? "hot best" : "hot"},
                  {"style", "--heat:" + percent_of(0.7 * heat)},
                  {"data-tip", tip}},
                 link);
}

}  // namespace

Html sweep_matrix(const SweepGrid& grid, std::span<const Dimension> dimensions) {
  if (dimensions.size() < 2) return {};
  const Dimension& across = *std::ranges::max_element(dimensions, {}, [](const Dimension& each) {
    return each.values.size() <= most_columns ? each.values.size() : 0;
  });
  if (across.values.size() > most_columns) return {};
  std::vector<const Dimension*> down;
  for (const Dimension& each : dimensions) {
    if (&each != &across) down.push_back(&each);
  }

  std::map<std::vector<std::size_t>, std::vector<const SweptCase*>> rows;
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    std::vector<std::size_t> place(down.size());
    std::ranges::transform(down, place.begin(),
                           [i](const Dimension* each) { return each->of_case[i]; });
    const SweptCase*& cell =
        rows.try_emplace(place, across.values.size()).first->second[across.of_case[i]];
    if (cell == nullptr || grid.cases[i]->standing() < cell->standing()) cell = grid.cases[i];
    if (rows.size() > most_matrix_rows) return {};
  }
  double widest = 1;
  for (const SweptCase* each : grid.cases)
    widest = std::max(widest, each->is_sound() ? each->behind.value_or(1) : 1);

  Html head;
  for (const Dimension* each : down) head += tag("th", each->name);
  for (const std::string& value : across.values) {
    head += tag("th", "column", tag("small", across.name) + shortened(value, 40));
  }
  Html body;
  for (const auto& [place, cells] : rows) {
    Html line;
    for (std::size_t i = 0; i < down.size(); ++i)
      line += tag("th", shortened(down[i]->values[place[i]], 40));
    for (const SweptCase* cell : cells) line += matrix_cell(grid.sweep, cell, widest);
    body += tag("tr", line);
  }
  return tag("div", "table",
             tag("table", "matrix", tag("thead", tag("tr", head)) + tag("tbody", body)));
}

}  // namespace weft::reports::html
