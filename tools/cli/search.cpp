#include "tools/search/search.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/cli/same_file.hpp"
#include "tools/report/document.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/search/report.hpp"
#include "tools/search/scenario_file.hpp"
#include "tools/study/process.hpp"

namespace weft {
namespace {

constexpr int nothing_fits = 1;
constexpr std::array<std::string_view, 9> dimensions{
    "tp", "cp", "pp", "vp", "ep", "micro_batch", "pipeline_layout", "recompute", "data_parallel"};

std::string option_for(std::string_view key) {
  std::string option = "--" + std::string(key);
  std::ranges::replace(option, '_', '-');
  return option;
}

SearchSettings read_settings(const Arguments& arguments) {
  Value keys = Value::map();
  for (const std::string_view key : dimensions) {
    const std::string option = option_for(key);
    if (!arguments.has(option)) continue;
    Value& values = keys.set(key, Value::list()).locate(Location::named(option));
    for (const std::string& text : arguments.all(option)) {
      if (key == "pipeline_layout") {  // its values may hold commas
        values.push(parse_yaml_option(text, option));
        continue;
      }
      for (const std::string_view item : split(text, ','))
        values.push(trim(item)).locate(values.location());
    }
  }
  keys.set("frontier", arguments.value("--frontier", "1.2"));
  for (const std::string_view key : {"keep", "max_simulations"}) {
    if (arguments.has(option_for(key))) keys.set(key, arguments.value(option_for(key)));
  }
  return read_search_settings(Field(keys));
}

int read_threads(const Arguments& arguments) {
  if (!arguments.has("--jobs")) return available_cores();
  Value threads = arguments.value("--jobs");
  return Field(threads).integer(1, 1024);
}

/// Setting a key that the search varies is easily taken for pinning it.
void warn_of_unpinned(const Arguments& arguments, std::vector<std::string>& warnings) {
  for (const std::string& assignment : arguments.all("--set")) {
    const std::string_view key = trim(split(assignment, '=').front());
    const std::string_view name = split(key, '.').back();
    if (std::ranges::count(dimensions, name) > 0 && !arguments.has(option_for(name))) {
      warnings.push_back(
          fmt::format("--set {} changes only the scenario's own layout; {} pins it for the search",
                      key, option_for(name)));
    }
  }
}

int search(const Arguments& arguments, Console& console) {
  const SearchSettings settings = read_settings(arguments);
  const SearchOptions options{read_threads(arguments), [&console](const std::string& line) {
                                if (console.wants_progress()) console.show_progress(line);
                              }};
  Value document = read_yaml_file(arguments.text("SCENARIO"));
  apply_overrides(arguments, document);
  refuse_overwriting(arguments, {"SCENARIO"}, {"--output"});
  OutputBatch files;
  ReportFile page(arguments, {"SCENARIO", "--output"});
  std::optional<OutputFile> output;
  if (arguments.has("--output")) output.emplace(arguments.text("--output"));

  const SearchOutcome outcome = search_layouts(std::move(document), settings, options);
  std::vector<std::string> warnings = outcome.warnings;
  warn_of_unpinned(arguments, warnings);
  std::string text = describe_search(outcome);
  if (outcome.candidates.empty()) {
    print_outcome(arguments, console, search_fields(outcome), text, warnings);
    console.error(describe_misfit(outcome));
    return nothing_fits;
  }

  const SearchCandidate& best = outcome.candidates.front();
  warnings.insert(warnings.end(), best.result.warnings.begin(), best.result.warnings.end());
  if (output) {
    output->write(scenario_file(best, arguments.text("--output")));
    output->commit();
    text += fmt::format("\nWrote the best to {}\n", arguments.text("--output"));
  }
  const Value fields = search_fields(outcome);
  if (page.wanted()) {
    page.write(html::search_page(title_from_files(arguments.all("SCENARIO")),
                                 result_document(fields, warnings),
                                 scenario_file(best, arguments.text("--report"))));
  }
  files.commit();
  print_outcome(arguments, console, fields, text + page.mention(), warnings);
  return 0;
}

}  // namespace

Command search_command() {
  constexpr auto any = Option::Count::any;
  return {
      .name = "search",
      .summary = "Find the fastest parallel layouts that fit in memory",
      .example = "weft search examples/llama3-70b.yaml --tp 4,8 --cp 1 -o best.yaml",
      .options = {{"SCENARIO", "", "A training scenario", Option::Count::required},
                  {"-o,--output", "FILE", "Write the scenario with the best layout"},
                  {"--tp", "LIST", "Tensor-parallel degrees to try, such as 4,8", any},
                  {"--cp", "LIST", "Context-parallel degrees", any},
                  {"--pp", "LIST", "Pipeline stages", any},
                  {"--vp", "LIST", "Chunks on each stage", any},
                  {"--ep", "LIST", "Expert-parallel degrees", any},
                  {"--micro-batch", "LIST", "Sequences in one pass", any},
                  {"--recompute", "LIST", "Such as none,layernorm+mlp_act,full", any},
                  {"--data-parallel", "LIST", "Any of ddp, zero1, zero2, fsdp", any},
                  {"--pipeline-layout", "LAYOUT",
                   "A way to cut the model, such as even; repeatable", any},
                  {"--keep", "N", "How many of the fastest to list (default: 10)"},
                  {"--frontier", "FACTOR",
                   "Show time against memory up to this multiple of the best time (default: 1.2)"},
                  {"--max-simulations", "N", "Stop, and say so, after this many (default: 1000)"},
                  {"-j,--jobs", "N", "Threads (default: one for each core)"},
                  report_option(),
                  set_option(),
                  backend_option()},
      .run = search};
}

}  // namespace weft
