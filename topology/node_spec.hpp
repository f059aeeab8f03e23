#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "topology/graph.hpp"

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::topology {

enum class NvlinkWiring : std::uint8_t { switched, mesh, none };
inline constexpr std::array<std::string_view, 3> nvlink_wiring_names{"switch", "mesh", "none"};

/// A link inside a node, as a user lists it.
struct NodeLink {
  struct End {
    VertexKind kind = VertexKind::gpu;
    int index = 0;
    auto operator<=>(const End&) const = default;
  };
  End from;
  End to;
  Rate bandwidth;

  [[nodiscard]] bool is_nvlink() const {
    return from.kind == VertexKind::gpu && to.kind == VertexKind::gpu;
  }
};

/// One kind of node. Bandwidths are in one direction.
struct NodeSpec {
  int gpus_per_node = 1;
  int nodes_per_domain = 1;
  NvlinkWiring nvlink = NvlinkWiring::switched;
  Rate nvlink_bandwidth;  ///< Per GPU, over all its links.
  Rate pcie_bandwidth;    ///< Between a GPU and its NICs.
  Rate host_bandwidth;    ///< Between a GPU and host memory.
  /// Empty for the standard tree, in which a GPU's way to the host is never shared.
  std::optional<int> gpus_per_pcie_switch;
  std::optional<int> sockets;
  std::optional<Rate> socket_bandwidth;
  /// False if GPUs that PCIe joins must exchange their data through host memory.
  std::optional<bool> pcie_p2p;
  int nics_per_node = 1;
  Rate nic_bandwidth;
  /// More NVLinks, and the PCIe tree if it is not the standard one.
  std::vector<NodeLink> links;
  /// The place of `links` in the scenario, for messages.
  std::string where;

  /// Whether `links` replace the PCIe tree that the other keys describe.
  [[nodiscard]] bool lists_pcie_tree() const;
};

/// Reads the keys of a node, which must be filled in from a preset.
NodeSpec read_node(const Field& section);

}  // namespace weft::topology
