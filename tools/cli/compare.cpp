#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/compare/comparison.hpp"
#include "tools/report/document.hpp"
#include "tools/report/html/pages.hpp"

namespace weft {
namespace {

int compare(const Arguments& arguments, Console& console) {
  std::vector<StoredResult> results;
  for (const std::string& path : arguments.all("RESULT"))
    results.push_back(read_stored_result(path));
  if (results.size() < 2) throw InputError("give at least two results to compare");
  ReportFile page(arguments, {"RESULT"});
  const ResultComparison comparison = compare_results(std::move(results));
  const Value fields = comparison_fields(comparison);
  if (page.wanted()) page.write(html::compare_page(result_document(fields, comparison.warnings)));
  print_outcome(arguments, console, fields, describe_comparison(comparison) + page.mention(),
                comparison.warnings);
  return 0;
}

}  // namespace

Command compare_command() {
  return {.name = "compare",
          .summary = "Show results side by side",
          .example =
              "weft run examples/llama3-70b.yaml --json > before.json\n"
              "weft run examples/llama3-70b.yaml --set cluster.preset=b200 --json > after.json\n"
              "weft compare before.json after.json",
          .options = {{"RESULT", "", "Two or more files from 'weft run --json', or a study's cases",
                       Option::Count::at_least_one},
                      report_option()},
          .run = compare};
}

}  // namespace weft
