#include "simulation/what_if/doublings.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>

#include <fmt/core.h>

#include "core/field.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"
#include "simulation/session.hpp"
#include "topology/fabric.hpp"

namespace weft::simulation {
namespace {

/// Nothing if the scenario has no such resource, or does not say what it contributes.
using Doubled = std::optional<Scenario>;

/// In bytes per second, over a whole healthy cluster.
struct Capacities {
  double nvlink = 0;
  double cables = 0;
  double uplinks = 0;
};

Capacities capacities_of(topology::Cluster cluster) {
  cluster.faults.clear();
  const topology::Fabric fabric(cluster);
  Capacities all;
  for (const topology::Link& link : fabric.graph().links) {
    if (link.kind == topology::LinkKind::pcie) continue;
    double& sum = link.kind == topology::LinkKind::nvlink ? all.nvlink
                  : fabric.graph().joins_switches(link)   ? all.uplinks
                                                          : all.cables;
    sum += link.capacity.bytes_per_second();
  }
  return all;
}

template <class Change>
Scenario with_nodes(Scenario scenario, Change change) {
  change(scenario.cluster);
  for (topology::NodeRun& run : scenario.cluster.node_runs) change(run.spec);
  return scenario;
}

Doubled double_nvlink(const Scenario& scenario) {
  if (capacities_of(scenario.cluster).nvlink == 0) return std::nullopt;
  return with_nodes(scenario, [](topology::NodeSpec& node) {
    node.nvlink_bandwidth = node.nvlink_bandwidth * 2;
    for (topology::NodeLink& link : node.links) {
      if (link.is_nvlink()) link.bandwidth = link.bandwidth * 2;
    }
  });
}

/// The library sees the faster NICs, and may open more channels. PCIe keeps up with them.
Doubled with_faster_nics(const Scenario& scenario, double uplinks) {
  const Capacities before = capacities_of(scenario.cluster);
  if (scenario.cluster.nodes() == 1 || (uplinks > 1 && before.uplinks == 0)) return std::nullopt;
  Scenario faster = with_nodes(scenario, [](topology::NodeSpec& node) {
    node.nic_bandwidth = node.nic_bandwidth * 2;
    node.pcie_bandwidth = node.pcie_bandwidth * 2;
    for (topology::NodeLink& link : node.links) {
      if (!link.is_nvlink()) link.bandwidth = link.bandwidth * 2;
    }
  });
  // Some fabrics take their links' rates from the NICs, and others list them.
  const Capacities after = capacities_of(faster.cluster);
  if (after.cables > 0) faster.cluster.cable_scale = 2 * before.cables / after.cables;
  if (after.uplinks > 0) faster.cluster.uplink_scale = uplinks * before.uplinks / after.uplinks;
  return faster;
}

Doubled double_uplinks(const Scenario& scenario) {
  if (capacities_of(scenario.cluster).uplinks == 0) return std::nullopt;
  Scenario faster = scenario;
  faster.cluster.uplink_scale = 2;
  return faster;
}

/// Whether every kernel's time comes from the GPU's figures.
bool is_modelled(const Scenario& scenario) {
  const auto has_model = [](const workload::Workload& workload) {
    return workload.training || workload.serving;
  };
  return scenario.jobs.empty() ? has_model(scenario.workload)
                               : std::ranges::all_of(scenario.jobs, has_model, &Job::workload);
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

/// For a workload whose times are given. `duration_of` points into the operations to be halved.
template <class DurationOf>
Doubled with_halved(Scenario scenario, DurationOf duration_of) {
  bool any = false;
  for (workload::Program& program : scenario.workload.programs) {
    for (workload::Block& block : program.blocks) {
      for (workload::Op& op : block) {
        Time* duration = duration_of(op.action);
        if (duration == nullptr || *duration == Time()) continue;
        *duration = duration->scaled(0.5);
        any = true;
      }
    }
  }
  return any ? Doubled(std::move(scenario)) : std::nullopt;
}

Doubled double_compute(const Scenario& scenario) {
  // With twice the power, its clocks stay as they were.
  if (is_modelled(scenario) && !has_kernel_tables(scenario))
    return with_gpu(scenario, {"bf16_tflops", "fp8_tflops", "fp4_tflops", "power", "power_limit"},
                    2);
  return with_halved(scenario, [](workload::Op::Action& action) {
    auto* kernel = std::get_if<workload::op::Compute>(&action);
    return kernel != nullptr ? &kernel->duration : nullptr;
  });
}

Doubled double_memory(const Scenario& scenario) {
  if (!is_modelled(scenario) || has_kernel_tables(scenario)) return std::nullopt;
  return with_gpu(scenario, {"memory_bandwidth", "multiprocessor_bandwidth"}, 2);
}

Doubled double_host(const Scenario& scenario) {
  if (is_modelled(scenario)) return with_gpu(scenario, {"host_slowness"}, 0.5);
  return with_halved(scenario, [](workload::Op::Action& action) {
    auto* delay = std::get_if<workload::op::Delay>(&action);
    return delay != nullptr && delay->part == workload::Part::host ? &delay->duration : nullptr;
  });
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
    {"nic", [](const Scenario& scenario) { return with_faster_nics(scenario, 1); }},
    {"uplinks", double_uplinks},
    // Where each is as tight as the other, neither gains anything alone.
    {"nic_and_uplinks", [](const Scenario& scenario) { return with_faster_nics(scenario, 2); }},
});

Time time_of(const Scenario& scenario, const RunOptions& options) {
  if (!scenario.workload.serving)
    return Session(scenario).run(step_of(scenario), options).step_time;
  return summarise(*scenario.workload.serving, serve(scenario, options)).latency.mean;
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
