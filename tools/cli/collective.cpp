#include <numeric>

#include <fmt/core.h>

#include "backends/network/network.hpp"
#include "collectives/planner.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "tools/cli/common.hpp"
#include "tools/report/run_report.hpp"
#include "tools/report/text_table.hpp"

namespace weft {
namespace {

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

Scenario load(const Arguments& arguments) {
  Value document = document_for_cluster(arguments.value("--cluster"));
  if (arguments.has("--gpus")) document.set_path("cluster.gpus", arguments.value("--gpus"));
  if (arguments.has("--library"))
    document.set_path("collectives.library", arguments.value("--library"));
  apply_overrides(arguments, document);
  if (arguments.has("--algorithm") || arguments.has("--protocol")) {
    Value rule = Value::map();
    rule.locate(Location::named(arguments.has("--algorithm") ? "--algorithm" : "--protocol"));
    rule.set("op", arguments.value("OP"));
    rule.set("algorithm", arguments.value("--algorithm", "auto"));
    rule.set("protocol", arguments.value("--protocol", "auto"));
    Value rules = Value::list();
    rules.push(rule);
    document.set_path("collectives.rules", rules);
  }
  return read_setting(std::move(document));
}

int run(const Arguments& arguments, Console& console) {
  Value name = arguments.value("OP");
  const auto operation = Field(name).choice<Operation>(operation_names);
  const std::vector<Bytes> sizes = sweep_sizes(arguments);
  const Scenario scenario = load(arguments);
  const Fabric fabric(scenario.cluster, scenario.simulation.seed);
  Planner planner(fabric, scenario.collectives);
  std::vector<GpuId> gpus(scenario.cluster.gpus);
  std::iota(gpus.begin(), gpus.end(), 0);
  Communicator world = planner.open("world", gpus);

  Value fields = Value::map();
  Value& rows = fields.set("rows", Value::list());
  TextTable table({">size (B)", ">time (us)", ">algbw (GB/s)", ">busbw (GB/s)", "algorithm",
                   "protocol", ">channels"});
  for (const Bytes size : sizes) {
    const Load load = planner.plan(world, {operation, size});
    const Time time = time_alone(scenario.simulation.backend, fabric, load);
    const double algbw = time > Time() ? size.real() / time.seconds() : 0;
    const double busbw = algbw * bus_factor(operation, scenario.cluster.gpus);
    Value& row = rows.push(Value::map());
    row.set("bytes", size.count());
    row.set("time_s", time.seconds());
    row.set("algorithm", load.choice.algorithm->name());
    row.set("protocol", to_string(load.choice.protocol));
    row.set("channels", load.choice.channels);
    row.set("algbw_bytes_per_s", algbw);
    row.set("busbw_bytes_per_s", busbw);
    table.add({std::to_string(size.count()), fmt::format("{:.2f}", time / 1_us),
               fmt::format("{:.2f}", algbw / 1e9), fmt::format("{:.2f}", busbw / 1e9),
               std::string(load.choice.algorithm->name()),
               std::string(to_string(load.choice.protocol)), std::to_string(load.choice.channels)});
  }
  const std::string heading =
      fmt::format("# {} over ranks {}\n# {}\n", to_string(operation), format_index_list(gpus),
                  describe_cluster(scenario.cluster));
  print_outcome(arguments, console, fields, heading + table.str(), planner.warnings());
  return 0;
}

}  // namespace

Command collective_command() {
  return {.name = "collective",
          .summary = "Time one collective over a sweep of sizes, as nccl-tests does",
          .example = "weft collective all_reduce --cluster h100 --gpus 16 -b 1M -e 1G",
          .options = {{"OP", "", "all_reduce, all_gather, reduce_scatter, alltoall, sendrecv, ...",
                       Option::Count::required},
                      {"--cluster", "C", "A preset or a cluster file", Option::Count::required},
                      {"--gpus", "N", "The number of ranks"},
                      {"-b,--min-bytes", "SIZE", "The first size (default 8)"},
                      {"-e,--max-bytes", "SIZE", "The last size (default 8G)"},
                      {"-f,--factor", "N", "From one size to the next (default 2)"},
                      {"--algorithm", "NAME", "Force an algorithm (default auto)"},
                      {"--protocol", "NAME", "Force ll, ll128 or simple (default auto)"},
                      {"--library", "NAME", "The communication library (default nccl)"},
                      backend_option(),
                      set_option()},
          .run = run};
}

}  // namespace weft
