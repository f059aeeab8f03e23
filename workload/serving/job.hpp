#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workload/inference/served_model.hpp"
#include "workload/serving/requests.hpp"
#include "workload/serving/scheduler_settings.hpp"

namespace weft::workload {

enum class PoolRole : std::uint8_t { aggregated, prefill, decode };
inline constexpr std::array<std::string_view, 3> pool_role_names{"aggregated", "prefill", "decode"};

/// Of the fullest GPU, except the cache.
struct PoolMemory {
  Bytes weights;
  Bytes activations;
  /// Of one tensor rank, over all the stages.
  Bytes cache;
};

/// Replicas that are alike. The layout is that of one, and its `dp` is attention's.
struct ServingPool : ServedModel {
  PoolRole role = PoolRole::aggregated;
  int replicas = 1;
  int first_rank = 0;
  SchedulerSettings scheduler;
  /// Under speculative decoding, and what a request then gains in a step on average.
  int draft_tokens = 0;
  double tokens_gained = 1;
  PoolMemory memory;

  [[nodiscard]] int gpus() const { return replicas * layout.ranks(); }
  /// Stages take equal numbers of layers, as far as they can.
  [[nodiscard]] int first_layer(int stage) const { return model.layers * stage / layout.pp; }
  /// "replica", or with two pools "prefill replica" or "decode replica".
  [[nodiscard]] std::string replica_noun() const;
  /// "4 replicas of tp 8", or "1 decode replica of attention dp 32, ep 32".
  [[nodiscard]] std::string describe_layout() const;
};

enum class Router : std::uint8_t { round_robin, least_loaded, cache_aware };
inline constexpr std::array<std::string_view, 3> router_names{"round_robin", "least_loaded",
                                                              "cache_aware"};

struct LatencyLimits {
  std::optional<Time> ttft;
  std::optional<Time> tpot;
  std::optional<Time> latency;
  double percentile = 90;
};

/// A checked description of a service.
struct ServingJob {
  /// One, or else the prefill pool and then the decode pool.
  std::vector<ServingPool> pools;
  Router router = Router::round_robin;
  Requests requests;
  LatencyLimits limits;
};

}  // namespace weft::workload
