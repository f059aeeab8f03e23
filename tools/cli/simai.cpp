#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "tools/cli/common.hpp"
#include "tools/report/run_report.hpp"
#include "tools/report/text_table.hpp"
#include "tools/simai/end_to_end.hpp"
#include "tools/simai/prices.hpp"

namespace weft {
namespace {

/// SimAI's GPUs that are a preset with another NVLink rate.
struct GpuVariant {
  std::string_view name;
  std::string_view preset;
  std::string_view nvlink_bandwidth;
};
constexpr std::array<GpuVariant, 3> gpu_variants{
    {{"a800", "a100", "200GB/s"}, {"h800", "h100", "200GB/s"}, {"h20", "h100", "450GB/s"}}};

constexpr std::array<std::string_view, 3> nic_names{"cx6", "cx7", "bf3"};
constexpr std::array<std::string_view, 3> nic_rates{"200Gb/s", "400Gb/s", "400Gb/s"};

double number(const Arguments& arguments, const std::string& flag, double least, double most,
              const std::string& fallback = "") {
  Value value = arguments.value(flag, fallback);
  return Field(value).number(least, most);
}

Value cluster_document(const Arguments& arguments) {
  Value document = Value::map();
  document.locate(Location::named("simai"));
  const auto set = [&](const char* key, const char* flag, std::string_view text) {
    document.set_path(key, Value(text).locate(Location::named(flag)));
  };
  const std::string gpu = lowercase(arguments.text("-g_type", "h100"));
  const auto* const variant = std::ranges::find(gpu_variants, gpu, &GpuVariant::name);
  const bool is_variant = variant != gpu_variants.end();
  set("cluster.preset", "-g_type", is_variant ? variant->preset : gpu);
  if (is_variant) set("cluster.nvlink_bandwidth", "-g_type", variant->nvlink_bandwidth);
  if (arguments.has("-nic_t")) {
    Value name = Value(lowercase(arguments.text("-nic_t"))).locate(Location::named("-nic_t"));
    set("cluster.nic_bandwidth", "-nic_t", nic_rates.at(Field(name).one_of(nic_names)));
  }
  for (const auto& [key, flag] : {std::pair{"cluster.gpus", "-g"},
                                  {"cluster.gpus_per_node", "-g_p_s"},
                                  {"cluster.nics_per_node", "-n_p_s"}}) {
    if (arguments.has(flag)) set(key, flag, arguments.text(flag));
  }
  return document;
}

Scenario load(const Arguments& arguments) {
  Value document = cluster_document(arguments);
  apply_overrides(arguments, document);
  // -nv and -nic are what collectives achieve, where a cluster gives its links' nominal rates.
  const Profile profile = read_setting(document).collectives.profile;
  const auto set_achieved = [&](const char* key, const char* flag, double efficiency) {
    if (!arguments.has(flag)) return;
    const Rate achieved(number(arguments, flag, 0.001, 1e6) * simai::gigabyte);
    document.set_path(key, to_exact_string(achieved / efficiency));
  };
  set_achieved("cluster.nvlink_bandwidth", "-nv", profile.nvlink_efficiency);
  set_achieved("cluster.nic_bandwidth", "-nic", profile.network.efficiency);
  apply_overrides(arguments, document);  // --set has the last word
  return read_setting(std::move(document));
}

std::vector<std::string> unused_input(const Arguments& arguments, const AicbFile& file) {
  std::vector<std::string> warnings;
  if (std::ranges::any_of(file.rows, &AicbRow::recomputed_rows)) {
    warnings.push_back(file.path +
                       ": SimAI's arithmetic leaves out the checkpoints' "
                       "recomputation; a workload of kind 'aicb' replays it");
  }
  if (!arguments.has("-busbw")) return warnings;
  for (const char* flag : {"-n_p_s", "-g_type", "-nv", "-nic", "-nic_t", "--backend", "--set"}) {
    if (arguments.has(flag))
      warnings.push_back(fmt::format("{} changes no bandwidth that -busbw gives", flag));
  }
  return warnings;
}

/// Adds the parts of the total to `fields`, and returns them as text.
std::string report_totals(const simai::Estimate& step, Value& fields) {
  fields.set("step_time_s", step.total().seconds());
  Value& breakdown = fields.set("breakdown_s", Value::map());
  TextTable table({"", ">"});
  table.add({"Step time", to_string(step.total())});
  for (const auto& [part, time] : {std::pair{Part::compute, step.compute},
                                   {Part::pipeline_bubble, step.bubble},
                                   {Part::tp, step.tp},
                                   {Part::ep, step.ep},
                                   {Part::pp, step.pp},
                                   {Part::dp, step.dp + step.expert_dp}}) {
    breakdown.set(name_in(part_names, part), time.seconds());
    table.add({fmt::format("  {}", name_in(part_names, part)), to_string(time)});
  }
  return table.str();
}

int run(const Arguments& arguments, Console& console) {
  const simai::Overlaps overlaps{.dp = number(arguments, "-dp_o", 0, 1, "0"),
                                 .tp = number(arguments, "-tp_o", 0, 1, "0"),
                                 .ep = number(arguments, "-ep_o", 0, 1, "0"),
                                 .pp = number(arguments, "-pp_o", 0, 1, "1")};
  const Scenario scenario = load(arguments);
  const AicbFile file = read_aicb_file(arguments.text("-w"));
  const Layout layout = arguments.parsed(
      "-g", [&](const std::string&) { return aicb_layout(file, scenario.cluster.gpus); });

  std::vector<std::string> warnings = aicb_warnings(file, layout);
  std::ranges::move(unused_input(arguments, file), std::back_inserter(warnings));
  const bool given = arguments.has("-busbw");
  const simai::Prices prices =
      given ? simai::price_by_bus_bandwidth(arguments.text("-busbw"), file, layout, warnings)
            : simai::price_by_simulation(scenario, file, layout, warnings);
  const simai::Estimate step = simai::estimate_step(file, layout, prices, overlaps);

  const std::string path = "results/" + arguments.text("-r") + "EndToEnd.csv";
  OutputFile output(path);
  output.write(simai::end_to_end_csv(arguments.text("-r"), step));
  output.commit();

  Value fields = Value::map();
  fields.set("gpus", layout.ranks());
  fields.set("file", path);
  const std::string network =
      given ? "Bandwidths from " + arguments.text("-busbw") : describe_cluster(scenario.cluster);
  const std::string text =
      fmt::format("{}\n{}\n\n{}\nWrote {}\n", join(describe_aicb(file, layout), "\n"), network,
                  report_totals(step, fields), path);
  print_outcome(arguments, console, fields, text, warnings);
  return 0;
}

}  // namespace

Command simai_command() {
  return {.name = "simai",
          .summary = "Estimate an AICB workload from SimAI's analytical command line",
          .example = "weft simai -w examples/aicb.txt -g 16 -g_p_s 8 -g_type H100 -r example-",
          .options = {{"-w", "FILE", "An AICB workload", Option::Count::required},
                      {"-g", "N", "GPUs", Option::Count::required},
                      {"-g_p_s", "N", "GPUs in each server"},
                      {"-n_p_s", "N", "NICs in each server"},
                      {"-r", "PREFIX", "Write results/PREFIXEndToEnd.csv"},
                      {"-g_type", "NAME", "A800, H800, H20 or a cluster preset (default H100)"},
                      {"-nv", "GIB/S", "The bandwidth achieved over NVLink"},
                      {"-nic", "GIB/S", "The bandwidth achieved by each NIC"},
                      {"-nic_t", "NAME", "cx6, cx7 or bf3; -nic overrides it"},
                      {"-busbw", "FILE", "Take bus bandwidths from this file, as SimAI does"},
                      {"-dp_o", "SHARE", "Hidden share of data-parallel time (default 0)"},
                      {"-tp_o", "SHARE", "Hidden share of tensor-parallel time (default 0)"},
                      {"-ep_o", "SHARE", "Hidden share of expert-parallel time (default 0)"},
                      {"-pp_o", "SHARE", "Hidden share of pipeline traffic (default 1)"},
                      backend_option(),
                      set_option()},
          .run = run};
}

}  // namespace weft
