#pragma once

// What `score` and `calibrate` need of a kind of table. To add one, write a file that returns a
// TableKind, declare its function at the end of this one, and list it in tables.cpp.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/calibration/fitter.hpp"
#include "analysis/calibration/tables.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// The parts of a result document.
struct TableReport {
  Value fields = Value::map();
  Value details = Value::map();
  std::vector<std::string> warnings;
};

/// A row as a page shows it.
struct PageRow {
  std::string name;
  std::optional<double> measured_s;
  std::optional<double> predicted_s;
  bool scored = true;
  /// What else is known of it; reports/html/pages/accuracy_row.hpp lists what a page can use.
  Value facts = Value::map();
};

/// Tables that have been read, to be scored.
class TableScore {
 public:
  TableScore() = default;
  TableScore(const TableScore&) = delete;
  TableScore& operator=(const TableScore&) = delete;
  virtual ~TableScore() = default;

  [[nodiscard]] virtual std::size_t rows() const = 0;
  /// Called once for each row, in order. Returns its JSON fields, with an `error` if it cannot be
  /// simulated.
  virtual Value predict(std::size_t row) = 0;
  /// Then these are called. This one adds the summary and the warnings.
  virtual void conclude(TableReport& report) const = 0;
  [[nodiscard]] virtual PageRow page_row(std::size_t row) const = 0;
};

/// Tables that have been read, to be fitted.
class TableFit {
 public:
  TableFit() = default;
  TableFit(const TableFit&) = delete;
  TableFit& operator=(const TableFit&) = delete;
  virtual ~TableFit() = default;

  virtual FitModel& model() = 0;
  /// Fills in the report, and returns the text of the cluster file, whose first line is a comment.
  virtual std::string conclude(const FitOutcome& outcome, TableReport& report) = 0;
  /// Without a prediction.
  [[nodiscard]] virtual PageRow page_row(std::size_t row) const = 0;
};

struct TableKind {
  /// "training runs".
  std::string_view name;
  /// By a file's text.
  bool (*recognises)(std::string_view text) = nullptr;
  /// These read the rows, and throw InputError. The task and the meter outlive what they return.
  std::unique_ptr<TableScore> (*read_to_score)(const TableTask&, ProgressMeter&) = nullptr;
  std::unique_ptr<TableFit> (*read_to_fit)(const TableTask&, ProgressMeter&) = nullptr;
  /// Whether it heeds the task's `export_folder`, and its `only`.
  bool exports = false;
  bool fits_in_parts = false;
};

TableKind collective_tables();
TableKind serving_run_tables();
TableKind training_run_tables();
TableKind kernel_tables();

}  // namespace weft::analysis
