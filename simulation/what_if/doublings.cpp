#include "simulation/what_if/doublings.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <map>
#include <optional>
#include <ranges>

#include <fmt/core.h>

#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"
#include "simulation/session.hpp"
#include "topology/tiers.hpp"

namespace weft::simulation {
namespace {

/// Nothing if the scenario has no such resource, or does not say what it contributes.
using Doubled = std::optional<Scenario>;

/// By tier, in bytes per second, over a whole healthy cluster.
std::map<int, double> capacities_of(topology::Cluster cluster) {
  std::erase_if(cluster.faults, topology::is_failure);
  const topology::Fabric fabric(cluster, {.at_best = true});
  std::map<int, double> tiers;
  for (LinkId id = 0; id < std::ssize(fabric.graph().links); ++id) {
    if (const double rate = fabric.link(id).capacity.bytes_per_second(); rate > 0)
      tiers[topology::tier_of(fabric, id)] += rate;
  }
  return tiers;
}

template <class Change>
Scenario with_nodes(Scenario scenario, Change change) {
  change(scenario.cluster);
  for (topology::NodeRun& run : scenario.cluster.node_runs) change(run.spec);
  return scenario;
}

void double_listed_links(topology::NodeSpec& node, bool nvlinks) {
  for (topology::NodeLink& link : node.links) {
    if (link.is_nvlink() == nvlinks) link.bandwidth = link.bandwidth * 2;
  }
}

Doubled double_nvlink(const Scenario& scenario) {
  if (!capacities_of(scenario.cluster).contains(topology::nvlink_tier)) return std::nullopt;
  return with_nodes(scenario, [](topology::NodeSpec& node) {
    node.nvlink_bandwidth = node.nvlink_bandwidth * 2;
    double_listed_links(node, true);
  });
}

Doubled double_pcie(const Scenario& scenario) {
  return with_nodes(scenario, [](topology::NodeSpec& node) {
    node.pcie_bandwidth = node.pcie_bandwidth * 2;
    node.host_bandwidth = node.host_bandwidth * 2;
    if (node.socket_bandwidth) node.socket_bandwidth = *node.socket_bandwidth * 2;
    double_listed_links(node, false);
  });
}

/// Multiplies the NICs and the links between switches.
Doubled with_network(const Scenario& scenario, double nics, double uplinks) {
  if (scenario.cluster.nodes() == 1) return std::nullopt;
  const std::map<int, double> before = capacities_of(scenario.cluster);
  if (uplinks > 1 && before.rbegin()->first < topology::first_switch_tier) return std::nullopt;
  // The library sees faster NICs, and may open more channels. PCIe keeps up with them.
  Scenario faster = with_nodes(scenario, [nics](topology::NodeSpec& node) {
    node.nic_bandwidth = node.nic_bandwidth * nics;
    node.pcie_bandwidth = node.pcie_bandwidth * nics;
    if (nics > 1) double_listed_links(node, false);
  });
  // Some links take their rates from the NICs, and others have their own.
  for (const auto& [tier, after] : capacities_of(faster.cluster)) {
    if (tier < topology::nic_tier) continue;
    faster.cluster.tier_scales[tier] =
        (tier == topology::nic_tier ? nics : uplinks) * before.at(tier) / after;
  }
  return faster;
}

/// Whether its times come from the GPU's figures.
bool has_model(const workload::Workload& workload) {
  return workload.training || workload.serving;
}

bool has_any_model(const Scenario& scenario) {
  return has_model(scenario.workload) ||
         std::ranges::any_of(scenario.jobs, has_model, &Job::workload);
}

bool has_kernel_tables(const Scenario& scenario) {
  const Value* tables = scenario.resolved.find("compute")->find("kernel_tables");
  return tables != nullptr && (tables->is_scalar() || !tables->children().empty());
}

/// Reads the scenario again with some figures of its GPU multiplied.
Scenario with_gpu(const Scenario& scenario, std::initializer_list<const char*> keys,
                  double factor) {
  Value document = scenario.resolved;
  Value& compute = *document.find("compute");
  for (const char* key : keys) {
    const Value* figure = compute.find(key);
    if (figure == nullptr || !figure->is_scalar()) continue;
    std::size_t digits = 0;
    const double number = std::stod(figure->text(), &digits);
    compute.set(key, fmt::format("{}{}", number * factor, figure->text().substr(digits)));
  }
  return read_scenario(std::move(document), scenario.added);
}

/// Halves the operations into which `duration_of` points, in all jobs or in those without a model.
/// Returns whether there were any.
template <class DurationOf>
bool halve(Scenario& scenario, bool in_models, DurationOf duration_of) {
  std::vector<bool> is_given(scenario.workload.programs.size(),
                             in_models || !has_any_model(scenario));
  for (int rank = 0; const Job& job : scenario.jobs) {
    for (const int end = rank + job.workload.ranks(); rank < end; ++rank)
      is_given[scenario.workload.program_of_rank[rank]] = in_models || !has_model(job.workload);
  }
  bool any = false;
  for (std::size_t program = 0; program < is_given.size(); ++program) {
    for (workload::Op& op : std::views::join(scenario.workload.programs[program].blocks)) {
      Time* duration = duration_of(op.action);
      if (!is_given[program] || duration == nullptr || *duration == Time()) continue;
      *duration = duration->scaled(0.5);
      any = true;
    }
  }
  return any;
}

bool has_modelled_kernels(const Scenario& scenario) {
  return has_any_model(scenario) && !has_kernel_tables(scenario);
}

Doubled double_compute(const Scenario& scenario) {
  const bool is_modelled = has_modelled_kernels(scenario);
  // With twice the power, its clocks stay as they were.
  Scenario faster =
      is_modelled ? with_gpu(scenario,
                             {"bf16_tflops", "fp8_tflops", "fp4_tflops", "power", "power_limit"}, 2)
                  : scenario;
  const bool is_halved = halve(faster, !is_modelled, [](workload::Op::Action& action) {
    auto* kernel = std::get_if<workload::op::Compute>(&action);
    return kernel != nullptr ? &kernel->duration : nullptr;
  });
  return is_modelled || is_halved ? Doubled(std::move(faster)) : std::nullopt;
}

Doubled double_memory(const Scenario& scenario) {
  if (!has_modelled_kernels(scenario)) return std::nullopt;
  return with_gpu(scenario, {"memory_bandwidth", "multiprocessor_bandwidth"}, 2);
}

Doubled double_host(const Scenario& scenario) {
  const bool is_modelled = has_any_model(scenario);
  Scenario faster = is_modelled ? with_gpu(scenario, {"host_slowness"}, 0.5) : scenario;
  const bool is_halved = halve(faster, false, [](workload::Op::Action& action) {
    auto* delay = std::get_if<workload::op::Delay>(&action);
    return delay != nullptr && delay->part == workload::Part::host ? &delay->duration : nullptr;
  });
  return is_modelled || is_halved ? Doubled(std::move(faster)) : std::nullopt;
}

struct Resource {
  std::string_view name;
  Doubled (*doubled)(const Scenario&);
};

constexpr auto resources = std::to_array<Resource>({
    {"compute", double_compute},
    {"memory_bandwidth", double_memory},
    {"host", double_host},
    {"nvlink", double_nvlink},
    {"pcie", double_pcie},
    {"nic", [](const Scenario& scenario) { return with_network(scenario, 2, 1); }},
    {"uplinks", [](const Scenario& scenario) { return with_network(scenario, 1, 2); }},
    // Where each is as tight as the other, neither gains anything alone.
    {"nic_and_uplinks", [](const Scenario& scenario) { return with_network(scenario, 2, 2); }},
});

Time time_of(const Scenario& scenario, const RunOptions& options) {
  if (!scenario.workload.serving)
    return Session(scenario).run(step_of(scenario), options).step_time;
  const workload::ServingJob& job = *scenario.workload.serving;
  return summarise(job, serve(scenario, job, options)).latency.mean;
}

}  // namespace

Value rank_doublings(const Scenario& scenario, Time time, const ProgressListener& on_progress) {
  std::vector<std::pair<std::string_view, Time>> times;
  for (const auto& [name, doubled] : resources) {
    if (const Doubled faster = doubled(scenario))
      times.emplace_back(name, time_of(*faster, RunOptions::plain(on_progress)));
  }
  std::ranges::stable_sort(times, {}, &std::pair<std::string_view, Time>::second);
  Value rows = Value::list();
  for (const auto& [name, then] : times) {
    Value& row = rows.push(Value::map());
    row.set("resource", name);
    row.set("time_s", then.seconds());
    row.set("saves_s", (time - then).seconds());
  }
  return rows;
}

}  // namespace weft::simulation
