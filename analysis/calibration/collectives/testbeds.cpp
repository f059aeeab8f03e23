#include "analysis/calibration/collectives/testbeds.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/collectives/limited_plan.hpp"
#include "collectives/bounds/ports.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// Timers and rounding can make a row look a little faster than it was.
constexpr double timing_slack = 0.95;

/// Whether the row names a release with the older of the two sets of constants that Weft has.
bool ran_older_nccl(const Measurement& row) {
  const std::string_view release = std::string_view(row.software).substr(0, row.software.find('+'));
  return release == "NCCL 2.29.2" || release == "NCCL 2.29.3";
}

std::string conditions_key(const Measurement& row) {
  std::string key = fmt::format("{} {} {} {} {}", row.ranks, row.gpus_per_node.value_or(0),
                                row.library, row.algorithm, row.protocol);
  if (!row.algorithm.empty() || !row.protocol.empty()) key += to_string(row.operation);
  if (ran_older_nccl(row)) key += " older";
  const Value hardware = stated_hardware(row);
  for (const Value& entry : hardware.children()) key += " " + entry.key() + entry.text();
  for (const auto& [name, value] : row.settings) key += fmt::format(" {}={}", name, value);
  return key;
}

/// Puts what the row forces ahead of the document's own rules.
void force_choice(const Measurement& row, Value& collectives) {
  const auto located = [&row](const std::string& text) {
    return std::move(Value(text.empty() ? "auto" : text).locate(Location::named(row.where())));
  };
  Value rule = Value::map();
  rule.locate(Location::named(row.where()));
  rule.set("op", to_string(row.operation));
  rule.set("algorithm", located(row.algorithm));
  rule.set("protocol", located(row.protocol));
  Field(collectives)["rules"].or_else(Value::list()).value().children().push_front(rule);
}

std::string ask_for_cluster(const Measurement& row) {
  return (row.device.empty() ? "the GPU is not stated"
                             : "no preset describes '" + row.device + "'") +
         "; give --cluster";
}

/// A row of NCCL's that is predicted on AMD's GPUs is RCCL's, and the other way round.
std::string_view library_on(const Measurement& row, const Value& document) {
  const Value* preset = document.find("cluster")->find("preset");
  if (preset == nullptr || (row.library != "nccl" && row.library != "rccl")) return row.library;
  return name_in(collectives::library_names, collectives::vendors_library(preset->text()));
}

Value document_for(const Measurement& row, Value document) {
  Value stated = Value::map();
  stated.set("cluster", stated_hardware(row));
  stated.set_path("collectives.library", library_on(row, document));
  if (ran_older_nccl(row)) stated.set_path("collectives.profile.nccl_release", "2.29.2");
  // CollNet cannot have run without switches that reduce.
  if (row.algorithm == "collnet") stated.set_path("cluster.fabric.sharp", true);
  document.fill_from(stated);
  if (document.find("cluster")->find("preset") == nullptr) throw InputError(ask_for_cluster(row));
  for (const auto& [key, value] : row.settings)
    document.set_path(key, Value(value).locate(Location::named(row.where())));
  if (row.settings.contains("cluster.nvlink") && row.settings.at("cluster.nvlink") != "switch") {
    document.set_path("cluster.nodes_per_domain", 1);
  }
  if (!row.algorithm.empty() || !row.protocol.empty()) {
    force_choice(row, *document.find("collectives"));
  }
  return document;
}

/// A run may use only the first few GPUs of each node.
std::vector<topology::GpuId> place_ranks(const Measurement& row, Value& document) {
  Value probe = *document.find("cluster");
  probe.erase("faults");
  probe.erase("packets");
  probe.set("gpus", 1);
  const int installed = topology::read_cluster(Field(probe)).gpus_per_node;
  const int used = row.gpus_per_node.value_or(installed);
  if (used > installed) document.set_path("cluster.gpus_per_node", used);
  const int stride = std::max(used, installed);
  std::vector<topology::GpuId> gpus(row.ranks);
  for (int rank = 0; rank < row.ranks; ++rank) gpus[rank] = rank / used * stride + rank % used;
  document.set_path("cluster.gpus", (gpus.back() / stride + 1) * stride);
  return gpus;
}

