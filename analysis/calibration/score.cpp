#include "analysis/calibration/score.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/errors.hpp"
#include "analysis/calibration/testbeds.hpp"
#include "analysis/collectives/sweep.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

class Scorer {
 public:
  Scorer(const std::vector<Measurement>& rows, const Value& document)
      : testbeds_(document, rows), as_stated_(Value::map(), rows) {}

  /// Returns nothing for a row that cannot be simulated.
  std::optional<Time> add(const Measurement& row, TableReport& report) {
    Value& fields = report.fields.find("rows")->push(describe(row));
    std::vector<std::string> cells{row.where(), std::string(to_string(row.operation)),
                                   std::to_string(row.ranks), std::to_string(row.size.count()),
                                   row.time ? microseconds(*row.time) : "-"};
    PredictedRow& shown = report.rows.emplace_back(for_report(row));
    collectives::Load load;
    try {
      load = testbeds_.plan(row);
    } catch (const InputError& error) {
      fields.set("error", error.what());
      report.errors.emplace_back(error.what());
      shown.note = error.what();
      cells.insert(cells.end(), {"-", "-", "-", "cannot be simulated"});
      table_.add(cells);
      return std::nullopt;
    }
    check_units(row);

    const Time time = testbeds_.of(row).time(load);
    shown.predicted_s = time.seconds();
    shown.algorithm = load.choice.algorithm->name();
    fields.set("predicted_s", time.seconds());
    fields.set("algorithm", load.choice.algorithm->name());
    fields.set("protocol", to_string(load.choice.protocol));
    cells.insert(
        cells.end(),
        {microseconds(time), row.time ? fmt::format("{:+.1f}%", 100 * (time / *row.time - 1)) : "-",
         fmt::format("{} {}", load.choice.algorithm->name(), to_string(load.choice.protocol)),
         row.excluded.empty() ? "" : "not scored: " + row.excluded});
    table_.add(cells);
    return time;
  }

  [[nodiscard]] const Testbeds& testbeds() const { return testbeds_; }
  [[nodiscard]] std::string table() const { return table_.str(); }

 private:
  static Value describe(const Measurement& row) {
    Value fields = Value::map();
    fields.set("file", row.file);
    fields.set("line", row.line);
    fields.set("collective", to_string(row.operation));
    fields.set("ranks", row.ranks);
    fields.set("bytes", row.size.count());
    fields.set("measured_s", row.time ? row.time->seconds() : Value());
    fields.set("scored", is_scored(row));
    return fields;
  }

  /// To predict a table on slower hardware than its own is a fair question.
  void check_units(const Measurement& row) {
    try {
      testbeds_.check_units(row);
    } catch (const InputError&) {
      if (row.preset.empty()) throw;
      as_stated_.check_units(row);
    }
  }

  Testbeds testbeds_;
  Testbeds as_stated_;
  TextTable table_{{"row", "collective", ">ranks", ">size (B)", ">measured (us)", ">predicted (us)",
                    ">error", "runs as", ""}};
};

}  // namespace

TableReport score_collectives(std::span<const std::string> paths, const Value& document) {
  const Measurements measured = read_measurements(paths);
  Scorer scorer(measured.rows, document);
  TableReport report{.warnings = measured.warnings};
  report.fields.set("rows", Value::list());
  Predictions predictions{.key = "mean_error", .heading = "error"};
  for (const Measurement& row : measured.rows) predictions.times.push_back(scorer.add(row, report));

  const ErrorSummary summary = summarise_errors(measured.rows, {&predictions, 1});
  report.fields.set("summary", summary.fields);
  report.text = scorer.table() + (summary.text.empty() ? "" : "\n" + summary.text);

  const std::string preset = scorer.testbeds().preset();
  const auto foreign = std::ranges::count_if(measured.rows, [&](const Measurement& row) {
    return !preset.empty() && !row.preset.empty() && row.preset != preset;
  });
  if (foreign > 0) {
    report.warnings.push_back(
        fmt::format("{} measured on other GPUs than {}", counted(foreign, "row"), preset));
  }
  for (const std::string& warning : scorer.testbeds().warnings())
    report.warnings.push_back(warning);
  return report;
}

}  // namespace weft::analysis
