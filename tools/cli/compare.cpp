#include "tools/cli/common.hpp"
#include "tools/compare/comparison.hpp"

namespace weft {
namespace {

int compare(const Arguments& arguments, Console& console) {
  std::vector<StoredResult> results;
  for (const std::string& path : arguments.all("RESULT"))
    results.push_back(read_stored_result(path));
  if (results.size() < 2) throw InputError("give at least two results to compare");
  const ResultComparison comparison = compare_results(std::move(results));
  print_outcome(arguments, console, comparison_fields(comparison), describe_comparison(comparison),
                comparison.warnings);
  return 0;
}

}  // namespace

Command compare_command() {
  return {.name = "compare",
          .summary = "Show results side by side",
          .example = "weft compare before.json after.json",
          .options = {{"RESULT", "", "Two or more files from 'weft run --json', or a study's cases",
                       Option::Count::at_least_one}},
          .run = compare};
}

}  // namespace weft
