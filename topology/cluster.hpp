#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/presets.hpp"
#include "core/units.hpp"

namespace weft {

enum class Transport : std::uint8_t { infiniband, roce, efa };
inline constexpr std::array<std::string_view, 3> transport_names{"infiniband", "roce", "efa"};

enum class FabricKind : std::uint8_t { rail_optimized, fat_tree };
inline constexpr std::array<std::string_view, 2> fabric_kind_names{"rail_optimized", "fat_tree"};

enum class Routing : std::uint8_t { adaptive, dmodk, ecmp };
inline constexpr std::array<std::string_view, 3> routing_names{"adaptive", "dmodk", "ecmp"};

/// The switched network between the NICs.
struct FabricSpec {
  FabricKind kind = FabricKind::rail_optimized;
  /// NIC ports on one leaf. Switches have twice as many ports.
  int ports_per_leaf = 32;
  /// Capacity below a tier over capacity above it, from the leaves up; 1 where the list ends.
  std::vector<double> oversubscription;
  Routing routing = Routing::adaptive;
  /// Whether the switches can reduce.
  bool sharp = false;
  Time link_latency;
};

/// A part that runs at a fraction of its speed.
struct Fault {
  enum class Target : std::uint8_t { gpu, nic };
  Target target = Target::gpu;
  int index = 0;
  double speed = 1;
};

/// The hardware, as described by the `cluster` section. Bandwidths are in one direction.
struct Cluster {
  static constexpr int max_gpus = 1 << 20;

  std::string preset;
  /// The hardware is announced but not measured.
  bool projected = false;
  int gpus = 1;
  int gpus_per_node = 1;
  int nodes_per_domain = 1;
  Rate nvlink_bandwidth;  ///< Per GPU, over all its links.
  /// Whether the NVSwitches can reduce and multicast.
  bool nvls = false;
  Rate pcie_bandwidth;  ///< Between a GPU and its NICs.
  Rate host_bandwidth;  ///< Between a GPU and host memory.
  int nics_per_node = 1;
  Rate nic_bandwidth;
  Transport transport = Transport::infiniband;
  FabricSpec fabric;
  std::vector<Fault> faults;

  [[nodiscard]] int nodes() const { return (gpus + gpus_per_node - 1) / gpus_per_node; }
};

/// What every result on this cluster must say: that it is projected, if it is.
std::vector<std::string> cluster_warnings(const Cluster& cluster);

PresetShelf cluster_presets();

/// Reads the `cluster` section, taking what it leaves out from its preset.
Cluster read_cluster(const Field& section);

}  // namespace weft
