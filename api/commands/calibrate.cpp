#include "analysis/calibration/calibrate.hpp"

#include "analysis/calibration/cluster_file.hpp"
#include "analysis/calibration/training/tables.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/field.hpp"
#include "core/output_file.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "reports/html/pages.hpp"

namespace weft::api {
namespace {

analysis::FitScope read_scope(const Request& request) {
  if (!request.has("--only")) return {};
  constexpr std::array<std::string_view, 2> parts{"gpus", "network"};
  Value part = request.value("--only");
  const bool gpus = Field(part).one_of(parts) == 0;
  return {.gpus = gpus, .network = !gpus};
}

analysis::Calibration calibrate(const Request& request) {
  const std::vector<std::string>& tables = request.all("TABLE");
  const Value document = document_for_request(request);
  const analysis::TableKind kind = analysis::kind_of_tables(tables);
  if (kind == analysis::TableKind::collectives)
    return analysis::calibrate_collectives(tables, document, read_scope(request));
  if (request.has("--only")) throw InputError("--only needs a table of collectives");
  return kind == analysis::TableKind::kernels ? analysis::calibrate_on_kernels(tables, document)
                                              : analysis::calibrate_on_runs(tables, document);
}

/// Says under the file's title how it was made.
void sign(std::string& file, const Request& request) {
  std::string note =
      "Made by Weft " + std::string(weft_version()) + " from " + join(request.all("TABLE"));
  std::string options;
  for (const std::string name : {"--cluster", "--only", "--backend", "--set"}) {
    for (const std::string& value : request.all(name))
      options.append(" ").append(name).append(" ").append(value);
  }
  if (!options.empty()) note += ", with" + options;
  file.insert(file.find('\n') + 1, analysis::as_comment(note));
}

Value run_calibrate(const Request& request, Context& /*context*/) {
  const std::string path = request.text("--output");
  OutputBatch files;
  ReportFile page(request);
  OutputFile output(path);
  analysis::Calibration calibration = calibrate(request);
  sign(calibration.file, request);
  output.write(calibration.file);
  output.commit();

  analysis::TableReport& report = calibration.report;
  report.fields.set("file", path);
  if (page.wanted()) {
    page.write(reports::html::calibrate_page(title_from_files(request.all("TABLE")), report,
                                             calibration.file));
  }
  files.commit();
  return with_text(report.fields, report.text + "\nWrote " + path + "\n" + page.mention(),
                   report.warnings);
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .summary = "Fit a profile to measurements, and write it as a cluster file",
      .example = "weft calibrate examples/calibration/h200_allreduce.csv --cluster h200 -o my.yaml",
      .options = {{"TABLE", "", "Tables, logs or manifests", Option::Count::at_least_one},
                  cluster_option("The preset or file to start from (default: as the table says)"),
                  Option::output("-o,--output", "FILE", "The cluster file to write",
                                 Option::Count::required),
                  {"--only", "PART", "Fit only the figures of the gpus, or of the network"},
                  report_option(),
                  set_option(),
                  backend_option()},
      .run = run_calibrate,
      .describe = ready_text};
}

}  // namespace weft::api
