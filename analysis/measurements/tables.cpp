#include <algorithm>

#include <fmt/core.h>

#include "analysis/measurements/rows.hpp"
#include "analysis/measurements/vocabulary.hpp"
#include "collectives/settings.hpp"
#include "core/columns.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace weft::analysis::measurements {
namespace {

const Table::Names telling_columns{"collective", "bytes",        "time_us", "op_name",
                                   "num_gpus",   "message_size", "latency"};

constexpr std::string_view setting_words =
    "nic nics bandwidth gbps nvlink nvls sharp pcie fabric cluster collectives topology "
    "oversubscription "
    "node nodes rank ranks gpus domain algo algorithm proto protocol channels nchannels transport "
    "library";

constexpr ColumnUses sweep_columns{
    .used =
        "collective bytes ranks nodes gpus_per_node time_us in_place_us repeat_us gpu "
        "nodes_per_domain nics_per_node nic_gbps "
        "nic_bandwidth nvlink nvlink_bandwidth nvls channels "
        "transport algorithm protocol library source_id grade",
    .remarks =
        "algbw busbw alg_bandwidth "
        "bus_bandwidth algbw_gbps busbw_gbps source url date",
    .synonyms =
        "op=collective operation=collective size=bytes "
        "size_bytes=bytes gpus=ranks num_gpus=ranks nranks=ranks world_size=ranks "
        "num_nodes=nodes nnodes=nodes nics=nics_per_node "
        "algo=algorithm proto=protocol nchannels=channels "
        "device=gpu preset=gpu",
    .setting_words = setting_words};

constexpr ColumnUses aiconfigurator_columns{
    .used =
        "framework version device op_name kernel_source allreduce_dtype nccl_dtype num_gpus "
        "message_size latency backend",
    .remarks = "implementation power power_limit",
    .setting_words = setting_words};

std::optional<int> read_count(const Cell& cell) {
  return cell.optional_integer(1, topology::Cluster::max_gpus);
}

std::optional<Time> read_time(const Cell& cell, Time unit) {
  if (cell.empty()) return std::nullopt;
  const double count = cell.number(-Cell::largest_number);
  return cell.parsed([&](auto /*text*/) { return parse_measured_time(count, unit); });
}

/// A table may lack times, but one that has them under another name must not pass for that.
void check_time_column(const Table& table, std::string_view expected, std::string_view unit) {
  if (table.optional_column(expected).present()) return;
  for (const std::string& name : table.header()) {
    if (lowercase(name).starts_with("time") || lowercase(name).starts_with("latency")) {
      throw InputError(fmt::format("{}: has a column '{}'; times are read from '{}', in {}",
                                   table.name(), name, expected, unit));
    }
  }
}

std::string aiconfigurator_library(const Table& table, std::size_t index) {
  if (table.optional_column("nccl_dtype").present() ||
      lowercase(table.cell(index, "kernel_source").text()) == "nccl") {
    return "nccl";
  }
  // SGLang took its all-reduce kernels from vLLM.
  constexpr std::array<std::string_view, 3> frameworks{"trtllm", "vllm", "sglang"};
  if (table.cell(index, table.column("framework")).one_of(frameworks) > 0) return "vllm";
  const std::string_view version = table.cell(index, "version").text();
  const bool first = version.starts_with("0.") || version.starts_with("1.0") || version == "1";
  return first ? "trtllm-1.0" : "trtllm";
}

Measurement read_aiconfigurator_row(const Table& table, std::size_t index, const Input& input) {
  const auto required = [&](std::string_view name) {
    return table.cell(index, table.column(name));
  };
  const Cell type = required(table.optional_column("allreduce_dtype").present() ? "allreduce_dtype"
                                                                                : "nccl_dtype");
  const auto width = element_bytes(type.text());
  if (!width) {
    type.fail(fmt::format("unknown type '{}'; expected one such as half, bfloat16, int8 or float",
                          type.text()));
  }
  const bool eager = lowercase(table.cell(index, "kernel_source").text()).ends_with("_eager") ||
                     lowercase(table.cell(index, "backend").text()).ends_with("_eager");

  Stated stated;
  stated.line = table.line(index);
  stated.operation = required("op_name").parsed(parse_operation);
  stated.ranks = required("num_gpus").integer(1, topology::Cluster::max_gpus);
  stated.device = table.cell(index, "device").text();
  if (input.conditions.library.empty()) stated.library = aiconfigurator_library(table, index);
  // A table of NCCL's times names the framework that ran it, but gives NCCL's version.
  const bool of_nccl = lowercase(table.cell(index, "kernel_source").text()) == "nccl";
  stated.software =
      trim(fmt::format("{} {}", of_nccl ? "NCCL" : table.cell(index, "framework").text(),
                       table.cell(index, "version").text()));
  reconcile(stated, input);

  Measurement row =
      begin_row(stated, input, fmt::format("{} {}", type.text(), eager ? "eager" : ""));
  row.element_bytes = width;
  row.size =
      Bytes(required("message_size").long_integer(0, Cell::largest_integer / *width)) * *width;
  row.time = read_time(table.cell(index, "latency"), 1_ms);
  if (eager) row.excluded = "timed eagerly, which includes Python";
  return row;
}

Rate read_rate_cell(const Cell& cell, std::string_view advice) {
  if (to_number(cell.text()))
    cell.fail(fmt::format("'{0}' needs a unit, as in {0}Gb/s or {0}GB/s{1}", cell.text(), advice));
  return cell.parsed(parse_rate);
}

Stated read_sweep_conditions(const Table& table, std::size_t index) {
  const auto cell = [&](std::string_view name) { return table.cell(index, name); };
  Stated stated;
  stated.line = table.line(index);
  stated.ranks = read_count(cell("ranks"));
  stated.nodes = read_count(cell("nodes"));
  stated.gpus_per_node = read_count(cell("gpus_per_node"));
  stated.nodes_per_domain = read_count(cell("nodes_per_domain"));
  stated.nics_per_node = read_count(cell("nics_per_node"));
  stated.device = cell("gpu").text();
  if (const auto gbps = cell("nic_gbps").optional_number(0.001, 1e6)) {
    stated.nic_bandwidth = 1_Gbps * *gbps;
  }
  if (const Cell c = cell("nic_bandwidth"); !c.empty()) {
    if (stated.nic_bandwidth) c.fail("nic_gbps gives this too");
    stated.nic_bandwidth = read_rate_cell(c, "; or name the column nic_gbps");
  }
  if (const Cell c = cell("nvlink_bandwidth"); !c.empty()) {
    stated.settings["cluster.nvlink_bandwidth"] = to_exact_string(read_rate_cell(c, ""));
  }
  if (const Cell c = cell("nvlink"); !c.empty()) {
    stated.settings["cluster.nvlink"] =
        topology::nvlink_wiring_names.at(c.one_of(topology::nvlink_wiring_names));
  }
  if (const Cell c = cell("nvls"); !c.empty())
    stated.settings["cluster.nvls"] = c.boolean() ? "true" : "false";
  if (const Cell c = cell("channels"); lowercase(c.text()) != "auto")
    stated.limits.fewest_channels = stated.limits.most_channels = c.optional_integer(1, 64);
  if (const Cell c = cell("collective"); !c.empty()) stated.operation = c.parsed(parse_operation);
  if (const Cell c = cell("algorithm"); !c.empty()) stated.algorithm = c.parsed(parse_algorithm);
  if (const Cell c = cell("protocol"); !c.empty()) stated.protocol = c.parsed(parse_protocol);
  if (const Cell c = cell("library"); !c.empty())
    stated.library = collectives::library_names.at(c.one_of(collectives::library_names));
  if (const Cell c = cell("transport"); !c.empty()) {
    stated.transport = c.choice<topology::Transport>(topology::transport_names);
  }
  return stated;
}

/// A row that has a mesh where its preset has none describes another node, whose links are divided
/// among the row's own GPUs.
void size_mesh(Stated& stated) {
  const auto wiring = stated.settings.find("cluster.nvlink");
  const Preset* preset = topology::cluster_presets().find(stated.preset);
  if (wiring == stated.settings.end() || wiring->second != "mesh") return;
  if (preset == nullptr || !stated.gpus_per_node) return;
  const Value file = preset->parse();
  if (const Value* own = file.find("cluster")->find("nvlink"); own && own->text() == "mesh") return;
  stated.settings["cluster.gpus_per_node"] = std::to_string(*stated.gpus_per_node);
}

/// Nothing depends on it, so a run that failed, or printed no number, is only left out.
std::optional<Time> read_second_time(const Cell& cell) {
  const double microseconds = to_number(cell.text()).value_or(0);
  if (!(microseconds > 0 && microseconds < 1e12)) return std::nullopt;
  return (1_us).scaled(microseconds);
}

Measurement read_sweep_row(const Table& table, std::size_t index, const Input& input) {
  const Cell bytes = table.cell(index, table.column("bytes"));
  Stated stated = read_sweep_conditions(table, index);
  reconcile(stated, input);

  size_mesh(stated);
  Measurement row = begin_row(stated, input, fmt::format("{} {}", stated.device, stated.algorithm));
  row.size = Bytes(bytes.long_integer(0));
  row.time = read_time(table.cell(index, "time_us"), 1_us);
  row.in_place_time = read_second_time(table.cell(index, "in_place_us"));
  row.repeat_time = read_second_time(table.cell(index, "repeat_us"));
  if (const Cell id = table.cell(index, "source_id"); !id.empty()) row.series = id.text();
  if (const Cell grade = table.cell(index, "grade"); !grade.empty()) {
    constexpr std::array<std::string_view, 3> grades{"a", "b", "c"};
    row.grade = static_cast<char>('A' + grade.one_of(grades));
    if (row.grade == 'C') row.excluded = "of grade C";
  }
  return row;
}

}  // namespace

