#include "analysis/measurements/nccl_environment.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/measurements/vocabulary.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/errors.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"

namespace weft::analysis::measurements {
namespace {

/// Beginnings of the names that are applied below, and of those that only help NCCL to start.
constexpr std::string_view accounted_for =
    "ALGO PROTO NVLS_ENABLE COLLNET_ENABLE MNNVL_ENABLE PXN_DISABLE BUFFSIZE P2P_DISABLE P2P_LEVEL "
    "MIN_NCHANNELS MAX_NCHANNELS MIN_NRINGS MAX_NRINGS MIN_CTAS MAX_CTAS IB_QPS_PER_CONNECTION "
    "IB_HCA IB_DISABLE TESTS_ DEBUG SOCKET_IFNAME SOCKET_FAMILY COMM_ID HOSTID VERSION HOME TOPO_ "
    "GRAPH_DUMP IB_GID_INDEX IB_TIMEOUT IB_RETRY_CNT IB_TC IB_SL IB_ADDR_ IB_PKEY NET_PLUGIN "
    "IB_PCI_RELAXED_ORDERING CUMEM_ IGNORE_CPU_AFFINITY LAUNCH_MODE ASYNC_ERROR RAS_";

/// How many ports a list such as "=mlx5_0:1,mlx5_1:1" names; zero for a prefix or an exclusion.
int ports_named(std::string_view list) {
  const std::vector<std::string_view> names = split(list, ',');
  const auto is_whole = [](std::string_view name) {
    const std::size_t last = name.rfind('_');
    return last != std::string_view::npos && to_integer(split(name.substr(last + 1), ':').front());
  };
  return !list.starts_with('^') && std::ranges::all_of(names, is_whole)
             ? static_cast<int>(names.size())
             : 0;
}

/// The names that a list such as "^Tree" or "ring,tree;allreduce:^ring" leaves for an operation.
std::vector<std::string> allowed_by(std::string_view lists, collectives::Operation operation,
                                    const std::vector<std::string>& all,
                                    std::string (*parse)(std::string_view)) {
  std::vector<std::string> allowed = all;
  for (std::string_view list : split(lists, ';')) {
    if (const std::size_t colon = list.find(':'); colon != std::string_view::npos) {
      if (operation_named(list.substr(0, colon)) != operation) continue;
      list.remove_prefix(colon + 1);
    }
    const bool excludes = list.starts_with('^');
    std::vector<std::string> named;
    for (const std::string_view name : split(list.substr(excludes ? 1 : 0), ','))
      named.push_back(parse(trim(name)));
    allowed = all;
    std::erase_if(allowed, [&](const std::string& name) {
      return (std::ranges::count(named, name) > 0) == excludes;
    });
  }
  return allowed;
}

int number_after(const LogLine& line, std::string_view key) {
  const auto found = std::ranges::find(line.words, key, lowercase);
  if (line.words.end() - found < 2) return 0;
  return static_cast<int>(
      std::clamp<std::int64_t>(to_integer(found[1]).value_or(0), 0, topology::Cluster::max_gpus));
}

}  // namespace

void NcclEnvironment::read(const LogLine& line) {
  shell_.read(line);
  if (line.contains("NCCL INFO")) read_findings(line);
  for (const char* flag : {"-D", "--device_implementation"})
    has_own_kernel_ = has_own_kernel_ ||
                      (line.contains("_perf ") &&
                       to_integer(split(line.after(fmt::format(" {} ", flag)), ' ').front()) > 0);
}

void NcclEnvironment::read_findings(const LogLine& line) {
  ranks_ = std::max(ranks_, number_after(line, "nranks"));
  ranks_on_node_ = std::max(ranks_on_node_, number_after(line, "localranks"));
  lacks_nvls_ = lacks_nvls_ || line.contains(" 0 nvls channels") ||
                line.contains("NVLS multicast support is not available");
  lacks_collnet_ = lacks_collnet_ || line.contains(" 0 collnet channels");
  uses_sockets_ = uses_sockets_ || line.contains("Using network Socket");
  if (lowercase(line.text).find("selected provider is efa") != std::string::npos)
    transport_ = topology::Transport::efa;
  if (lowercase(line.text).find("selected provider is cxi") != std::string::npos)
    transport_ = topology::Transport::slingshot;
  // "NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:10.0.0.1<0>"
  if (const std::string_view ports = line.after("NET/IB : Using"); !ports.empty()) {
    nics_ = static_cast<int>(std::ranges::count(ports.substr(0, ports.find(';')), '/'));
    if (ports.find("/IB") == std::string_view::npos && !transport_ && line.contains("/RoCE"))
      transport_ = topology::Transport::roce;
  }
}

NcclEnvironment NcclEnvironment::exported() const {
  NcclEnvironment next;
  next.shell_ = shell_.exported();
  return next;
}

std::string NcclEnvironment::value_of(const std::string& name) const {
  const auto found = shell_.variables().find(name);
  return found == shell_.variables().end() ? "" : found->second.value;
}

std::optional<int> NcclEnvironment::count_of(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    const auto count = to_integer(value_of(name));
    if (count > 0) return static_cast<int>(std::min<std::int64_t>(*count, 1 << 30));
  }
  return std::nullopt;
}

