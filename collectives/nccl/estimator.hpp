#pragma once

#include <optional>

#include "collectives/nccl/search.hpp"
#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// What NCCL expects of each of its algorithms for one call (src/graph/tuning.cc).
class Estimator {
 public:
  Estimator(const Team& team, const Collective& collective, const Profile& profile);

  /// Whether NCCL would use the protocol without being told to.
  [[nodiscard]] bool enables(Protocol protocol) const;
  /// In microseconds, or nothing if NCCL has no estimate. The algorithm's obstacles are not
  /// checked.
  [[nodiscard]] std::optional<double> time(const Algorithm& algorithm, Protocol protocol) const;

 private:
  struct Estimate {
    double latency = 0;
    double bandwidth = 0;  // size over time
  };

  [[nodiscard]] bool all_reduce() const { return collective_.operation == Operation::all_reduce; }
  [[nodiscard]] int steps() const;
  [[nodiscard]] double ll_limit() const;
  [[nodiscard]] double bus(const Paths& paths) const;
  [[nodiscard]] double tree_hop(Protocol protocol) const;
  [[nodiscard]] double ring_latency(Protocol protocol, bool same_order) const;
  [[nodiscard]] double nvls_rate(const Paths& heads, double head_limit) const;

  [[nodiscard]] Estimate ring(Protocol protocol) const;
  [[nodiscard]] Estimate tree(Protocol protocol) const;
  [[nodiscard]] Estimate nvls() const;
  [[nodiscard]] Estimate nvls_tree() const;
  [[nodiscard]] Estimate collnet() const;
  [[nodiscard]] Estimate pat() const;

  const Team& team_;
  const Collective& collective_;
  const Profile& profile_;
  PathSearch search_;
  Paths rings_;
  Paths trees_;
  int ranks_;
  int nodes_;
  double local_;  // the mean of ranks in a node
  int scale_;     // 0 on one node, 1 on two, and 2 on more
};

}  // namespace weft::collectives
