#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topology/switch_graph.hpp"

namespace weft::topology {

/// A switch in a tree.
struct Branch {
  /// The link to its parent. The root has neither.
  LinkId up = no_link;
  int parent = -1;
  /// To the root, in links and in the latency of their wires.
  int depth = 0;
  Time wire;
};

/// It begins with the leaves that it was asked to join, in their order.
using SwitchTree = std::vector<Branch>;

struct TreeRequest {
  /// Distinct switches of one network.
  std::vector<int> leaves;
  /// Trees take the spines in turn. These have the turns from `first_turn` on.
  int count = 1;
  std::uint64_t first_turn = 0;
  /// How many such sets of trees a leaf is known to serve.
  int sharing = 1;
  /// Whether the network is a folded Clos, whose switches number their uplinks alike.
  bool clos = false;
  /// Whether a slow link gets fewer turns. A dead one never gets any.
  bool by_capacity = false;
  /// Whether no link is slow or dead, which spares looking.
  bool healthy = false;
};

struct SwitchTrees {
  /// As many as were asked for, or one if they are all the same.
  std::vector<SwitchTree> trees;
  /// The least that a leaf can send towards the roots, for each set of trees that it serves.
  Rate outlet = Rate::unlimited();
};

/// The shallowest trees over live links that join some leaves.
SwitchTrees join_leaves(const SwitchGraph& graph, const TreeRequest& request);

}  // namespace weft::topology
