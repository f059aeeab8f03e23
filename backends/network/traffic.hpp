#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/network/settings.hpp"
#include "collectives/plan/load.hpp"

namespace weft::collectives {
struct Profile;
}  // namespace weft::collectives

namespace weft::backends {

class PacketPlanner;
struct PacketPlan;

using TransferId = int;

/// Every distinct transfer of a run, in flat arrays: what the fluid networks run.
struct Traffic {
  /// A stretch of one of the arrays.
  struct Range {
    std::int32_t first = 0;
    std::int32_t count = 0;

    [[nodiscard]] std::int32_t end() const { return first + count; }
  };

  struct Phase {
    Time delay;
    double bytes = 0;  ///< Per connection.
    Rate cap;
    collectives::Bottleneck alone;
    Range fluids;
    /// Already in the weights; it turns them back into payload.
    collectives::Efficiency efficiency;
  };

  struct Transfer {
    Range phases;
    Time alone;
    /// Without an algorithm it did not go through the library.
    collectives::Choice choice;
  };

  std::vector<Transfer> transfers;
  std::vector<Phase> phases;
  std::vector<Range> fluids;
  /// With the efficiency of each link folded into its weight.
  std::vector<LinkUse> uses;
  /// Of every link, in bytes per second.
  std::vector<double> capacities;
  std::vector<topology::LinkKind> kinds;
  /// Only for the packet backend.
  std::shared_ptr<const PacketPlan> packets;

  [[nodiscard]] std::span<const Phase> phases_of(TransferId id) const {
    return std::span(phases).subspan(transfers[id].phases.first, transfers[id].phases.count);
  }
  [[nodiscard]] std::span<const LinkUse> uses_of(int fluid) const {
    return std::span(uses).subspan(fluids[fluid].first, fluids[fluid].count);
  }
};

/// Flattens loads into a Traffic.
class TrafficBuilder {
 public:
  TrafficBuilder(const topology::Fabric& fabric, const Settings& settings,
                 const collectives::Profile& profile);
  TrafficBuilder(const TrafficBuilder&) = delete;
  TrafficBuilder& operator=(const TrafficBuilder&) = delete;
  ~TrafficBuilder();

  /// Loads added one after another share their fluids if they have the same pattern.
  TransferId add(const collectives::Load& load, const collectives::Team& team);
  /// Plain bytes along a route, outside the library, at the links' nominal rates.
  TransferId add(const topology::Route& route, Bytes size);
  /// Loads added after this share nothing with those before.
  void forget_patterns() { recent_.clear(); }

  Traffic finish();

 private:
  struct Flattened {
    std::shared_ptr<const collectives::Pattern> pattern;
    std::size_t phase;
    collectives::Efficiency efficiency;
    Traffic::Range fluids;
  };

  Traffic::Range flatten(const collectives::Load& load, std::size_t phase);
  void add_fluid(std::span<const LinkUse> footprint, const collectives::Efficiency& efficiency);

  Traffic traffic_;
  std::unique_ptr<PacketPlanner> packets_;
  std::vector<Flattened> recent_;
  collectives::Footprint merged_;
};

}  // namespace weft::backends
