// What the pages of `weft score` and `weft calibrate` show of serving runs.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "reports/html/chart.hpp"
#include "reports/html/pages/accuracy_row.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/service_data.hpp"

namespace weft::reports::html {
namespace {

struct MeasuredPair {
  MeasuredPair(Data row, const Term& measure)
      : measured(row[fmt::format("measured_{}", measure.key)].number()),
        predicted(row[fmt::format("predicted_{}", measure.key)].number()) {}

  [[nodiscard]] std::optional<double> error() const {
    if (!measured || !predicted || *measured <= 0) return std::nullopt;
    return *predicted / *measured - 1;
  }

  std::optional<double> measured;
  std::optional<double> predicted;
};

Html measure_scatter(Data rows, const Term& measure) {
  Series series{.marker = Marker::circle, .line = Series::Line::none};
  for (std::size_t place = 0; const Data& row : rows.items()) {
    const MeasuredPair pair(row, measure);
    const std::string link = "#" + id_of_row(place++);
    if (pair.measured && pair.predicted)
      series.points.push_back({*pair.measured, pair.predicted, row["id"].text(), link});
  }
  const Unit unit = unit_of_field(measure.key);
  return Chart{.x = {"measured", unit, Axis::Spacing::logarithmic},
               .y = {"predicted", unit, Axis::Spacing::logarithmic},
               .series = {series},
               .diagonal = true}
      .html();
}

std::string error_heading(const Term& measure) {
  return fmt::format("Error in {}", measure.title);
}

Html serving_rows_table(Data rows) {
  std::vector<std::string> headings{"Row", "Model"};
  for (const Term& measure : service_measures) {
    headings.insert(headings.end(),
                    {fmt::format("Measured {}", measure.title),
                     fmt::format("Predicted {}", measure.title), error_heading(measure)});
  }
  headings.emplace_back("Note");
  SortableTable table(headings);
  if (const auto first =
          std::ranges::find_if(service_measures,
                               [&](const Term& measure) {
                                 return std::ranges::any_of(rows.items(), [&](Data row) {
                                   return MeasuredPair(row, measure).error().has_value();
                                 });
                               });
      first != service_measures.end()) {
    table.answer_in(error_heading(*first));
  }
  for (std::size_t count = 0; const Data& row : rows.items()) {
    std::vector<Cell> cells{{row["id"].text()}, {row["model"].text()}};
    for (std::size_t place = 0; const Term& measure : service_measures) {
      const MeasuredPair pair(row, measure);
      const Unit unit = unit_of_field(measure.key);
      const bool shown = place++ < main_measures || pair.measured;
      cells.insert(cells.end(),
                   {quantity(pair.measured, unit), shown ? quantity(pair.predicted, unit) : Cell{},
                    quantity(pair.error(), Unit::change)});
    }
    cells.push_back(prose(row["error"].text()));
    table.add(std::move(cells), id_of_row(count++));
  }
  return table.html();
}

}  // namespace

void add_serving_errors(Data summary, Page& page) {
  page.describe("Serving runs. A row's time is its TPOT, or else the first other figure it has");
  SortableTable table({"Figure", "Rows", "Mean error", "Median error", "Worst error", "Bias"});
  table.answer_in("Mean error");
  for (const Data& errors : summary.items()) {
    table.add({{errors["title"].text()},
               quantity(errors["rows"].number(), Unit::plain),
               quantity(errors["mean_abs_error"].number(), Unit::share),
               quantity(errors["median_abs_error"].number(), Unit::share),
               quantity(errors["max_abs_error"].number(), Unit::share),
               quantity(errors["bias"].number(), Unit::change)});
  }
  page.section("Error in each figure", "Errors are absolute, except for the bias.", table.html());
}

void add_serving_rows(Data rows, Page& page) {
  Html panels;
  for (const Term& measure : service_measures)
    panels += panel(capitalised(std::string(measure.meaning)), measure_scatter(rows, measure));
  page.section(
      "Predicted against measured",
      "A perfect prediction lies on the dashed line. Above it, the prediction is too high.",
      side_by_side(panels));
  page.section("Rows", "Click a heading to sort.", serving_rows_table(rows));
}

}  // namespace weft::reports::html
