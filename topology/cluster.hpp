#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/presets.hpp"
#include "topology/fabric_spec.hpp"
#include "topology/fault.hpp"
#include "topology/node_spec.hpp"
#include "topology/prices.hpp"
#include "topology/sites.hpp"

namespace weft::topology {

enum class Transport : std::uint8_t { infiniband, roce, efa, slingshot, uec };
inline constexpr std::array<std::string_view, 5> transport_names{"infiniband", "roce", "efa",
                                                                 "slingshot", "uec"};

/// Consecutive nodes that are alike. An NVLink domain never spans two runs.
struct NodeRun {
  NodeSpec spec;
  int count = 0;
};

/// The hardware, as described by the `cluster` section. As a NodeSpec it is the first node.
struct Cluster : NodeSpec {
  static constexpr int max_gpus = 1 << 20;

  std::string preset;
  /// The hardware is announced but not measured.
  bool projected = false;
  /// Those in use, which are the first. The nodes may hold more.
  int gpus = 1;
  std::vector<NodeRun> node_runs;
  /// Whether every node has NVSwitches that can reduce and multicast.
  bool nvls = false;
  Transport transport = Transport::infiniband;
  /// Of each site.
  FabricSpec fabric;
  Sites sites;
  std::vector<Fault> faults;
  /// Faults that lose packets. The `speed` of each is the share that gets through.
  std::vector<Fault> losses;
  /// The standard deviation of every kernel's time, as a share of it.
  double jitter = 0;
  /// By tier (topology/tiers.hpp): a factor on its links, whatever gave these their rates.
  std::map<int, double> tier_scales;
  std::optional<Prices> prices;
  std::optional<PowerFigures> power;
  std::optional<ScaleUpDesign> scale_up;

  [[nodiscard]] int nodes() const;
  [[nodiscard]] int nics() const;
  [[nodiscard]] int nodes_per_site() const { return nodes() / sites.count; }
};

Routing default_routing(const Cluster& cluster);

enum class PartKind : std::uint8_t { gpu, nic };

struct PartPlace {
  int index = 0;  ///< Among all of its kind.
  int node = 0;
  const NodeSpec* spec = nullptr;
};

/// Finds "40" or "node5/nic0". Throws InputError, without a location.
PartPlace find_part(const Cluster& cluster, std::string_view name, PartKind kind);

/// "64 x h100 in 8 nodes, 8 x 400 Gb/s infiniband each, rail_optimized with adaptive routing".
std::string describe_cluster(const Cluster& cluster);

/// What every result on this cluster must say: that it is projected, if it is.
std::vector<std::string> cluster_warnings(const Cluster& cluster);

PresetShelf cluster_presets();

/// Reads the `cluster` section, taking what it leaves out from its preset.
Cluster read_cluster(const Field& section);

}  // namespace weft::topology
