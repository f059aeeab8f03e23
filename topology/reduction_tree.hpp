#pragma once

#include <span>
#include <vector>

#include "topology/fabric.hpp"
#include "topology/switch_tree.hpp"

namespace weft::topology {

/// How switches that reduce join some GPUs, its members. Each switch sums what its children send
/// and passes one copy up, and the root's result is multicast down the same links.
struct ReductionTree {
  struct Member {
    /// From a NIC into the network.
    LinkId cable = no_link;
    /// The switch at its far end, as a place in the SwitchTree.
    int leaf = 0;
  };

  /// Of the members' data. GPUs with several NICs or planes have a tree for each.
  double share = 1;
  std::vector<Member> members;
  /// How many switches the members are cabled to. Those come first in every SwitchTree.
  int leaves = 0;
  /// One for each channel, or one for them all.
  std::vector<SwitchTree> switches;

  [[nodiscard]] const SwitchTree& on_channel(int channel) const {
    return switches[channel % switches.size()];
  }
};

/// The trees for each part of one collective, given the part's members. Throws RunError if no one
/// network reaches them all.
std::vector<std::vector<ReductionTree>> plan_reduction_trees(
    const Fabric& fabric, std::span<const std::vector<GpuId>> parts, int channels);

/// Whether one network reaches the domains of all these GPUs. It leaves out any that is cut off.
bool one_network_reaches(const Fabric& fabric, std::span<const GpuId> gpus);

}  // namespace weft::topology
