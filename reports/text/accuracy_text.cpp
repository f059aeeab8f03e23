#include "reports/text/accuracy_text.hpp"

#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/data.hpp"
#include "reports/service_data.hpp"
#include "reports/text/collective_text.hpp"
#include "reports/text/report_line.hpp"
#include "reports/text/service_text.hpp"

namespace weft::reports {
namespace {

/// The key of a field, and its heading.
using ErrorHeading = std::pair<std::string_view, std::string_view>;

/// Empty unless both are known.
template <class Quantity>
std::string error_between(Data predicted, Data measured, Quantity (Data::*read)() const) {
  if (!predicted.present() || !measured.present()) return "";
  return fmt::format("{:+.1f}%", 100 * ((predicted.*read)() / (measured.*read)() - 1));
}

/// "2.10% mean, 6.30% worst, bias -0.40% over 43 rows".
std::string line_of_errors(Data errors) {
  return fmt::format("{:.2f}% mean, {:.2f}% worst, bias {:+.2f}% over {}\n",
                     100 * errors["mean_abs_error"].number_or_zero(),
                     100 * errors["max_abs_error"].number_or_zero(),
                     100 * errors["bias"].number_or_zero(),
                     counted(errors["rows"].integer(), "row"));
}

/// Of the summary of collectives, with those of the columns that it has.
std::string table_of_groups(Data summary, std::vector<ErrorHeading> columns) {
  const std::vector<Data> groups = summary.items();
  std::erase_if(columns,
                [&](ErrorHeading column) { return !groups.front()[column.first].present(); });
  std::vector<std::string> headings{"mean absolute error", "", ">rows"};
  for (const auto& [key, heading] : columns) headings.push_back(fmt::format(">{}", heading));
  TextTable table(headings);
  std::string previous;
  for (const Data& group : groups) {
    const std::string by = group["by"].text();
    std::vector<std::string> cells{std::exchange(previous, by) == by ? "" : by,
                                   group["group"].text(), group["rows"].text()};
    for (const auto& [key, heading] : columns) {
      cells.push_back(fmt::format("{:.1f}%", 100 * group[key].number_or_zero()));
    }
    table.add(std::move(cells));
  }
  return table.str();
}

std::string score_of_collectives(Data result) {
  TextTable table({"row", "collective", ">ranks", ">size (B)", ">measured (us)", ">predicted (us)",
                   ">error", "runs as", ""});
  const std::vector<std::string> excluded = result["details"]["excluded"].texts();
  for (auto why = excluded.begin(); const Data& row : result["rows"].items()) {
    const bool failed = row["error"].present();
    const std::string error = error_between(row["predicted_s"], row["measured_s"], &Data::time);
    const std::string remark = why->empty() ? "" : "not scored: " + *why;
    table.add({row["file"].text() + ":" + row["line"].text(), row["collective"].text(),
               row["ranks"].text(), row["bytes"].text(), in_microseconds(row["measured_s"]),
               in_microseconds(row["predicted_s"]), error.empty() ? "-" : error,
               failed ? "-" : row["algorithm"].text() + " " + row["protocol"].text(),
               failed ? "cannot be simulated" : remark});
    ++why;
  }
  if (result["summary"].items().empty()) return table.str();
  return table.str() + "\n" + table_of_groups(result["summary"], {{"mean_error", "error"}});
}

std::string remark_on_run(Data run) {
  const bool fits = !run["fits_in_memory"].is_false();
  if (run["status"].text() == "oom")
    return fits ? "ran out of memory, but is predicted to fit" : "ran out of memory, as predicted";
  if (run["grade"].text() == "C") return "grade C: not in the summary";
  return fits ? "" : "predicted not to fit";
}

/// `memory` is the kind that the table shows: "memory" or "reserved".
std::vector<std::string> cells_of_run(Data run, const std::string& memory) {
  const Data measured = run["measured_s"];
  const std::string time = measured.present() ? to_string(measured.time()) : "";
  if (run["error"].present()) {
    return {run["run_id"].text(), "", time, "", "", "", "", "cannot be simulated"};
  }
  const Data predicted_size = run["predicted_" + memory + "_bytes"];
  const Data measured_size = run["measured_" + memory + "_bytes"];
  return {run["run_id"].text(),
          to_string(run["predicted_s"].time()),
          time,
          error_between(run["predicted_s"], measured, &Data::time),
          to_string(predicted_size.bytes()),
          measured_size.present() ? to_string(measured_size.bytes()) : "",
          error_between(predicted_size, measured_size, &Data::bytes),
          remark_on_run(run)};
}

std::string lines_on_fitting(Data fits) {
  std::string text =
      fmt::format("What fits    right for {:.0f}% of {}; {} predicted to fit ran out of memory\n",
                  100 * fits["agreement"].number_or_zero(), counted(fits["rows"].integer(), "row"),
                  with_commas(fits["unsafe"].integer()));
  if (fits["jobs"].integer() == 0) return text;
  return text + fmt::format("The fastest layout predicted to fit really ran in {} of {}\n",
                            with_commas(fits["best_ran"].integer()),
                            counted(fits["jobs"].integer(), "job"));
}

std::string score_of_runs(Data result) {
  const Data summary = result["summary"];
  const std::string memory =
      summary["reserved_memory"].present() && !summary["memory"].present() ? "reserved" : "memory";
  TextTable table(
      {"run", ">predicted", ">measured", ">error", ">" + memory, ">measured", ">error", ""});
  for (const Data& run : result["rows"].items()) table.add(cells_of_run(run, memory));
  std::string text = table.str();
  if (summary["time"].present()) text += "\nStep time    " + line_of_errors(summary["time"]);
  if (const Data range = summary["range"]; range.present()) {
    text += fmt::format("80% range    holds {:.0f}% of them, and is {:.0f}% wide at the median\n",
                        100 * range["coverage"].number_or_zero(),
                        100 * range["median_width"].number_or_zero());
  }
  if (summary["memory"].present()) text += "Peak memory  " + line_of_errors(summary["memory"]);
  if (summary["reserved_memory"].present())
    text += "Reserved     " + line_of_errors(summary["reserved_memory"]);
  if (summary["fits"].present()) text += lines_on_fitting(summary["fits"]);
  if (const Data choice = summary["layout_choice"]; choice.present()) {
    text += fmt::format(
        "The layout predicted fastest ran {:.2f}% slower than the best on average, and {:.2f}% at "
        "worst, over {}\n",
        100 * choice["mean_abs_error"].number_or_zero(),
        100 * choice["max_abs_error"].number_or_zero(), counted(choice["rows"].integer(), "job"));
  }
  return text;
}

std::string fit_of_collectives(Data result) {
  TextTable table({"parameter", ">before", ">fitted", ""});
  for (const Data& parameter : result["parameters"].items()) {
    const std::string name = parameter["name"].text();
    table.add({name, parameter["start"].text(), parameter["value"].text(),
               result["details"]["meanings"][name].text()});
  }
  std::string text = table.str() + "\n";
  if (const std::vector<std::string> alone = result["undetermined"].texts(); !alone.empty()) {
    text +=
        fmt::format("The data cannot determine these, which are left alone: {}.\n\n", join(alone));
  }
  return text + table_of_groups(result["summary"], {{"start_error", "before"},
                                                    {"mean_error", "fitted"},
                                                    {"cross_validated_error", "cross-validated"}});
}

std::string fit_of_compute(Data result) {
  TextTable table({"compute", ">before", ">after"});
  for (const Data& parameter : result["parameters"].items()) {
    table.add({parameter["name"].text(), parameter["start"].text(),
               parameter["fitted"].is_true() ? parameter["value"].text() : "not determined"});
  }
  const Data errors = result["errors"];
  std::string text = fmt::format(
      "Fitted {} to {}.\n\n{}\n", result["details"]["gpu"].text(),
      counted(errors["after"]["rows"].integer(), result["details"]["noun"].text()), table.str());
  constexpr std::array<ErrorHeading, 3> stages{
      {{"before", "Before"}, {"after", "After"}, {"held_out", "Held out"}}};
  for (const auto& [key, heading] : stages) {
    if (errors[key].present())
      text += fmt::format("{:<10}{}", heading, line_of_errors(errors[key]));
  }
  if (!is_of_serving_runs(result)) return text;
  return text +
         "These are errors in a row's TPOT, or else in the first other figure that it has.\n"
         "\nAfter the fit:" +
         describe_serving_errors(result["summary"]);
}

bool is_of_collectives(Data result) {
  return result["details"]["kind"].text() == "collectives";
}

}  // namespace

std::string describe_score(const Value& document) {
  const Data result(document);
  if (is_of_serving_runs(result)) {
    return describe_serving_rows(result) + describe_serving_errors(result["summary"]) +
           report_line(result);
  }
  return (is_of_collectives(result) ? score_of_collectives(result) : score_of_runs(result)) +
         report_line(result);
}

std::string describe_calibration(const Value& document) {
  const Data result(document);
  return (is_of_collectives(result) ? fit_of_collectives(result) : fit_of_compute(result)) +
         "\nWrote " + result["file"].text() + "\n" + report_line(result);
}

}  // namespace weft::reports
