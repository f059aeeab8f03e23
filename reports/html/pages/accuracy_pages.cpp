// The pages of `weft score` and `weft calibrate`.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/calibration/score.hpp"
#include "analysis/calibration/training/score.hpp"
#include "core/text.hpp"
#include "reports/html/page.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/accuracy_charts.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/table.hpp"

namespace weft::reports::html {
namespace {

using Rows = std::span<const analysis::PredictedRow>;

std::vector<double> errors_of(Rows rows,
                              std::optional<double> analysis::PredictedRow::* prediction) {
  std::vector<double> errors;
  for (const analysis::PredictedRow& row : rows) {
    if (const auto error = row.error_of(row.*prediction); error && row.scored)
      errors.push_back(*error);
  }
  return errors;
}

void add_error_figures(const analysis::ErrorStatistics& errors, Page& page) {
  page.figure("Worst error", show(errors.worst, Unit::share), "of any one row");
  page.figure("Bias", show(errors.bias, Unit::change), "the mean with its sign");
}

void name_worst_row(Rows rows, Page& page) {
  const auto miss = [](const analysis::PredictedRow& row) {
    return row.scored ? std::abs(row.error_of(row.predicted_s).value_or(0)) : -1;
  };
  const analysis::PredictedRow& worst = *std::ranges::max_element(rows, {}, miss);
  const std::string what =
      worst.curve.empty() ? ""
                          : fmt::format(" ({}, {})", worst.curve, show(worst.bytes, Unit::bytes));
  page.conclude("The furthest is " + tag("code", worst.name) +
                fmt::format("{}, at {}.", what,
                            show(worst.error_of(worst.predicted_s).value_or(0), Unit::change)));
}

Html summary_table(Data summary) {
  SortableTable table({"By", "Group", "Rows", "Before", "Mean error", "Held out"});
  for (const Data& group : summary.items()) {
    if (!group["by"].present() || group["by"].text() == "all") continue;
    table.add({{group["by"].text()},
               {group["group"].text()},
               quantity(group["rows"].number(), Unit::plain),
               quantity(group["start_error"].number(), Unit::share),
               quantity(group["mean_error"].number(), Unit::share),
               quantity(group["cross_validated_error"].number(), Unit::share)});
  }
  return table.html();
}

/// A panel for each way of grouping the rows.
Html summary_bars(Data summary) {
  std::vector<std::pair<std::string, Bars>> charts;
  double worst = 0;
  for (const Data& group : summary.items()) {
    const std::string by = group["by"].text();
    if (by.empty() || by == "all") continue;
    if (charts.empty() || charts.back().first != by)
      charts.emplace_back(by, Bars{.unit = Unit::share});
    const double error = group["mean_error"].number_or_zero();
    charts.back().second.bars.push_back({group["group"].text(), {{"", "c0", error}}});
    worst = std::max(worst, error);
  }
  Html panels;
  for (auto& [by, chart] : charts) {
    chart.longest = worst;
    panels += panel("By " + by, chart.html());
  }
  return side_by_side(panels);
}

Html rows_table(Rows rows) {
  SortableTable table({"Row", "Curve", "Size", "Measured", "Predicted", "Error", "Before the fit",
                       "Held out", "Runs as", "Measured memory", "Predicted memory", "Note"});
  for (const analysis::PredictedRow& row : rows) {
    table.add({{row.name},
               {row.curve},
               row.curve.empty() ? Cell{} : quantity(row.bytes, Unit::bytes),
               quantity(row.measured_s, Unit::seconds),
               quantity(row.predicted_s, Unit::seconds),
               quantity(row.error_of(row.predicted_s), Unit::change),
               quantity(row.error_of(row.before_s), Unit::change),
               quantity(row.error_of(row.held_out_s), Unit::change),
               {row.algorithm},
               quantity(row.measured_memory_bytes, Unit::bytes),
               quantity(row.predicted_memory_bytes, Unit::bytes),
               prose(row.note)});
  }
  return table.html();
}

void add_comparisons(const analysis::TableReport& report, Page& page) {
  page.section(
      "Predicted against measured",
      "A perfect prediction lies on the dashed line. Above it, the prediction is too high.",
      side_by_side(panel("Time", time_scatter(report.rows)) +
                   panel("Error in time", error_scatter(report.rows)) +
                   panel("Peak memory", memory_scatter(report.rows))));
  const Data summary = Data(report.fields)["summary"];
  page.section("Where the error lies", "The mean absolute error of each group of rows.",
               summary_bars(summary) + folded("As a table", summary_table(summary)));
  page.section("Bandwidth curves",
               "Lines are predicted, in the colour of the algorithm that runs. Rings are measured.",
               bandwidth_curves(report.rows));
}

/// As shares, since the runs of a table may differ in length a hundredfold.
Html step_breakdowns(Data rows) {
  constexpr std::size_t most_bars = 100;
  Bars chart{.unit = Unit::share};
  for (const Data& row : rows.items()) {
    const double step = row["predicted_s"].number_or_zero();
    if (!row["breakdown_s"].present() || step == 0) continue;
    Bar& bar = chart.bars.emplace_back(
        Bar{row["run_id"].text(), breakdown_segments(row), show(step, Unit::seconds)});
    for (Segment& part : bar.segments) part.value /= step;
  }
  return chart.bars.size() <= most_bars ? chart.html() : Html();
}

Html parameters_table(Data fields) {
  SortableTable table({"Parameter", "Before", "Fitted", "Change"});
  std::vector<std::string> alone;
  for (const Data& name : fields["undetermined"].items()) alone.push_back(name.text());
  for (const Data& parameter : fields["parameters"].items()) {
    if (parameter["fitted"].is_false()) {
      alone.push_back(parameter["name"].text());
      continue;
    }
    const Cell before = setting(parameter["start"].text());
    const Cell after = setting(parameter["value"].text());
    const bool comparable = before.order.value_or(0) > 0 && after.order;
    table.add({{parameter["name"].text()},
               before,
               after,
               comparable ? quantity(*after.order / *before.order - 1, Unit::change) : Cell{}});
  }
  return table.html() +
         note(alone.empty()
                  ? ""
                  : "The data cannot determine these, which are left alone: " + join(alone) + ".");
}

}  // namespace

std::string score_page(const std::string& title, const analysis::TableReport& report) {
  Page page("score", title);
  page.warn(report.warnings);
  const analysis::ErrorStatistics errors =
      analysis::statistics_of(errors_of(report.rows, &analysis::PredictedRow::predicted_s));
  if (errors.rows > 0) {
    page.conclude("Predictions are " + tag("b", show(errors.mean, Unit::share)) +
                  " from the measurements on average.");
    name_worst_row(report.rows, page);
    page.figure("Mean error", show(errors.mean, Unit::share), "in time, either way");
    add_error_figures(errors, page);
  } else {
    page.conclude("No row has both a prediction and a measurement that counts, so none is scored.");
  }
  const Data fields(report.fields);
  if (const auto memory = fields["summary"]["memory"]["mean_abs_error"].number()) {
    page.figure("Mean error in memory", show(*memory, Unit::share), "at the peak");
  }
  const std::int64_t failed = std::ssize(report.errors);
  page.figure("Rows", with_commas(std::ssize(report.rows)), with_commas(errors.rows) + " scored");
  if (failed > 0) {
    page.figure("Not simulated", with_commas(failed), "the table says why", true);
    page.conclude(tag("b", "bad", counted(failed, "row") + " could not be simulated."));
  }
  add_comparisons(report, page);
  page.section("Rows", "Click a heading to sort.", rows_table(report.rows));
  page.section("Where the time goes", "The parts of each run's predicted step.",
               step_breakdowns(fields["rows"]));
  return page.str();
}

std::string calibrate_page(const std::string& title, const analysis::TableReport& report,
                           const std::string& file) {
  Page page("calibrate", title);
  page.warn(report.warnings);
  const analysis::ErrorStatistics before =
      analysis::statistics_of(errors_of(report.rows, &analysis::PredictedRow::before_s));
  const analysis::ErrorStatistics fitted =
      analysis::statistics_of(errors_of(report.rows, &analysis::PredictedRow::predicted_s));
  const analysis::ErrorStatistics unseen =
      analysis::statistics_of(errors_of(report.rows, &analysis::PredictedRow::held_out_s));
  page.conclude(
      fmt::format("The fit takes the mean error from {} to ", show(before.mean, Unit::share)) +
      tag("b", show(fitted.mean, Unit::share)) + ".");
  page.figure("Before", show(before.mean, Unit::share), "mean error");
  page.figure("Fitted", show(fitted.mean, Unit::share), "over " + counted(fitted.rows, "row"));
  if (unseen.rows > 0) {
    page.conclude("On rows held out of the fit it is " + tag("b", show(unseen.mean, Unit::share)) +
                  (unseen.mean < before.mean ? ", which is what to expect of new ones."
                                             : ", which is no better than before."));
    page.figure("Held out", show(unseen.mean, Unit::share), "cross-validated");
  }
  add_error_figures(fitted, page);
  add_comparisons(report, page);
  const Data fields(report.fields);
  page.section("Parameters",
               "Use them with " + tag("code", "--cluster " + fields["file"].text()) + ".",
               parameters_table(fields) + folded("The file", tag("pre", file)));
  page.section("Rows", "Click a heading to sort.", rows_table(report.rows));
  return page.str();
}

}  // namespace weft::reports::html
