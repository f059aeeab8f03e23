#include "analysis/calibration/score.hpp"

#include "analysis/calibration/training/tables.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "reports/html/pages.hpp"

namespace weft::api {
namespace {

analysis::TableReport score(const Request& request) {
  const std::vector<std::string>& tables = request.all("TABLE");
  const Value document = document_for_request(request);
  const analysis::TableKind kind = analysis::kind_of_tables(tables);
  if (kind == analysis::TableKind::training_runs)
    return analysis::score_training_runs(tables, document, request.text("--export"));
  if (request.has("--export")) throw InputError("--export needs a table of training runs");
  if (kind == analysis::TableKind::kernels) {
    throw InputError(
        tables.front() +
        ": this is a table of kernels; `weft calibrate` shows its error before and after a fit");
  }
  return analysis::score_collectives(tables, document);
}

Value run_score(const Request& request, Context& /*context*/) {
  OutputBatch files;
  ReportFile page(request);
  const analysis::TableReport report = score(request);
  if (page.wanted())
    page.write(reports::html::score_page(title_from_files(request.all("TABLE")), report));
  files.commit();
  Value document = with_text(report.fields, report.text + page.mention(), report.warnings);
  if (!report.errors.empty()) record_failure(document, {Status::run_failed, report.errors});
  return document;
}

}  // namespace

Command score_command() {
  return {
      .name = "score",
      .summary = "Predict each row of a table of measurements, and show the error",
      .example = "weft score examples/calibration/h200_allreduce.csv",
      .options = {{"TABLE", "", "Tables, logs or manifests", Option::Count::at_least_one},
                  cluster_option("A preset or a cluster file (default: as the table says)"),
                  Option::output("--export", "DIR", "Write each training run there as a scenario"),
                  report_option(),
                  backend_option(),
                  set_option()},
      .run = run_score,
      .describe = ready_text};
}

}  // namespace weft::api
