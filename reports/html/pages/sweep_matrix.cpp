#include <algorithm>
#include <cmath>
#include <map>

#include "reports/html/pages/sweep_grid.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_matrix_rows = 24;
constexpr std::size_t most_columns = 12;

Html matrix_cell(const SweptCase* each, const SweptCase& best, double slowest) {
  if (each == nullptr) return tag("td", {});
  const std::string tip = each->name() + "\n" + shortened(each->fields["reason"].text(), 200);
  if (!each->ran()) {
    return element("td",
                   {{"class", each->status() == "failed" ? "void bad" : "void"}, {"data-tip", tip}},
                   each->status());
  }
  const Html time = show(each->time(), Unit::seconds);
  if (!each->fits())
    return element("td", {{"class", "void"}, {"data-tip", tip}},
                   time + tag("small", each->misfit()));
  // Differences of a few percent stay pale, however small the study's whole range is.
  const double heat = best.time() > 0 ? std::log(each->time() / best.time()) /
                                            std::log(std::max(1.5, slowest / best.time()))
                                      : 0;
  return element("td",
                 {{"class", each->time() == best.time() ? "hot best" : "hot"},
                  {"style", "--heat:" + percent_of(0.7 * heat)},
                  {"data-tip", tip}},
                 time + wrap("small", "", each->missed() ? "missed" : ""));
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
    if (cell == nullptr || grid.cases[i].standing() < cell->standing()) cell = &grid.cases[i];
    if (rows.size() > most_matrix_rows) return {};
  }
  const SweptCase best = std::ranges::min(grid.cases, {}, &SweptCase::standing);
  double slowest = 0;
  for (const SweptCase& each : grid.cases)
    slowest = std::max(slowest, each.fits() ? each.time() : 0);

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
    for (const SweptCase* cell : cells) line += matrix_cell(cell, best, slowest);
    body += tag("tr", line);
  }
  return tag("div", "table",
             tag("table", "matrix", tag("thead", tag("tr", head)) + tag("tbody", body)));
}

}  // namespace weft::reports::html
