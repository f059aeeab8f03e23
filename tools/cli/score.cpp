#include "tools/calibration/score.hpp"

#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/training/tables.hpp"

namespace weft {
namespace {

TableReport score(const Arguments& arguments) {
  const std::vector<std::string>& tables = arguments.all("TABLE");
  const Value document = document_for_arguments(arguments);
  const TableKind kind = kind_of_tables(tables);
  if (kind == TableKind::training_runs)
    return score_training_runs(tables, document, arguments.text("--export"));
  if (arguments.has("--export")) throw InputError("--export needs a table of training runs");
  if (kind == TableKind::kernels) {
    throw InputError(
        tables.front() +
        ": this is a table of kernels; `weft calibrate` shows its error before and after a fit");
  }
  return score_collectives(tables, document);
}

int run(const Arguments& arguments, Console& console) {
  OutputBatch files;
  ReportFile page(arguments, {"TABLE", "--cluster", "--export"});
  const TableReport report = score(arguments);
  if (page.wanted()) page.write(html::score_page(title_from_files(arguments.all("TABLE")), report));
  files.commit();
  print_outcome(arguments, console, report.fields, report.text + page.mention(), report.warnings);
  for (const std::string& error : report.errors) console.error(error);
  return report.errors.empty() ? 0 : 1;
}

}  // namespace

Command score_command() {
  return {.name = "score",
          .summary = "Predict each row of a table of measurements, and show the error",
          .example = "weft score examples/calibration/h200_allreduce.csv",
          .options = {{"TABLE", "", "Tables, logs or manifests", Option::Count::at_least_one},
                      {"--cluster", "C", "A preset or a cluster file (default: as the table says)"},
                      {"--export", "DIR", "Write each training run there as a scenario"},
                      report_option(),
                      backend_option(),
                      set_option()},
          .run = run};
}

}  // namespace weft
