#include "reports/text/training_report.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::reports {
namespace {

std::string signed_percent(std::optional<double> error) {
  return error ? fmt::format("{:+.1f}%", 100 * *error) : "";
}

template <class Quantity>
std::string text_of(const std::optional<Quantity>& quantity) {
  return quantity ? to_string(*quantity) : "";
}

Value row_fields(const analysis::ScoredRun& score) {
  const analysis::TrainingRun& run = *score.run;
  Value row = Value::map();
  row.set("run_id", run.id);
  if (!run.grade.empty()) row.set("grade", run.grade);
  row.set("measured_s", run.measured ? Value(run.measured->seconds()) : Value());
  if (run.measured_memory) row.set("measured_memory_bytes", run.measured_memory->count());
  if (!score.error.empty()) {
    row.set("error", score.error);
    return row;
  }
  row.set("predicted_s", score.predicted.seconds());
  row.set("predicted_memory_bytes", score.predicted_memory.count());
  row.set("fits_in_memory", score.fits_in_memory);
  row.set("stack", run.stack);
  Value& breakdown = row.set("breakdown_s", Value::map());
  for (std::size_t part = 0; part < workload::part_names.size(); ++part) {
    breakdown.set(workload::part_names.at(part),
                  score.breakdown[static_cast<workload::Part>(part)].seconds());
  }
  return row;
}

}  // namespace

std::string describe_errors(const analysis::ErrorStatistics& errors) {
  return fmt::format("{:.2f}% mean, {:.2f}% worst, bias {:+.2f}% over {}", 100 * errors.mean,
                     100 * errors.worst, 100 * errors.bias, counted(errors.rows, "row"));
}

Value error_fields(const analysis::ErrorStatistics& errors) {
  Value fields = Value::map();
  fields.set("rows", errors.rows);
  fields.set("mean_abs_error", errors.mean);
  fields.set("max_abs_error", errors.worst);
  fields.set("bias", errors.bias);
  return fields;
}

Value training_score_fields(std::span<const analysis::ScoredRun> scores) {
  Value fields = Value::map();
  Value& rows = fields.set("rows", Value::list());
  for (const analysis::ScoredRun& score : scores) rows.push(row_fields(score));
  const analysis::RunsSummary summary = analysis::summarize_runs(scores);
  Value& errors = fields.set("summary", Value::map());
  if (summary.time.rows > 0) errors.set("time", error_fields(summary.time));
  if (summary.memory.rows > 0) errors.set("memory", error_fields(summary.memory));
  if (summary.layout_choice.rows > 0)
    errors.set("layout_choice", error_fields(summary.layout_choice));
  return fields;
}

std::string describe_training_scores(std::span<const analysis::ScoredRun> scores) {
  TextTable table(
      {"run", ">predicted", ">measured", ">error", ">memory", ">measured", ">error", ""});
  for (const analysis::ScoredRun& score : scores) {
    const analysis::TrainingRun& run = *score.run;
    if (!score.error.empty()) {
      table.add({run.id, "", text_of(run.measured), "", "", "", "", "cannot be simulated"});
      continue;
    }
    table.add({run.id, to_string(score.predicted), text_of(run.measured),
               signed_percent(score.time_error()), to_string(score.predicted_memory),
               text_of(run.measured_memory), signed_percent(score.memory_error()),
               run.grade == "C" ? "grade C: not in the summary"
                                : (score.fits_in_memory ? "" : "predicted not to fit")});
  }
  const analysis::RunsSummary summary = analysis::summarize_runs(scores);
  std::string text = table.str();
  if (summary.time.rows > 0) text += "\nStep time    " + describe_errors(summary.time) + "\n";
  if (summary.memory.rows > 0) text += "Peak memory  " + describe_errors(summary.memory) + "\n";
  if (const analysis::ErrorStatistics& choice = summary.layout_choice; choice.rows > 0) {
    text += fmt::format(
        "The layout predicted fastest ran {:.2f}% slower than the best on average, and {:.2f}% at "
        "worst, over {}\n",
        100 * choice.mean, 100 * choice.worst, counted(choice.rows, "job"));
  }
  return text;
}

}  // namespace weft::reports
