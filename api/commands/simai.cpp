#include <algorithm>

#include <fmt/core.h>

#include "analysis/simai/end_to_end.hpp"
#include "analysis/simai/prices.hpp"
#include "api/commands/common.hpp"
#include "core/field.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/text/run_report.hpp"

namespace weft::api {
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

double number(const Request& request, const std::string& flag, double least, double most,
              const std::string& fallback = "") {
  Value value = request.value(flag, fallback);
  return Field(value).number(least, most);
}

Value cluster_document(const Request& request) {
  Value document = Value::map();
  document.locate(Location::named("simai"));
  const auto set = [&](const char* key, const char* flag, std::string_view text) {
    document.set_path(key, Value(text).locate(Location::named(flag)));
  };
  const std::string gpu = lowercase(request.text("-g_type", "h100"));
  const auto* const variant = std::ranges::find(gpu_variants, gpu, &GpuVariant::name);
  const bool is_variant = variant != gpu_variants.end();
  set("cluster.preset", "-g_type", is_variant ? variant->preset : gpu);
  if (is_variant) set("cluster.nvlink_bandwidth", "-g_type", variant->nvlink_bandwidth);
  if (request.has("-nic_t")) {
    Value name = Value(lowercase(request.text("-nic_t"))).locate(Location::named("-nic_t"));
    set("cluster.nic_bandwidth", "-nic_t", nic_rates.at(Field(name).one_of(nic_names)));
  }
  for (const auto& [key, flag] : {std::pair{"cluster.gpus", "-g"},
                                  {"cluster.gpus_per_node", "-g_p_s"},
                                  {"cluster.nics_per_node", "-n_p_s"}}) {
    if (request.has(flag)) set(key, flag, request.text(flag));
  }
  return document;
}

simulation::Scenario load_simai_setting(const Request& request) {
  Value document = cluster_document(request);
  apply_overrides(request, document);
  // -nv and -nic are what collectives achieve, where a cluster gives its links' nominal rates.
  const collectives::Profile profile = simulation::read_setting(document).collectives.profile;
  const auto set_achieved = [&](const char* key, const char* flag, double efficiency) {
    if (!request.has(flag)) return;
    const Rate achieved(number(request, flag, 0.001, 1e6) * analysis::simai::gigabyte);
    document.set_path(key, to_exact_string(achieved / efficiency));
  };
  set_achieved("cluster.nvlink_bandwidth", "-nv", profile.nvlink_efficiency);
  set_achieved("cluster.nic_bandwidth", "-nic", profile.network.efficiency);
  apply_overrides(request, document);  // --set has the last word
  return simulation::read_setting(std::move(document));
}

std::vector<std::string> unused_input(const Request& request, const workload::AicbFile& file) {
  std::vector<std::string> warnings;
  if (std::ranges::any_of(file.rows, &workload::AicbRow::recomputed_rows)) {
    warnings.push_back(file.path +
                       ": SimAI's arithmetic leaves out the checkpoints' "
                       "recomputation; a workload of kind 'aicb' replays it");
  }
  if (!request.has("-busbw")) return warnings;
  for (const char* flag : {"-n_p_s", "-g_type", "-nv", "-nic", "-nic_t", "--backend", "--set"}) {
    if (request.has(flag))
      warnings.push_back(fmt::format("{} changes no bandwidth that -busbw gives", flag));
  }
  return warnings;
}

/// Adds the parts of the total to `fields`, and returns them as text.
std::string report_totals(const analysis::simai::Estimate& step, Value& fields) {
  fields.set("step_time_s", step.total().seconds());
  Value& breakdown = fields.set("breakdown_s", Value::map());
  TextTable table({"", ">"});
  table.add({"Step time", to_string(step.total())});
  for (const auto& [part, time] : {std::pair{workload::Part::compute, step.compute},
                                   {workload::Part::pipeline_bubble, step.bubble},
                                   {workload::Part::tp, step.tp},
                                   {workload::Part::ep, step.ep},
                                   {workload::Part::pp, step.pp},
                                   {workload::Part::dp, step.dp + step.expert_dp}}) {
    breakdown.set(name_in(workload::part_names, part), time.seconds());
    table.add({fmt::format("  {}", name_in(workload::part_names, part)), to_string(time)});
  }
  return table.str();
}

Value run_simai(const Request& request, Context& /*context*/) {
  const analysis::simai::Overlaps overlaps{.dp = number(request, "-dp_o", 0, 1, "0"),
                                           .tp = number(request, "-tp_o", 0, 1, "0"),
                                           .ep = number(request, "-ep_o", 0, 1, "0"),
                                           .pp = number(request, "-pp_o", 0, 1, "1")};
  const simulation::Scenario scenario = load_simai_setting(request);
  const workload::AicbFile file = workload::read_aicb_file(request.text("-w"));
  const models::Layout layout = request.parsed(
      "-g", [&](const std::string&) { return workload::aicb_layout(file, scenario.cluster.gpus); });

  std::vector<std::string> warnings = workload::aicb_warnings(file, layout);
  std::ranges::move(unused_input(request, file), std::back_inserter(warnings));
  const bool given = request.has("-busbw");
  const analysis::simai::Prices prices =
      given
          ? analysis::simai::price_by_bus_bandwidth(request.text("-busbw"), file, layout, warnings)
          : analysis::simai::price_by_simulation(scenario, file, layout, warnings);
  const analysis::simai::Estimate step =
      analysis::simai::estimate_step(file, layout, prices, overlaps);

  const std::string path = "results/" + request.text("-r") + "EndToEnd.csv";
  OutputFile output(path);
  output.write(analysis::simai::end_to_end_csv(request.text("-r"), step));
  output.commit();

  Value fields = Value::map();
  fields.set("gpus", layout.ranks());
  fields.set("file", path);
  const std::string network = given ? "Bandwidths from " + request.text("-busbw")
                                    : reports::describe_cluster(scenario.cluster);
  const std::string text =
      fmt::format("{}\n{}\n\n{}\nWrote {}\n", join(workload::describe_aicb(file, layout), "\n"),
                  network, report_totals(step, fields), path);
  return with_text(fields, text, warnings);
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
          .run = run_simai,
          .describe = ready_text};
}

}  // namespace weft::api
