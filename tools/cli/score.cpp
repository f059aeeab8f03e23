#include "tools/calibration/score.hpp"

#include "tools/cli/common.hpp"

namespace weft {
namespace {

int run(const Arguments& arguments, Console& console) {
  const TableReport report =
      score_collectives(arguments.all("TABLE"), document_for_arguments(arguments));
  print_outcome(arguments, console, report.fields, report.text, report.warnings);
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
                      backend_option(),
                      set_option()},
          .run = run};
}

}  // namespace weft