bool is_table(std::string_view text) {
  return Table::has_header(text, telling_columns);
}

void read_table(std::string text, const Input& input, Measurements& out) {
  Table table(std::move(text), input.path, telling_columns);
  if (table.optional_column("num_experts").present()) {
    throw InputError(input.path +
                     ": times the dispatch of tokens to experts, not a collective of a given size");
  }
  const bool aiconfigurator =
      table.optional_column("op_name").present() || table.optional_column("message_size").present();
  if (aiconfigurator) {
    if (!table.optional_column("message_size").present() && table.rows() > 0) {
      throw InputError(fmt::format(
          "{}: times '{}', which is no collective; of aiconfigurator's tables, Weft reads "
          "nccl_perf, custom_allreduce_perf, gemm_perf and context_attention_perf",
          input.path, table.cell(0, "op_name").text()));
    }
    check_time_column(table, "latency", "milliseconds");
  } else {
    check_time_column(table, "time_us", "microseconds");
  }
  std::ranges::copy(
      account_for_columns(table, aiconfigurator ? aiconfigurator_columns : sweep_columns),
      std::back_inserter(out.warnings));
  if (aiconfigurator && table.rows() > 0 && input.conditions.library.empty() &&
      lowercase(table.cell(0, "framework").text()) == "sglang") {
    out.warnings.push_back(
        input.path + ": SGLang's all-reduce is timed as library vllm, whose kernels it began with");
  }
  const auto read_row = aiconfigurator ? read_aiconfigurator_row : read_sweep_row;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    try {
      out.rows.push_back(read_row(table, row, input));
    } catch (const InputError& error) {
      Measurement& refused = out.rows.emplace_back();
      refused.file = input.path;
      refused.line = table.line(row);
      refused.ranks = 1;
      refused.refusal = error.what();
    }
  }
}

}  // namespace weft::analysis::measurements
