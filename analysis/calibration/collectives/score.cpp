#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/collectives/collective_tables.hpp"
#include "analysis/calibration/collectives/grouped_errors.hpp"
#include "analysis/calibration/collectives/testbeds.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

class CollectiveScore final : public TableScore {
 public:
  CollectiveScore(Measurements measured, const TableTask& task)
      : measured_(std::move(measured)),
        testbeds_(task.scenario, measured_.rows, task.algorithms),
        as_stated_(Value::map(), measured_.rows, {}),
        results_(measured_.rows.size()) {
    testbeds_.require_a_preset(measured_.rows);
  }

  [[nodiscard]] std::size_t rows() const override { return measured_.rows.size(); }

  Value predict(std::size_t index) override {
    const Measurement& row = measured_.rows[index];
    RowResult& result = results_[index];
    Value fields = describe(row);
    collectives::Load load;
    try {
      if (!row.refusal.empty()) throw InputError(row.refusal);
      load = testbeds_.plan(row);
      check_units(row);
    } catch (const InputError& error) {
      result.error = error.what();
      fields.set("error", result.error);
      return fields;
    }
    const Time time = testbeds_.of(row).time(load);
    const bool skipped = collectives::is_skipped(load.collective);
    result = {time, std::string(skipped ? "none" : load.choice.algorithm->name())};
    fields.set("predicted_s", time.seconds());
    fields.set("algorithm", result.algorithm);
    fields.set("protocol", skipped ? "none" : to_string(load.choice.protocol));
    return fields;
  }

  void conclude(TableReport& report) const override {
    // A table of which every row is faster than its links has the wrong unit.
    if (too_fast_ == rows()) throw InputError(results_.front().error);
    ErrorColumn column{"mean_error"};
    Value& excluded = report.details.set("excluded", Value::list());
    for (std::size_t i = 0; i < rows(); ++i) {
      const std::optional<Time> predicted = results_[i].time;
      const std::optional<Time> measured = measured_.rows[i].time;
      column.errors.push_back(predicted && measured ? std::optional(*predicted / *measured - 1)
                                                    : std::nullopt);
      excluded.push(measured_.rows[i].excluded);
    }
    report.fields.set("summary", group_errors(measured_.rows, {&column, 1}).fields);

    report.warnings = measured_.warnings;
    const std::string preset = testbeds_.preset();
    const auto foreign = std::ranges::count_if(measured_.rows, [&](const Measurement& row) {
      return !preset.empty() && !row.preset.empty() && row.preset != preset;
    });
    if (foreign > 0) {
      report.warnings.push_back(
          fmt::format("{} measured on other GPUs than {}", counted(foreign, "row"), preset));
    }
    for (const std::string& warning : testbeds_.warnings()) report.warnings.push_back(warning);
  }

  [[nodiscard]] PageRow page_row(std::size_t index) const override {
    PageRow row = page_row_of(measured_.rows[index]);
    if (const RowResult& result = results_[index]; result.time) {
      row.predicted_s = result.time->seconds();
      row.facts.set("algorithm", result.algorithm);
    } else {
      row.facts.set("note", result.error);
    }
    return row;
  }

 private:
  /// A time and an algorithm, or else an error.
  struct RowResult {
    std::optional<Time> time;
    std::string algorithm;
    std::string error;
  };

  static Value describe(const Measurement& row) {
    Value fields = Value::map();
    fields.set("file", row.file);
    fields.set("line", row.line);
    const bool read = row.refusal.empty();
    fields.set("collective", read ? to_string(row.operation) : Value());
    fields.set("ranks", read ? row.ranks : Value());
    fields.set("bytes", read ? row.size.count() : Value());
    fields.set("measured_s", row.time ? row.time->seconds() : Value());
    if (row.in_place_time) fields.set("in_place_s", row.in_place_time->seconds());
    if (row.repeat_time) fields.set("repeat_s", row.repeat_time->seconds());
    fields.set("scored", is_scored(row));
    return fields;
  }

  /// To predict a table on slower hardware than its own is a fair question.
  void check_units(const Measurement& row) {
    try {
      testbeds_.check_units(row);
    } catch (const InputError&) {
      ++too_fast_;
      if (row.preset.empty()) throw;
      as_stated_.check_units(row);
      --too_fast_;
    }
  }

  Measurements measured_;
  Testbeds testbeds_;
  Testbeds as_stated_;
  std::vector<RowResult> results_;
  std::size_t too_fast_ = 0;
};

}  // namespace

std::unique_ptr<TableScore> score_of_collectives(Measurements measured, const TableTask& task) {
  return std::make_unique<CollectiveScore>(std::move(measured), task);
}

}  // namespace weft::analysis