void NcclEnvironment::apply_lists(Stated& run, const Input& input) const {
  const auto restrict = [&](const char* name, const std::vector<std::string>& all, auto parse,
                            std::string& forced, std::vector<std::string>& allowed) {
    const auto variable = shell_.variables().find(name);
    if (variable == shell_.variables().end()) return;
    try {
      allowed = allowed_by(variable->second.value, run.operation.value(), all, parse);
      if (allowed.empty())
        throw InputError(fmt::format("NCCL_{} leaves NCCL nothing to choose", name));
    } catch (const InputError& error) {
      throw InputError(located(input, variable->second.line, error.what()));
    }
    if (allowed.size() == 1) forced = std::exchange(allowed, {}).front();
  };
  if (input.conditions.algorithm.empty()) {
    restrict("ALGO", {"tree", "ring", "collnet", "nvls", "nvls_tree", "pat"}, parse_algorithm,
             run.algorithm, run.limits.algorithms);
    // NCCL runs a ring where the algorithm that it is told to use has no such operation.
    if (!run.algorithm.empty() &&
        !collectives::find_algorithm(run.algorithm)->implements(run.operation.value())) {
      run.algorithm = "ring";
    }
  }
  if (input.conditions.protocol.empty()) {
    restrict("PROTO", {"ll", "ll128", "simple"}, parse_protocol, run.protocol,
             run.limits.protocols);
  }
  run.limits.fewest_channels =
      std::max(count_of({"MIN_NCHANNELS", "MIN_NRINGS"}), count_of({"MIN_CTAS"}));
  run.limits.most_channels = count_of({"MAX_NCHANNELS", "MAX_NRINGS"});
  if (const auto ctas = count_of({"MAX_CTAS"}))
    run.limits.most_channels = std::min(*ctas, run.limits.most_channels.value_or(*ctas));
}

void NcclEnvironment::apply_switches(Stated& run) const {
  std::map<std::string, std::string>& settings = run.settings;
  const bool no_peers = value_of("P2P_DISABLE") == "1" || value_of("P2P_LEVEL") == "LOC" ||
                        value_of("P2P_LEVEL") == "0";
  if (no_peers) settings["cluster.nvlink"] = "none";
  if (no_peers || value_of("MNNVL_ENABLE") == "0") settings["cluster.nodes_per_domain"] = "1";
  if (lacks_nvls_ || value_of("NVLS_ENABLE") == "0") settings["cluster.nvls"] = "false";
  if (value_of("PXN_DISABLE") == "1") settings["collectives.pxn"] = "false";
  if (const auto bytes = count_of({"BUFFSIZE"}))
    settings["collectives.buffer_size"] = std::to_string(*bytes);
  if (run.nodes == 1) return;
  if (value_of("COLLNET_ENABLE") == "1" && !lacks_collnet_)
    settings["cluster.fabric.sharp"] = "true";
  if (!run.transport) run.transport = transport_;
  const int nics = nics_ > 0 ? nics_ : ports_named(value_of("IB_HCA"));
  if (!run.nics_per_node && nics > 0 && nics < run.gpus_per_node) run.nics_per_node = nics;
  if (const auto pairs = count_of({"IB_QPS_PER_CONNECTION"});
      pairs && run.transport == topology::Transport::roce) {
    settings["cluster.fabric.queue_pairs"] = std::to_string(*pairs);
  }
}

std::string NcclEnvironment::apply(Stated& run, const Input& input,
                                   std::vector<std::string>& warnings) const {
  // Sends and receives have no algorithm, and choose their own protocol and channels.
  if (!collectives::is_point_to_point(run.operation.value())) apply_lists(run, input);
  apply_switches(run);
  std::vector<std::string> unused;
  for (const auto& [name, variable] : shell_.variables()) {
    const auto begins_it = [&own = name](std::string_view known) { return own.starts_with(known); };
    if (name != "NET" && std::ranges::none_of(words_of(accounted_for), begins_it)) {
      unused.push_back(fmt::format("NCCL_{}={}", name, variable.value));
    }
  }
  if (!unused.empty())
    warnings.push_back(located(input, run.line, "Weft has no model of this run's " + join(unused)));
  if (has_own_kernel_) return "of the benchmark's own kernel (-D), not NCCL's";
  if (!value_of("TESTS_SPLIT").empty() ||
      value_of("TESTS_SPLIT_MASK").find_first_not_of("0x") != std::string::npos)
    throw InputError(located(input, run.line, split_into_groups));
  // The plugin for EFA and Slingshot does not go through NCCL's InfiniBand transport.
  const bool by_plugin =
      run.transport == topology::Transport::efa || run.transport == topology::Transport::slingshot;
  const bool sockets = uses_sockets_ || lowercase(value_of("NET")) == "socket" ||
                       (value_of("IB_DISABLE") == "1" && !by_plugin);
  return sockets && run.nodes != 1 ? "carried by TCP sockets, of which Weft has no model" : "";
}

}  // namespace weft::analysis::measurements
