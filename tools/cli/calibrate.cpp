#include "tools/calibration/calibrate.hpp"

#include "core/field.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "tools/calibration/cluster_file.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/cli/same_file.hpp"
#include "tools/report/document.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/training/tables.hpp"

namespace weft {
namespace {

FitScope read_scope(const Arguments& arguments) {
  if (!arguments.has("--only")) return {};
  constexpr std::array<std::string_view, 2> parts{"gpus", "network"};
  Value part = arguments.value("--only");
  const bool gpus = Field(part).one_of(parts) == 0;
  return {.gpus = gpus, .network = !gpus};
}

Calibration calibrate(const Arguments& arguments) {
  const std::vector<std::string>& tables = arguments.all("TABLE");
  const Value document = document_for_arguments(arguments);
  const TableKind kind = kind_of_tables(tables);
  if (kind == TableKind::collectives)
    return calibrate_collectives(tables, document, read_scope(arguments));
  if (arguments.has("--only")) throw InputError("--only needs a table of collectives");
  return kind == TableKind::kernels ? calibrate_on_kernels(tables, document)
                                    : calibrate_on_runs(tables, document);
}

/// Says under the file's title how it was made.
void sign(std::string& file, const Arguments& arguments) {
  std::string note =
      "Made by Weft " + std::string(weft_version()) + " from " + join(arguments.all("TABLE"));
  std::string options;
  for (const std::string name : {"--cluster", "--only", "--backend", "--set"}) {
    for (const std::string& value : arguments.all(name))
      options.append(" ").append(name).append(" ").append(value);
  }
  if (!options.empty()) note += ", with" + options;
  file.insert(file.find('\n') + 1, as_comment(note));
}

int run(const Arguments& arguments, Console& console) {
  const std::string path = arguments.text("--output");
  refuse_overwriting(arguments, {"TABLE"}, {"--output"});  // a cluster file may be refitted
  OutputBatch files;
  ReportFile page(arguments, {"TABLE", "--cluster", "--output"});
  OutputFile output(path);
  Calibration calibration = calibrate(arguments);
  sign(calibration.file, arguments);
  output.write(calibration.file);
  output.commit();

  TableReport& report = calibration.report;
  report.fields.set("file", path);
  if (page.wanted()) {
    page.write(
        html::calibrate_page(title_from_files(arguments.all("TABLE")), report, calibration.file));
  }
  files.commit();
  print_outcome(arguments, console, report.fields,
                report.text + "\nWrote " + path + "\n" + page.mention(), report.warnings);
  return 0;
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .summary = "Fit a profile to measurements, and write it as a cluster file",
      .example = "weft calibrate examples/calibration/h200_allreduce.csv --cluster h200 -o my.yaml",
      .options = {{"TABLE", "", "Tables, logs or manifests", Option::Count::at_least_one},
                  {"--cluster", "C",
                   "The preset or file to start from (default: as the table says)"},
                  {"-o,--output", "FILE", "The cluster file to write", Option::Count::required},
                  {"--only", "PART", "Fit only the figures of the gpus, or of the network"},
                  report_option(),
                  set_option(),
                  backend_option()},
      .run = run};
}

}  // namespace weft
