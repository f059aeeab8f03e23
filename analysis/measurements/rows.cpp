#include "analysis/measurements/rows.hpp"

#include <fmt/core.h>

#include "analysis/measurements/vocabulary.hpp"
#include "collectives/settings.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis::measurements {
namespace {

std::string_view file_name(std::string_view path) {
  return split(path, '/').back();
}

void override_conditions(Conditions& own, const Conditions& given) {
  if (given.nodes_per_domain) own.nodes_per_domain = given.nodes_per_domain;
  if (given.nics_per_node) own.nics_per_node = given.nics_per_node;
  if (given.nic_bandwidth) own.nic_bandwidth = given.nic_bandwidth;
  if (given.transport) own.transport = given.transport;
  for (const auto name :
       {&Conditions::algorithm, &Conditions::protocol, &Conditions::preset, &Conditions::library}) {
    if (!(given.*name).empty()) own.*name = given.*name;
  }
}

/// Given two of the three counts, checks or finds the third.
void relate_counts(Stated& stated, const Input& input) {
  auto& ranks = stated.ranks;
  auto& nodes = stated.nodes;
  auto& each = stated.gpus_per_node;
  const auto refuse = [&](const std::string& why) {
    return InputError(located(input, stated.line, why));
  };
  if (nodes && each) {
    const std::int64_t product = std::int64_t{*nodes} * *each;
    if (product > topology::Cluster::max_gpus) {
      throw refuse(fmt::format("{} are too many; the most is {}", counted(product, "rank"),
                               with_commas(topology::Cluster::max_gpus)));
    }
    if (ranks && ranks != product) {
      throw refuse(fmt::format("{} of {} do not make {}", counted(*nodes, "node"),
                               counted(*each, "GPU"), counted(*ranks, "rank")));
    }
    ranks = static_cast<int>(product);
  }
  if (!ranks) {
    throw refuse("the number of ranks is not stated; " + manifest_hint(input, "ranks: 16"));
  }
  if (const auto known = nodes ? nodes : each) {
    if (*ranks % *known != 0) {
      throw refuse(fmt::format("{} do not divide evenly {} {}", counted(*ranks, "rank"),
                               nodes ? "over" : "into nodes of",
                               counted(*known, nodes ? "node" : "GPU")));
    }
    (nodes ? each : nodes) = *ranks / *known;
  }
}

}  // namespace

std::string located(const Input& input, int line, std::string_view why) {
  return fmt::format("{}:{}: {}", input.path, line, why);
}

std::string manifest_hint(const Input& input, std::string_view entry) {
  return fmt::format("give it in a manifest, a YAML file such as: files: [{{file: {}, {}}}]",
                     file_name(input.path), entry);
}

Time logged_time(double microseconds, const Input& input, int line) {
  try {
    return parse_measured_time(microseconds, 1_us);
  } catch (const InputError& error) {
    throw InputError(located(input, line, error.what()));
  }
}

void reconcile(Stated& stated, const Input& input) {
  const auto agree = [&](std::string_view key, auto& own, const auto& given) {
    using std::to_string;
    if (own && given && own != given) {
      throw InputError(located(input, stated.line,
                               fmt::format("{} is {} here, but the manifest says {}", key,
                                           to_string(*own), to_string(*given))));
    }
    if (given) own = given;
  };
  agree("op", stated.operation, input.operation);
  agree("ranks", stated.ranks, input.ranks);
  agree("nodes", stated.nodes, input.conditions.nodes);
  agree("gpus_per_node", stated.gpus_per_node, input.conditions.gpus_per_node);
  relate_counts(stated, input);

  stated.preset = preset_for_device(stated.device);
  if (stated.library.empty()) stated.library = "nccl";
  override_conditions(stated, input.conditions);
  if (stated.library == "nccl")
    stated.library =
        name_in(collectives::library_names, collectives::vendors_library(stated.preset));
  if (stated.algorithm == "auto") stated.algorithm.clear();
  if (stated.protocol == "auto") stated.protocol.clear();
}

Measurement begin_row(const Stated& stated, const Input& input, std::string_view detail) {
  if (!stated.operation) {
    throw InputError(
        located(input, stated.line,
                "the operation is not stated; " + manifest_hint(input, "op: all_reduce")));
  }
  Measurement row{static_cast<const Conditions&>(stated)};
  row.file = input.path;
  row.line = stated.line;
  row.operation = *stated.operation;
  row.ranks = stated.ranks.value_or(0);
  row.series =
      trim(fmt::format("{} {} x{} {}", input.path, to_string(row.operation), row.ranks, detail));
  return row;
}

}  // namespace weft::analysis::measurements
