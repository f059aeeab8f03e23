#pragma once

#include <functional>
#include <vector>

#include "backends/observe/measures.hpp"
#include "topology/fabric.hpp"

namespace weft::simulation {

/// Of a step or a request's latency. What costs less is not to blame for it.
inline constexpr double notable_share = 0.05;

/// Finds what a run's faults cost it, by running it without them or with one part's alone.
class FaultTrials {
 public:
  using Run = std::function<Time(const topology::Cluster&)>;

  /// Of the faults that held before `end`. Only packets are lost.
  FaultTrials(const topology::Cluster& cluster, Time end, bool has_packets);

  [[nodiscard]] bool has_faults() const { return !faults_.empty(); }
  /// With only the faults on one part, or with none.
  [[nodiscard]] topology::Cluster cluster_with(const topology::Fault* kept) const;
  /// A fault of the part that is slowest alone. The likely ones are tried first, and then the
  /// gravest, until one takes longer than `enough`.
  [[nodiscard]] topology::Fault costliest(std::vector<topology::Fault> likely, const Run& run,
                                          Time enough) const;
  /// Names its GPU or a link. `binding` is preferred, if it is one of the fault's.
  [[nodiscard]] backends::Bottleneck name(const topology::Fault& fault, workload::Part part,
                                          const topology::Fabric& fabric,
                                          const std::string& binding = "") const;

 private:
  const topology::Cluster& cluster_;
  std::vector<topology::Fault> faults_;  // gravest first
};

}  // namespace weft::simulation
