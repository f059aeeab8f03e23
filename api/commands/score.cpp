#include "analysis/calibration/tables.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/output_file.hpp"
#include "reports/html/pages.hpp"
#include "reports/text/accuracy_text.hpp"

namespace weft::api {
namespace {

Value run_score(const Request& request, Context& context) {
  OutputBatch files;
  ReportFile page(request, context);
  analysis::TableTask task{.paths = request.all("TABLE"),
                           .scenario = document_for_request(request),
                           .for_page = page.wanted(),
                           .algorithms = context.algorithms,
                           .on_progress = context.progress()};
  if (request.has("--export")) task.export_folder = request.text("--export");

  Value document = analysis::score_tables(task);
  details_of(document).set("title", title_from_files(task.paths));
  if (page.wanted()) page.write(reports::html::score_page(document));
  files.commit();
  page.mention_in(document);
  return document;
}

}  // namespace

Command score_command() {
  return {.name = "score",
          .summary = "Predict each row of a table of measurements, and show the error",
          .example = "weft score examples/calibration/h200_allreduce.csv",
          .options = {{"TABLE", "", "Tables, logs or manifests", Option::Count::at_least_one},
                      cluster_option("A preset or a cluster file (default: as the table says)"),
                      Option::output("--export", "DIR", "Write each run there as a scenario"),
                      report_option(),
                      backend_option(),
                      set_option()},
          .run = run_score,
          .describe = reports::describe_score};
}

}  // namespace weft::api
