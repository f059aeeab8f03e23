#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/collectives/sweep.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/report/run_report.hpp"
#include "workload/rank_groups.hpp"

namespace weft {
namespace {

/// Up to here, a report times every algorithm unasked: it adds a second or so.
constexpr int most_ranks_to_compare = 2048;

/// As in nccl-tests, a bare K, M or G is a power of two.
Bytes parse_sweep_size(const std::string& text) {
  const bool short_suffix =
      !text.empty() && std::string_view("KMGTkmgt").find(text.back()) != std::string_view::npos;
  if (!short_suffix) return parse_bytes(text);
  return parse_bytes(text.substr(0, text.size() - 1) + static_cast<char>(text.back() & ~0x20) +
                     "iB");
}

std::vector<Bytes> sweep_sizes(const Arguments& arguments) {
  const Bytes first = arguments.parsed("--min-bytes", parse_sweep_size, "8");
  const Bytes last = arguments.has("--max-bytes")
                         ? arguments.parsed("--max-bytes", parse_sweep_size)
                         : std::max(first, 8_GiB);
  if (last < first) throw InputError("-e is below -b");
  Value factor_text = arguments.value("--factor", "2");
  const int factor = Field(factor_text).integer(2);
  std::vector<Bytes> sizes{first};
  if (first == Bytes() && last > first) sizes.push_back(1_B);
  while (sizes.back() > Bytes() && sizes.back() <= last / factor)
    sizes.push_back(sizes.back() * factor);
  return sizes;
}

bool wants_all(const Arguments& arguments) {
  return arguments.text("--algorithm") == "all";
}

Scenario load(const Arguments& arguments) {
  Value document = document_for_cluster(arguments.value("--cluster"));
  if (arguments.has("--gpus")) document.set_path("cluster.gpus", arguments.value("--gpus"));
  if (arguments.has("--library")) {
    document.set_path("collectives.library", arguments.value("--library"));
  }
  apply_overrides(arguments, document);
  const bool forces_algorithm = arguments.has("--algorithm") && !wants_all(arguments);
  if (forces_algorithm || arguments.has("--protocol")) {
    Value rule = Value::map();
    rule.locate(Location::named(forces_algorithm ? "--algorithm" : "--protocol"));
    rule.set("op", arguments.value("OP"));
    if (forces_algorithm) rule.set("algorithm", arguments.value("--algorithm"));
    rule.set("protocol", arguments.value("--protocol", "auto"));
    Value rules = Value::list();
    rules.push(rule);
    document.set_path("collectives.rules", rules);
  }
  return read_setting(std::move(document));
}

std::optional<Protocol> forced_protocol(const Arguments& arguments, const Testbed& testbed) {
  if (!arguments.has("--protocol")) return std::nullopt;
  return testbed.scenario.collectives.rules.front().protocol;
}

/// The page shows what is chosen among all the algorithms, whichever of the two was asked for.
std::string page_for(const Arguments& arguments, Testbed& testbed, Operation operation,
                     std::span<const Bytes> sizes, const SweepReport& report) {
  html::CollectiveCurves curves{.operation = std::string(to_string(operation)),
                                .ranks = testbed.group.team.size(),
                                .cluster = describe_cluster(testbed.scenario.cluster),
                                .chosen = report.fields,
                                .algorithms = report.fields,
                                .scenario = testbed.scenario.resolved,
                                .warnings = testbed.warnings()};
  if (wants_all(arguments)) {
    curves.chosen = sweep_collective(testbed, operation, sizes).fields;
  } else if (curves.ranks > most_ranks_to_compare ||
             testbed.scenario.simulation.backend == Backend::packet) {
    curves.algorithms = Value();
  } else {
    curves.algorithms =
        compare_algorithms(testbed, operation, sizes, forced_protocol(arguments, testbed)).fields;
  }
  return html::collective_page(curves);
}

int run(const Arguments& arguments, Console& console) {
  Value name = arguments.value("OP");
  const auto operation = Field(name).choice<Operation>(operation_names);
  const std::vector<Bytes> sizes = sweep_sizes(arguments);
  Scenario scenario = load(arguments);
  ReportFile page(arguments, {"--cluster", "--algorithm"});
  const std::vector<GpuId> gpus = all_ranks(scenario.cluster.gpus);
  Testbed testbed(std::move(scenario), gpus);
  if (const auto warning = testbed.warn_if_long(operation, sizes)) console.warn(*warning);

  SweepReport report;
  if (wants_all(arguments)) {
    report = compare_algorithms(testbed, operation, sizes, forced_protocol(arguments, testbed));
  } else {
    report = sweep_collective(testbed, operation, sizes);
  }
  if (arguments.has("--explain")) explain_sweep(testbed, operation, sizes, report);
  const std::string heading =
      fmt::format("# {} over ranks {}\n# {}\n", to_string(operation), format_index_list(gpus),
                  describe_cluster(testbed.scenario.cluster));
  std::vector<std::string> warnings = testbed.warnings();
  std::ranges::move(testbed.unreached(), std::back_inserter(warnings));
  report.fields.set("ranks", testbed.group.team.size());
  if (page.wanted()) page.write(page_for(arguments, testbed, operation, sizes, report));
  print_outcome(arguments, console, report.fields, heading + report.text + page.mention(),
                warnings);
  return 0;
}

}  // namespace

Command collective_command() {
  return {.name = "collective",
          .summary = "Time one collective over a sweep of sizes, as nccl-tests does",
          .example = "weft collective all_reduce --cluster h100 --gpus 16 -b 1M -e 1G",
          .options =
              {{"OP", "",
                "all_reduce, all_gather, reduce_scatter, alltoall, broadcast, reduce or sendrecv",
                Option::Count::required},
               {"--cluster", "C", "A preset or a cluster file", Option::Count::required},
               {"--gpus", "N", "The number of ranks"},
               {"-b,--min-bytes", "SIZE", "The first size (default 8)"},
               {"-e,--max-bytes", "SIZE", "The last size (default 8G)"},
               {"-f,--factor", "N", "From one size to the next (default 2)"},
               {"--algorithm", "NAME", "Force one by name or file (default auto), or compare: all"},
               {"--protocol", "NAME", "Force ll, ll128 or simple (default auto)"},
               {"--library", "NAME", "nccl (the default), trtllm-1.0, trtllm or vllm"},
               {"--explain", "", "List every candidate at each size, with what bounds it"},
               report_option(),
               backend_option(),
               set_option()},
          .run = run};
}

}  // namespace weft
