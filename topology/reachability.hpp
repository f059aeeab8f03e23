#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "topology/fabric.hpp"

namespace weft::topology {

/// Dead parts keep some work from ever being done.
class Outage : public RunError {
 public:
  using RunError::RunError;
};

/// A rank, and where it runs.
struct PlacedRank {
  int rank = 0;
  GpuId gpu = 0;
};

/// Which GPUs of a fabric, which must outlive it, can work together; and if not, why not.
class Reachability {
 public:
  explicit Reachability(const Fabric& fabric);

  /// Whether nothing is dead or unconnected.
  [[nodiscard]] bool whole() const { return islands_.empty(); }
  /// False if either is dead, or no live links join their nodes. Routing may still find no way.
  [[nodiscard]] bool joins(GpuId a, GpuId b) const;

  /// For when the ranks in `stuck` cannot go on. Names all those of their `job` that are dead or
  /// cut off, and the faults that did it. Throws Outage, or InputError if no link ever joined them.
  [[noreturn]] void refuse(std::span<const PlacedRank> stuck,
                           std::span<const PlacedRank> job) const;
  /// Refuses unless all of these, which are the GPUs of ranks 0 and up, are joined.
  void require(std::span<const GpuId> gpus) const;

 private:
  [[nodiscard]] int home_island(std::span<const PlacedRank> job) const;
  [[nodiscard]] std::string name_ranks(std::span<const PlacedRank> ranks) const;
  [[nodiscard]] std::vector<int> nodes_of(std::span<const PlacedRank> ranks) const;
  [[nodiscard]] std::vector<const Fault*> faults_around(std::span<const PlacedRank> ranks,
                                                        bool islands_too) const;
  void refuse_dead(std::span<const PlacedRank> job) const;
  void refuse_cut_off(std::span<const PlacedRank> job) const;

  const Fabric& fabric_;
  std::vector<const Fault*> dead_;
  std::vector<int> islands_;  // by GPU
};

}  // namespace weft::topology
