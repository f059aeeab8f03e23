#include "analysis/calibration/tables.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "analysis/calibration/comment.hpp"
#include "analysis/calibration/errors.hpp"
#include "analysis/calibration/table_kind.hpp"
#include "core/errors.hpp"
#include "core/output_file.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::analysis {
namespace {

/// The first takes whatever no other recognises.
const std::vector<TableKind>& table_kinds() {
  static const std::vector kinds{collective_tables(), serving_run_tables(), training_run_tables(),
                                 kernel_tables()};
  return kinds;
}

const TableKind& kind_of_table(const std::string& path) {
  const std::span kinds(table_kinds());
  if (!std::filesystem::is_regular_file(path)) return kinds.front();  // a pipe is read only once
  const std::string text = read_text_file(path);
  for (const TableKind& kind : kinds.subspan(1)) {
    if (kind.recognises(text)) return kind;
  }
  return kinds.front();
}

/// "collectives, training runs and kernels", of all the kinds or of those with a trait.
std::string name_kinds(std::string_view conjunction, bool TableKind::* trait = nullptr) {
  std::vector<std::string> names;
  for (const TableKind& kind : table_kinds()) {
    if (trait == nullptr || kind.*trait) names.emplace_back(kind.name);
  }
  if (names.size() == 1) return names.front();
  return fmt::format("{} {} {}", join(std::span(names).first(names.size() - 1)), conjunction,
                     names.back());
}

const TableKind& kind_for(const TableTask& task) {
  const TableKind& kind = kind_of_table(task.paths.front());
  for (const std::string& path : std::span(task.paths).subspan(1)) {
    if (&kind_of_table(path) == &kind) continue;
    throw InputError(fmt::format("{} and {} measure different things; give {} in separate commands",
                                 task.paths.front(), path, name_kinds("and")));
  }
  if (task.export_folder && !kind.exports) {
    throw InputError("--export needs a table of " + name_kinds("or", &TableKind::exports));
  }
  if (task.only && !kind.fits_in_parts) {
    throw InputError("--only needs a table of " + name_kinds("or", &TableKind::fits_in_parts));
  }
  return kind;
}

/// Writes a page's rows into the details, and the errors of each way in which they were predicted.
class PageDetails {
 public:
  void add(PageRow row, std::optional<double> before_s = {},
           std::optional<double> held_out_s = {}) {
    Value& fields = rows_.push(std::move(row.facts));
    fields.set("name", row.name);
    fields.set("scored", row.scored);
    if (row.measured_s) fields.set("measured_s", *row.measured_s);
    const auto record = [&](std::string_view key, std::optional<double> seconds,
                            std::vector<double>& errors) {
      if (!seconds) return;
      fields.set(key, *seconds);
      if (row.scored && row.measured_s) errors.push_back(*seconds / *row.measured_s - 1);
    };
    record("before_s", before_s, before_);
    record("predicted_s", row.predicted_s, predicted_);
    record("held_out_s", held_out_s, held_out_);
  }

  void move_into(Value& details) {
    Value& page = details.set("page", Value::map());
    page.set("rows", std::move(rows_));
    page.set("before", error_fields(statistics_of(before_)));
    page.set("predicted", error_fields(statistics_of(predicted_)));
    page.set("held_out", error_fields(statistics_of(held_out_)));
  }

 private:
  Value rows_ = Value::list();
  std::vector<double> before_;
  std::vector<double> predicted_;
  std::vector<double> held_out_;
};

void add_fitted_rows(const TableFit& tables, const FitOutcome& outcome, Value& details) {
  PageDetails page;
  for (std::size_t i = 0; i < outcome.fitted.size(); ++i) {
    PageRow row = tables.page_row(i);
    row.predicted_s = outcome.fitted[i].seconds;
    row.facts.set("algorithm", outcome.fitted[i].algorithm);
    page.add(std::move(row), outcome.before[i].seconds,
             outcome.held_out.empty() ? std::nullopt : std::optional(outcome.held_out[i].seconds));
  }
  page.move_into(details);
}

Value document_of(TableReport report, const TableKind& kind) {
  Value document = result_document(report.fields, report.warnings);
  report.details.set("kind", kind.name);
  details_of(document).assign(std::move(report.details));
  return document;
}

}  // namespace

Value score_tables(const TableTask& task) {
  const TableKind& kind = kind_for(task);
  ProgressMeter progress(task.on_progress);
  const std::unique_ptr<TableScore> tables = kind.read_to_score(task, progress);
  const std::size_t count = tables->rows();

  TableReport report;
  Value& rows = report.fields.set("rows", Value::list());
  std::vector<std::string> errors;
  OutputBatch exported;
  for (std::size_t row = 0; row < count; ++row) {
    progress.begin(fmt::format("predicting row {} of {}", row + 1, count),
                   static_cast<double>(row) / static_cast<double>(count));
    const Value& fields = rows.push(tables->predict(row));
    if (const Value* error = fields.find("error")) errors.push_back(error->text());
  }
  exported.commit();
  tables->conclude(report);
  if (task.for_page) {
    PageDetails page;
    for (std::size_t row = 0; row < count; ++row) page.add(tables->page_row(row));
    page.move_into(report.details);
  }
  Value document = document_of(std::move(report), kind);
  if (!errors.empty()) record_failure(document, {Status::run_failed, errors});
  return document;
}

Calibration calibrate_tables(const TableTask& task, const std::string& provenance) {
  const TableKind& kind = kind_for(task);
  ProgressMeter progress(task.on_progress);
  const std::unique_ptr<TableFit> tables = kind.read_to_fit(task, progress);
  const FitOutcome outcome = fit_and_validate(tables->model(), progress);

  TableReport report;
  std::string file = tables->conclude(outcome, report);
  file.insert(file.find('\n') + 1, as_comment(provenance));
  if (task.for_page) {
    add_fitted_rows(*tables, outcome, report.details);
    report.details.find("page")->set("file", file);
  }
  return {document_of(std::move(report), kind), file};
}

}  // namespace weft::analysis