[[noreturn]] void blame(const Measurement& row, const InputError& error) {
  const std::string_view why = error.what();
  if (why.starts_with(row.where() + ":")) throw error;
  throw InputError(fmt::format("{}: {}", row.where(), why));
}

std::string_view likely_cause(double too_fast) {
  if (too_fast > 10) return "Is the time in a larger unit than its column's, such as ms for us?";
  return "Is the size in bytes where elements are expected (message_size counts elements), or "
         "the hardware not the one simulated (--cluster, --set cluster.nic_bandwidth)?";
}

}  // namespace

Value stated_hardware(const Conditions& row) {
  Value cluster = Value::map();
  if (!row.preset.empty()) cluster.set("preset", row.preset);
  if (row.nodes_per_domain) cluster.set("nodes_per_domain", *row.nodes_per_domain);
  if (row.nics_per_node) cluster.set("nics_per_node", *row.nics_per_node);
  if (row.nic_bandwidth) cluster.set("nic_bandwidth", to_exact_string(*row.nic_bandwidth));
  if (row.transport) cluster.set("transport", name_in(topology::transport_names, *row.transport));
  return cluster;
}

Testbeds::Testbeds(Value document, const std::vector<Measurement>& rows,
                   collectives::AddedAlgorithms added)
    : document_(std::move(document)), added_(added) {
  const auto library = [this] {
    return Field(document_)["collectives"].or_else(Value::map())["library"];
  };
  const bool library_is_set = library().present();
  if (document_.find("cluster") == nullptr) document_.set("cluster", Value::map());
  file_warnings_ = simulation::include_cluster_files(document_);

  Value probe = document_;
  Value any = Value::map();
  any.set_path("cluster.preset", "h100");
  probe.fill_from(any);
  int ranks = 1;
  for (const Measurement& row : rows) ranks = std::max(ranks, row.ranks);
  probe.set_path("cluster.gpus", ranks);
  simulation::read_setting(std::move(probe), added_);

  if (!library_is_set) document_.find("collectives")->erase("library");
}

void Testbeds::require_a_preset(std::span<const Measurement> rows) const {
  if (!preset().empty() || !std::ranges::all_of(rows, &std::string::empty, &Measurement::preset))
    return;
  throw InputError(fmt::format("{}: {}", rows.front().file, ask_for_cluster(rows.front())));
}

std::string Testbeds::preset() const {
  const Value* name = document_.find("cluster")->find("preset");
  return name != nullptr ? name->text() : "";
}

Testbed& Testbeds::of(const Measurement& row) {
  const std::string key = conditions_key(row);
  if (const auto known = testbeds_.find(key); known != testbeds_.end()) return known->second;
  try {
    Value document = document_for(row, document_);
    std::vector<topology::GpuId> gpus = place_ranks(row, document);
    return testbeds_
        .try_emplace(key, simulation::read_setting(std::move(document), added_), std::move(gpus))
        .first->second;
  } catch (const InputError& error) {
    blame(row, error);
  }
}

collectives::Load Testbeds::plan(const Measurement& row) {
  Testbed& testbed = of(row);
  try {
    return plan_as_measured(testbed, row);
  } catch (const InputError& error) {
    blame(row, error);
  }
}

void Testbeds::check_units(const Measurement& row) {
  if (!row.time || !row.excluded.empty()) return;
  const Testbed& testbed = of(row);
  const Time bound = collectives::port_bound(testbed.group.team, {row.operation, row.size});
  if (*row.time >= bound.scaled(timing_slack)) return;
  throw InputError(fmt::format(
      "{}: {} of {} on {} in {} is more than the links of {} can carry: they need at least {}. {}",
      row.where(), to_string(row.operation), to_string(row.size), counted(row.ranks, "rank"),
      to_string(*row.time), testbed.scenario.cluster.preset, to_string(bound),
      likely_cause(bound / *row.time)));
}

std::vector<std::string> Testbeds::warnings() const {
  std::vector<std::string> all = file_warnings_;
  for (const auto& [key, testbed] : testbeds_) {
    for (std::string& warning : testbed.warnings()) {
      if (std::ranges::count(all, warning) == 0) all.push_back(std::move(warning));
    }
  }
  return all;
}

}  // namespace weft::analysis
