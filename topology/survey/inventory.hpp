#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/value.hpp"
#include "topology/survey/switch_map.hpp"

namespace weft::topology {

/// What a network is built of.
struct Inventory {
  struct Tier {
    std::int64_t switches = 0;
    /// In use.
    std::int64_t ports = 0;
    /// To the tier below, or to the NICs.
    std::int64_t cables_down = 0;
    /// Between switches of this tier.
    std::int64_t cables_across = 0;
    Rate capacity_down;
  };

  std::vector<Tier> tiers;
  std::int64_t nics = 0;
  std::int64_t switches = 0;
  std::int64_t ports = 0;
  std::int64_t cables = 0;
};

Inventory take_inventory(const SwitchMap& map);

/// In the currency of `cluster.prices`.
struct Cost {
  double gpus = 0;
  /// NICs, switches and cables.
  double network = 0;

  [[nodiscard]] double total() const { return gpus + network; }
};

/// Nothing unless the cluster has prices.
std::optional<Cost> cost_of(const Cluster& cluster, const Inventory& inventory);
std::optional<Cost> cost_of(const Cluster& cluster);

/// Sets `cost` and `network_cost` in a result.
void add_cost_fields(const Cost& cost, Value& fields);

}  // namespace weft::topology
