// The ways in which a search may lay out a service.
#pragma once

#include <optional>
#include <vector>

#include "analysis/search/settings.hpp"

namespace weft::analysis {

struct ReplicaLayout {
  int tp = 1;
  int pp = 1;
  int attention_dp = 1;
  int ep = 1;

  [[nodiscard]] int gpus() const { return tp * pp * attention_dp; }
  friend auto operator<=>(const ReplicaLayout&, const ReplicaLayout&) = default;
};

struct PoolChoice {
  ReplicaLayout layout;
  int replicas = 1;

  [[nodiscard]] int gpus() const { return replicas * layout.gpus(); }
  friend auto operator<=>(const PoolChoice&, const PoolChoice&) = default;
};

struct Deployment {
  PoolChoice main;
  /// It has no replicas unless the service is disaggregated.
  PoolChoice prefill{.replicas = 0};

  [[nodiscard]] int gpus() const { return main.gpus() + prefill.gpus(); }
  /// Dotted scenario keys, with their values.
  [[nodiscard]] Value settings() const;
  /// The scenario, with this in place of its own.
  [[nodiscard]] Value applied_to(Value scenario) const;
  friend auto operator<=>(const Deployment&, const Deployment&) = default;
};

struct LayoutBounds {
  int gpus = 1;
  /// That share a node or an NVLink domain.
  int neighbours = 1;
  bool has_experts = false;
};

/// Smallest first. Degrees are powers of two, unless the settings list others.
std::vector<ReplicaLayout> replica_layouts(const LayoutBounds& bounds,
                                           const SearchSettings& settings);

}  // namespace weft::analysis
