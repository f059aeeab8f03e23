#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/synthesis/tolls.hpp"

namespace weft::collectives::synthesis {

/// How what one rank has reaches the others.
struct Tree {
  /// A message from one rank to another, by switches alone.
  struct Branch {
    int from = 0;
    int to = 0;
    /// How many come before it.
    int step = 0;
    /// In an all-to-all, the rank for which it is meant.
    int target = 0;
    /// In `ways`. With none, the fabric routes it.
    int first = 0;
    int count = 0;
  };

  int root = 0;
  std::vector<Branch> branches;
  std::vector<Way> ways;

  [[nodiscard]] std::span<const Way> path_of(const Branch& branch) const {
    return std::span(ways).subspan(branch.first, branch.count);
  }
};

/// Builds trees at the least toll, and loads each branch as soon as it is chosen, so that one tree
/// spreads over the links too. Among equal tolls it prefers few steps and short wires.
class Grower {
 public:
  Grower(const Network& network, Tolls& tolls);

  /// The share of the whole load that is on the network before a tree, and with it.
  struct Placed {
    double before = 0;
    double after = 1;
  };

  // These throw RunError if some rank cannot be reached.

  /// One chunk for all ranks, which pass it on. As in Prim's method, the
  /// rank that is cheapest to reach comes next.
  Tree spread(int root, Placed placed);
  /// A chunk of its own for each rank.
  Tree scatter(int root, Placed placed);
  /// The sum of the least tolls from one rank to each of the others.
  double tolls_from(int root);

  /// From now on a tree takes no dear branch while a much cheaper one is in sight, at the price of
  /// more searches. Each call also halves what a step costs, since shallow trees may overload
  /// links.
  void take_care() {
    is_careful_ = true;
    haste_ /= 2;
  }
  /// The arcs looked at so far.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  [[nodiscard]] double cost(Way way) const { return tolls_.of(way) + step_cost_ * lengths_[way]; }
  void start(int root, bool relays);
  void weigh_steps(Placed placed, double done);
  void find_distances();
  void sort_nearest(double within);
  double make_sender(int rank, int steps);
  double trace_back(int rank);
  int add_branches(Tree& tree, int target);

  const Network& network_;
  Tolls& tolls_;
  std::vector<double> lengths_;  // by way, in steps
  double step_cost_ = 0;
  /// Whether a path may lead through a rank that is not its end.
  bool relays_ = false;
  bool is_careful_ = false;
  double haste_ = 1;

  std::vector<int> senders_;
  std::vector<int> steps_;  // by rank: until it has the chunk, or -1
  /// By state: the cost of getting there, as it was when last looked at.
  std::vector<double> distance_;
  /// By state. A path is traced back only to states that come earlier, so it cannot loop.
  std::vector<int> order_;
  std::vector<int> nearest_;  // the ranks without the chunk
  std::vector<std::pair<double, int>> heap_;
  std::vector<int> told_;
  std::vector<Network::Arc> traced_;  // from the end, each with the state that it leaves
  std::int64_t work_ = 0;
};

}  // namespace weft::collectives::synthesis
