#pragma once

#include <vector>

#include "topology/cluster.hpp"
#include "topology/graph.hpp"

namespace weft {

/// The inside of one node, with the best paths through it. All nodes of a kind share one.
class NodeLayout {
 public:
  using Path = std::vector<LinkId>;

  struct NicPath {
    int nic;
    Path path;
  };

  /// The paths from one GPU. The way back is the same links, reversed.
  struct GpuPaths {
    std::vector<Path> to_gpu;
    Path to_nvswitch;  ///< Empty if there is none.
    Path to_host;
    /// To the NICs that are nearest, which are the ones that it uses.
    std::vector<NicPath> to_nics;
  };

  explicit NodeLayout(Graph graph);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const GpuPaths& from_gpu(int gpu) const { return paths_[gpu]; }

 private:
  Graph graph_;
  std::vector<GpuPaths> paths_;
};

/// GPUs on an NVSwitch, sharing PCIe switches evenly with the NICs, as in an HGX node.
NodeLayout standard_node(const Cluster& cluster);

}  // namespace weft
