#include <algorithm>

#include "analysis/collectives/sweep.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/field.hpp"
#include "reports/html/pages.hpp"
#include "reports/text/collective_text.hpp"

namespace weft::api {
namespace {

std::vector<Bytes> sweep_sizes(const Request& request) {
  const Bytes first = request.parsed("--min-bytes", parse_benchmark_size, "8");
  const Bytes last = request.has("--max-bytes")
                         ? request.parsed("--max-bytes", parse_benchmark_size)
                         : std::max(first, 8_GiB);
  if (last < first) throw InputError("-e is below -b");
  Value factor_text = request.value("--factor", "2");
  const int factor = Field(factor_text).integer(2);
  std::vector<Bytes> sizes{first};
  if (first == Bytes() && last > first) sizes.push_back(1_B);
  while (sizes.back() > Bytes() && sizes.back() <= last / factor)
    sizes.push_back(sizes.back() * factor);
  return sizes;
}

bool wants_all(const Request& request) {
  return request.text("--algorithm") == "all";
}

simulation::Scenario load_collective_setting(const Request& request, const Context& context) {
  Value document = document_for_cluster(request.value("--cluster"));
  if (request.has("--gpus")) document.set_path("cluster.gpus", request.value("--gpus"));
  if (request.has("--library")) {
    document.set_path("collectives.library", request.value("--library"));
  }
  apply_overrides(request, document);
  const bool forces_algorithm = request.has("--algorithm") && !wants_all(request);
  if (forces_algorithm || request.has("--protocol")) {
    Value rule = Value::map();
    rule.locate(Location::named(forces_algorithm ? "--algorithm" : "--protocol"));
    rule.set("op", request.value("OP"));
    if (forces_algorithm) rule.set("algorithm", request.value("--algorithm"));
    rule.set("protocol", request.value("--protocol", "auto"));
    Value rules = Value::list();
    rules.push(rule);
    document.set_path("collectives.rules", rules);
  }
  return simulation::read_setting(std::move(document), context.algorithms);
}

Value run_collective(const Request& request, Context& context) {
  Value name = request.value("OP");
  analysis::CollectiveSweep sweep{
      .operation = Field(name).choice<collectives::Operation>(collectives::operation_names),
      .sizes = sweep_sizes(request),
      .compare = wants_all(request),
      .explain = request.has("--explain"),
      .for_page = wants_page(request, context),
      .algorithms = context.algorithms,
      .on_progress = context.progress(),
      .on_early_warning = context.on_warning};
  simulation::Scenario setting = load_collective_setting(request, context);
  if (request.has("--protocol")) sweep.protocol = setting.collectives.rules.front().protocol;
  if (request.has("--algorithm") && !sweep.compare) analysis::force_at_every_size(setting, sweep);
  ReportFile page(request, context);

  Value document = analysis::sweep_collective(std::move(setting), sweep);
  if (page.wanted()) page.write(reports::html::collective_page(document));
  page.mention_in(document);
  return document;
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
               cluster_option("A preset or a cluster file", Option::Count::required),
               {"--gpus", "N", "The number of ranks"},
               {"-b,--min-bytes", "SIZE", "The first size (default 8)"},
               {"-e,--max-bytes", "SIZE", "The last size (default 8G)"},
               {"-f,--factor", "N", "From one size to the next (default 2)"},
               {"--algorithm", "NAME", "Force one by name or file (default auto), or compare: all"},
               {"--protocol", "NAME", "Force ll, ll128 or simple (default auto)"},
               {"--library", "NAME", "nccl, rccl, best, trtllm-1.0, trtllm, vllm or sglang"},
               {"--explain", "", "List every candidate at each size, with what bounds it"},
               report_option(),
               backend_option(),
               set_option()},
          .run = run_collective,
          .describe = reports::describe_collective,
          .page_is_costly = true};
}

}  // namespace weft::api
