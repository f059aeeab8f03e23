#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backends/observe/measures.hpp"
#include "topology/fabric.hpp"

namespace weft::simulation {

/// Of a step or a request's latency. What costs less is not to blame for it.
inline constexpr double notable_share = 0.05;

/// Finds which of a run's faults costs it most, by running it with only some of them.
class FaultTrials {
 public:
  /// One effect of an entry in `cluster.faults`. Jitter has no Fault.
  struct Effect {
    const topology::Fault* fault = nullptr;
    bool is_loss = false;
  };
  /// What the run does with effects other than a part's speed.
  struct Follows {
    bool losses = false;
    bool jitter = false;
  };
  using Run = std::function<Time(const topology::Cluster&)>;

  /// Of the faults that held before `end`. The cluster must outlive it.
  FaultTrials(const topology::Cluster& cluster, Time end, Follows follows);

  [[nodiscard]] bool has_faults() const { return !effects_.empty(); }
  [[nodiscard]] topology::Cluster cluster_with(std::span<const Effect> kept) const;
  /// Halves the faults until one is left, keeping the costlier half. Where two halves cost much
  /// only together, one stays in force meanwhile, so the answer is never a harmless fault.
  [[nodiscard]] Effect costliest(const Run& run, Time healthy, Time with_all) const;

  /// Names its GPU or a link. `binding` is preferred, if it is one of the fault's.
  [[nodiscard]] backends::Bottleneck locate(Effect effect, workload::Part part,
                                            const topology::Fabric& fabric,
                                            const std::string& binding = "") const;
  /// Says what a culprit's fault is.
  void describe(Effect effect, backends::Bottleneck& culprit) const;

 private:
  const topology::Cluster& cluster_;
  Time end_;
  std::vector<Effect> effects_;  // gravest first
};

}  // namespace weft::simulation
