#include "collectives/synthesis/shallow.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "collectives/algorithms/grid.hpp"

namespace weft::collectives::synthesis {
namespace {

using algorithms::Grid;

/// Up to here a row is quicker in one step than in two.
constexpr int narrowest_split = 8;

/// Of the points of a grid.
Tree fan_out(int root, std::span<const Fan> fans) {
  Tree tree{.root = root};
  std::vector<std::pair<int, int>> holders{{root, 0}};  // with the steps that it took them
  for (const Fan& fan : fans) {
    const Grid::Dimension row{fan.size, fan.stride};
    for (const auto& [holder, steps] : std::vector(holders)) {
      const int reached = (row.place(holder) - row.place(root) + fan.size) % fan.size;
      for (int more = fan.ahead; more < std::min(fan.within, fan.size - reached);
           more += fan.ahead) {
        const int next = row.moved(holder, (row.place(holder) + more) % fan.size);
        tree.branches.push_back({.from = holder, .to = next, .step = steps});
        holders.emplace_back(next, steps + 1);
      }
    }
  }
  return tree;
}

/// Each rank's own chunk takes the branches that lead to it.
Tree with_own_chunks(const Tree& tree) {
  std::vector<const Tree::Branch*> into(tree.branches.size() + 1);
  for (const Tree::Branch& branch : tree.branches) into[branch.to] = &branch;
  Tree all{.root = tree.root};
  for (int target = 0; target < std::ssize(into); ++target) {
    for (const Tree::Branch* branch = into[target]; branch != nullptr; branch = into[branch->from])
      all.branches.emplace_back(*branch).target = target;
  }
  return all;
}

/// Gives the chunk to the tree's own root first.
void move_root(Tree& tree, int root) {
  if (tree.root == root) return;
  std::erase_if(tree.branches, [root](const Tree::Branch& branch) { return branch.to == root; });
  for (Tree::Branch& branch : tree.branches) ++branch.step;
  tree.branches.push_back({.from = root, .to = std::exchange(tree.root, root)});
}

}  // namespace

std::vector<Fan> fans_for(const Team& team, int levels) {
  std::vector<Grid::Dimension> rows{{.size = team.size()}};
  if (levels > 0 && !Grid::obstacle(team)) rows = Grid::of(team).dimensions();
  std::vector<Fan> fans;
  for (const Grid::Dimension& row : std::views::reverse(rows)) {
    const int steps = row.size > narrowest_split ? std::max(levels, 1) : 1;
    const auto radix = static_cast<int>(std::ceil(std::pow(row.size, 1.0 / steps) - 1e-9));
    // The farthest first, while there is least to carry.
    const auto first = std::ssize(fans);
    for (int ahead = 1; ahead < row.size; ahead *= radix)
      fans.insert(fans.begin() + first, {row.size, row.stride, ahead, ahead * radix});
  }
  return fans;
}

Forest shallow_forest(const Team& team, const Collective& collective, const Shallow& shape) {
  const std::vector<Fan> fans = fans_for(team, shape.levels);
  const Grid* grid = Grid::obstacle(team) ? nullptr : &Grid::of(team);
  const auto rank_at = [grid](int point) { return grid != nullptr ? grid->rank(point) : point; };
  std::vector<int> starts{collective.root};
  if (shape.on_every_rail) {
    const Team::Domain& domain = team.domains()[team.domain_of(collective.root)];
    starts = domain.heads;
    for (int& start : starts) start = domain.ranks[start];
  }
  Forest forest{.copies = 1};
  for (int point = 0; point < team.size(); ++point) {
    if (has_root(collective.operation) && std::ranges::count(starts, rank_at(point)) == 0) continue;
    Tree tree = fan_out(point, fans);
    if (collective.operation == Operation::alltoall) tree = with_own_chunks(tree);
    tree.root = rank_at(point);
    for (Tree::Branch& branch : tree.branches) {
      for (int* end : {&branch.from, &branch.to, &branch.target}) *end = rank_at(*end);
    }
    if (has_root(collective.operation)) move_root(tree, collective.root);
    forest.trees.push_back(std::move(tree));
  }
  return forest;
}

}  // namespace weft::collectives::synthesis
