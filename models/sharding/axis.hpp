#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::models {

/// A role in which ranks communicate. Each is a family of groups with a stream of its own.
enum class Axis : std::uint8_t {
  tp,
  cp,
  pp,
  dp,           ///< The ranks over which dense parameters are sharded or reduced.
  dp_replicas,  ///< Under hybrid sharding, the ranks that hold the same shard.
  ep,
  ep_domain,       ///< The members of an expert group in one NVLink domain,
  ep_rail,         ///< and those at the same place in each domain.
  ep_low_latency,  ///< The whole expert group, under DeepEP's low-latency kernels.
  etp,
  expert_dp,
  expert_replicas,
  embedding,  ///< The stages that hold a copy of the table.
  mirror,     ///< Under DualPipe, the two stages that hold the same layers.
};
inline constexpr std::array<std::string_view, 14> axis_names{
    "tp",        "cp",          "pp",
    "dp",        "dp_replicas", "ep",
    "ep_domain", "ep_rail",     "ep_low_latency",
    "etp",       "expert_dp",   "expert_replicas",
    "embedding", "mirror"};

}  // namespace weft::models
