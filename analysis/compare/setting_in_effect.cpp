#include "analysis/compare/setting_in_effect.hpp"

#include <algorithm>
#include <cstdint>

#include "analysis/compare/settings.hpp"
#include "core/dotted.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// For a default that is chosen while the cluster or the layout is built, and is not recorded.
constexpr const char* chosen_for_it = "auto";

/// A stored result may hold anything there.
std::int64_t count_at(const Value& owner, std::string_view key) {
  return std::max<std::int64_t>(1,
                                to_integer(setting_of(owner, std::string(key)).text()).value_or(1));
}

Value default_of_cluster(const Value& cluster, std::string_view key) {
  if (key == "socket_bandwidth") return setting_of(cluster, "host_bandwidth");
  if (key == "sockets") return 1;
  if (key == "pcie_p2p") return true;
  const bool is_clos = find_dotted(cluster, "fabric.leaves_per_pod") != nullptr;
  if (key == "gpus_per_pcie_switch" || (key == "fabric.tiers" && is_clos)) return chosen_for_it;
  return {};
}

Value default_of_training(const Value& workload, std::int64_t gpus, std::string_view key) {
  const std::int64_t in_a_stage =
      gpus / count_at(workload, "parallel.tp") / count_at(workload, "parallel.pp");
  if (key == "parallel.dp") return in_a_stage / count_at(workload, "parallel.cp");
  if (key == "shard_size" && setting_of(workload, "data_parallel").text() != "ddp")
    return in_a_stage;
  if (key == "attention_kernel") return setting_of(workload, "stack.attention");
  if (key == "fused_norm") {
    const Value compiled = setting_of(workload, "compiled");
    return compiled.text() == "true" ? compiled : setting_of(workload, "stack.fused_norm");
  }
  return key == "recompute_layers" ? Value("all") : Value();
}

Value default_of_workload(const Value& result, const Value& workload, std::int64_t all_gpus,
                          std::string_view key) {
  if (key == "gpus") return all_gpus;
  const Value pools = setting_of(result, "pools");
  if (key == "replicas" && !pools.children().empty())
    return setting_of(pools.children().back(), "replicas");
  if (setting_of(workload, "kind").text() != "training") return {};
  if (key == "parallel.across_sites" && find_dotted(result, "scenario.cluster.sites") != nullptr)
    return chosen_for_it;
  const bool uses_some = workload.find("gpus") != nullptr;
  return default_of_training(workload, uses_some ? count_at(workload, "gpus") : all_gpus, key);
}

}  // namespace

Value setting_in_effect(const Value& result, const std::string& key) {
  const Value* scenario = result.find("scenario");
  if (scenario == nullptr) return {};
  if (const Value* written = find_dotted(*scenario, key)) return *written;
  constexpr std::string_view cluster = "cluster.";
  if (key.starts_with(cluster))
    return default_of_cluster(setting_of(*scenario, "cluster"), key.substr(cluster.size()));
  // The scenario's own, or after "jobs.N." a job's.
  constexpr std::string_view workload = "workload.";
  const std::size_t at = key.find(workload);
  if (at == std::string::npos) return {};
  const std::string job = key.substr(0, at);
  return default_of_workload(result, setting_of(*scenario, job + "workload"),
                             count_at(*scenario, job.empty() ? "cluster.gpus" : job + "gpus"),
                             key.substr(at + workload.size()));
}

}  // namespace weft::analysis
