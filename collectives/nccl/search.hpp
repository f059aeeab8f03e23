#pragma once

#include <span>

#include "collectives/plan/profile.hpp"
#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// Equal paths through one node. Rates are in GB/s, as NCCL budgets them.
struct Paths {
  int count = 0;
  double inside = 0;  ///< Between GPUs.
  double across = 0;  ///< To and from a NIC.
  /// Whether all visit the GPUs in one order.
  bool same_order = false;
};

/// What NCCL's search of a node's links finds at start-up (src/graph/search.cc), in closed form.
/// It sees one NVLink domain and its NICs, and nothing of the network behind them.
class PathSearch {
 public:
  PathSearch(const Team& team, Generation generation);

  /// Whether neighbouring ranks of a node are joined by NVLink, and not only by PCIe.
  [[nodiscard]] bool has_nvlink() const { return has_nvlink_; }
  /// Whether the two children of a tree's node can hang from different GPUs, in every node.
  [[nodiscard]] bool balances_trees() const { return balances_trees_; }

  [[nodiscard]] Paths ring() const;
  /// `count` is that of the rings.
  [[nodiscard]] Paths tree(int count) const;
  /// One for each head.
  [[nodiscard]] Paths nvls() const;
  [[nodiscard]] Paths collnet() const;

 private:
  [[nodiscard]] int rings_at(double speed) const;
  [[nodiscard]] double fastest(double limit, double scale = 1) const;
  [[nodiscard]] double raised(double speed, double limit, double scale = 1) const;

  Generation generation_;
  bool networked_;
  int local_;  // ranks in a node
  int rails_;
  bool switched_;
  bool has_nvlink_ = true;
  bool balances_trees_ = true;
  std::span<const double> speeds_;  // that are tried, falling
  double gpu_ = 0;                  // what a GPU can send to the others
  double speedup_ = 1;              // of NVLink, over that of the generation
  double rail_ = 0;
};

}  // namespace weft::collectives
