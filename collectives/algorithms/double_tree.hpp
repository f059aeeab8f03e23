#pragma once

#include <vector>

#include "collectives/plan/schedule.hpp"

namespace weft::collectives::algorithms {

/// A node's parent in one of NCCL's two binary trees over `count` nodes, or -1 at the root. A node
/// with children in one tree is, with one exception at most, a leaf in the other.
int double_tree_parent(int node, int count, bool second_tree);

/// A tree over ranks, each with the hop to its parent.
class RankTree {
 public:
  /// `parents[r]` is -1 for the root, and for a rank that takes no part.
  explicit RankTree(std::vector<int> parents);

  [[nodiscard]] int parent(int rank) const { return parents_[rank]; }
  [[nodiscard]] int depth(int rank) const { return depths_[rank]; }
  [[nodiscard]] int height() const { return height_; }

  /// Appends one of the 2 x height() steps that reduce a chunk to the root and broadcast it back.
  void all_reduce_step(int step, int chunk, std::vector<Message>& out) const;

 private:
  std::vector<int> parents_;
  std::vector<int> depths_;
  int height_ = 0;
};

/// One of the two trees over `count` nodes.
RankTree double_tree(int count, bool second_tree);

}  // namespace weft::collectives::algorithms
