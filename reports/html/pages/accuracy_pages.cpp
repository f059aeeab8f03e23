// The pages of `weft score` and `weft calibrate`.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/result_document.hpp"
#include "core/text.hpp"
#include "reports/html/page.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/accuracy_charts.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/table.hpp"
#include "reports/service_data.hpp"

namespace weft::reports::html {
namespace {

using Rows = std::span<const AccuracyRow>;

std::vector<AccuracyRow> accuracy_rows(Data result) {
  std::vector<AccuracyRow> rows;
  for (const Data& row : result["details"]["page"]["rows"].items())
    rows.emplace_back(row, rows.size());
  return rows;
}

double mean_error_in(Data errors) {
  return errors["mean_abs_error"].number_or_zero();
}

void add_error_figures(Data errors, Page& page) {
  page.figure("Worst error", show(errors["max_abs_error"].number_or_zero(), Unit::share),
              "of any one row");
  page.figure("Bias", show(errors["bias"].number_or_zero(), Unit::change),
              "the mean with its sign");
}

void name_worst_row(Rows rows, Page& page) {
  const auto miss = [](const AccuracyRow& row) {
    return row.scored ? std::abs(row.error_of(row.predicted_s).value_or(0)) : -1;
  };
  const AccuracyRow& worst = *std::ranges::max_element(rows, {}, miss);
  const std::string what =
      worst.curve.empty() ? ""
                          : fmt::format(" ({}, {})", worst.curve, show(worst.bytes, Unit::bytes));
  page.conclude("The furthest is " +
                element("a", {{"href", "#" + worst.id}}, tag("code", worst.name)) +
                fmt::format("{}, at {}.", what,
                            show(worst.error_of(worst.predicted_s).value_or(0), Unit::change)));
}

Html summary_table(Data summary) {
  SortableTable table({"By", "Group", "Rows", "Before", "Mean error", "Held out"});
  table.answer_in("Mean error");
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
  table.answer_in("Error");
  for (const AccuracyRow& row : rows) {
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
               prose(row.note)},
              row.id);
  }
  return table.html();
}

void add_comparisons(Rows rows, Data summary, Page& page) {
  page.section(
      "Predicted against measured",
      "A perfect prediction lies on the dashed line. Above it, the prediction is too high.",
      side_by_side(panel("Time", time_scatter(rows)) + panel("Error in time", error_scatter(rows)) +
                   panel("Peak memory", memory_scatter(rows))));
  page.section("Where the error lies", "The mean absolute error of each group of rows.",
               summary_bars(summary) + folded("As a table", summary_table(summary)));
  page.section(
      "Bandwidth curves",
      "Open circles are measured. Filled marks are predicted, and show the algorithm that runs.",
      bandwidth_curves(rows));
}

/// As shares, since the runs of a table may differ in length a hundredfold.
Html step_breakdowns(Data rows) {
  constexpr std::size_t most_bars = 100;
  Bars chart{.unit = Unit::share};
  for (std::size_t place = 0; const Data& row : rows.items()) {
    const std::string link = "#" + id_of_row(place++);
    const double step = row["predicted_s"].number_or_zero();
    if (!row["breakdown_s"].present() || step == 0) continue;
    Bar& bar = chart.bars.emplace_back(
        Bar{row["run_id"].text(), breakdown_segments(row), show(step, Unit::seconds), "", link});
    for (Segment& part : bar.segments) part.value /= step;
  }
  return chart.bars.size() <= most_bars ? chart.html() : Html();
}

Html parameters_table(Data fields) {
  SortableTable table({"Parameter", "Before", "Fitted", "Change"});
  table.answer_in("Fitted");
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

std::string score_page(const Value& document) {
  const Data fields(document);
  const std::vector<AccuracyRow> rows = accuracy_rows(fields);
  Page page("score", fields["details"]["title"].text());
  page.warn(warnings_of(document));
  const Data errors = fields["details"]["page"]["predicted"];
  if (errors["rows"].integer() > 0) {
    page.conclude("Predictions are " + tag("b", show(mean_error_in(errors), Unit::share)) +
                  " from the measurements on average.");
    name_worst_row(rows, page);
    page.figure("Mean error", show(mean_error_in(errors), Unit::share), "in time, either way");
    add_error_figures(errors, page);
  } else {
    page.conclude("No row has both a prediction and a measurement that counts, so none is scored.");
  }
  if (const auto memory = fields["summary"]["memory"]["mean_abs_error"].number()) {
    page.figure("Mean error in memory", show(*memory, Unit::share), "at the peak");
  }
  const std::int64_t failed = std::ssize(failure_of(document).errors);
  page.figure("Rows", with_commas(std::ssize(rows)),
              with_commas(errors["rows"].integer()) + " scored");
  if (failed > 0) {
    page.figure("Not simulated", with_commas(failed), "the table says why", true);
    page.conclude(tag("b", "bad", counted(failed, "row") + " could not be simulated."));
  }
  if (is_of_serving_runs(fields)) {
    add_serving_errors(fields["summary"], page);
    add_serving_rows(fields["rows"], page);
    return page.str();
  }
  add_comparisons(rows, fields["summary"], page);
  page.section("Rows", "Click a heading to sort.", rows_table(rows));
  page.section("Where the time goes", "The parts of each run's predicted step.",
               step_breakdowns(fields["rows"]));
  return page.str();
}

std::string calibrate_page(const Value& document) {
  const Data fields(document);
  const std::vector<AccuracyRow> rows = accuracy_rows(fields);
  Page page("calibrate", fields["details"]["title"].text());
  page.warn(warnings_of(document));
  const Data details = fields["details"]["page"];
  const Data before = details["before"];
  const Data fitted = details["predicted"];
  const Data unseen = details["held_out"];
  page.conclude(fmt::format("The fit takes the mean error from {} to ",
                            show(mean_error_in(before), Unit::share)) +
                tag("b", show(mean_error_in(fitted), Unit::share)) + ".");
  page.figure("Before", show(mean_error_in(before), Unit::share), "mean error");
  page.figure("Fitted", show(mean_error_in(fitted), Unit::share),
              "over " + counted(fitted["rows"].integer(), "row"));
  if (unseen["rows"].integer() > 0) {
    page.conclude(
        "On rows held out of the fit it is " + tag("b", show(mean_error_in(unseen), Unit::share)) +
        (mean_error_in(unseen) < mean_error_in(before) ? ", which is what to expect of new ones."
                                                       : ", which is no better than before."));
    page.figure("Held out", show(mean_error_in(unseen), Unit::share), "cross-validated");
  }
  add_error_figures(fitted, page);
  if (is_of_serving_runs(fields)) add_serving_errors(fields["summary"], page);
  add_comparisons(rows, fields["summary"], page);
  page.section("Parameters",
               "Use them with " + tag("code", "--cluster " + fields["file"].text()) + ".",
               parameters_table(fields) + folded("The file", tag("pre", details["file"].text())));
  page.section("Rows", "Click a heading to sort.", rows_table(rows));
  return page.str();
}

}  // namespace weft::reports::html
