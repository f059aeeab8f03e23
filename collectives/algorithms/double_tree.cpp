#include "collectives/algorithms/double_tree.hpp"

#include <algorithm>

namespace weft::collectives::algorithms {
namespace {

/// Node 0 is the root. Any other sits at the height of its lowest set bit, below whichever
/// neighbour at that distance is one level higher; if that one does not exist, below the other.
int first_tree_parent(int node, int count) {
  if (node == 0) return -1;
  const int bit = node & -node;
  const bool left_child = (node & (2 * bit)) == 0;
  return left_child && node + bit < count ? node + bit : node - bit;
}

}  // namespace

int double_tree_parent(int node, int count, bool second_tree) {
  if (!second_tree) return first_tree_parent(node, count);
  if (count % 2 == 0) {  // mirrored
    const int parent = first_tree_parent(count - 1 - node, count);
    return parent < 0 ? -1 : count - 1 - parent;
  }
  const int parent = first_tree_parent((node + count - 1) % count, count);  // shifted
  return parent < 0 ? -1 : (parent + 1) % count;
}

RankTree::RankTree(std::vector<int> parents)
    : parents_(std::move(parents)), depths_(parents_.size()) {
  for (std::size_t rank = 0; rank < parents_.size(); ++rank) {
    for (int above = parents_[rank]; above >= 0; above = parents_[above]) ++depths_[rank];
    height_ = std::max(height_, depths_[rank]);
  }
}

void RankTree::all_reduce_step(int step, int chunk, std::vector<Message>& out) const {
  const bool up = step < height_;
  const int level = up ? height_ - step : step - height_ + 1;
  for (int rank = 0; rank < std::ssize(parents_); ++rank) {
    if (depths_[rank] != level) continue;
    const Hop hop = up ? Hop{rank, parents_[rank]} : Hop{parents_[rank], rank};
    out.push_back({.hop = hop, .chunk = chunk, .reduce = up});
  }
}

RankTree double_tree(int count, bool second_tree) {
  std::vector<int> parents(count);
  for (int node = 0; node < count; ++node) {
    parents[node] = double_tree_parent(node, count, second_tree);
  }
  return RankTree(std::move(parents));
}

}  // namespace weft::collectives::algorithms
