#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "topology/cluster.hpp"
#include "topology/graph.hpp"
#include "topology/network.hpp"
#include "topology/node_layout.hpp"

namespace weft {

/// GPUs are numbered node by node.
using GpuId = std::int32_t;

/// A cluster as a graph of GPUs, NVSwitches, PCIe switches, hosts, NICs and network switches.
/// The route functions append to a Route, so that a caller can chain them.
class Fabric {
 public:
  /// The seed decides hashed routes.
  explicit Fabric(const Cluster& cluster, std::uint64_t seed = 1);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Link& link(LinkId id) const { return graph_.links[id]; }
  /// "node3/nic0 -> leaf0".
  [[nodiscard]] std::string link_name(LinkId id) const;
  /// "node3/gpu1".
  [[nodiscard]] std::string gpu_name(GpuId gpu) const;

  [[nodiscard]] int node_of(GpuId gpu) const { return gpu / cluster_.gpus_per_node; }
  /// GPUs of one domain reach each other without the network.
  [[nodiscard]] int domain_of(GpuId gpu) const { return node_of(gpu) / cluster_.nodes_per_domain; }
  /// The position of a GPU's first NIC in its node. GPUs of a node on one rail share their NICs.
  [[nodiscard]] int rail_of(GpuId gpu) const { return paths_from(gpu).to_nics.front().nic; }
  [[nodiscard]] std::vector<NicId> nics_of(GpuId gpu) const;
  [[nodiscard]] LinkId uplink(NicId nic) const { return network_->uplink(nic); }
  /// Whether two connections between the same GPUs may take different links.
  [[nodiscard]] bool hashes_routes() const { return cluster_.fabric.routing == Routing::ecmp; }
  /// The rate of its kernels, where 1 is healthy.
  [[nodiscard]] double speed_of(GpuId gpu) const { return speeds_[gpu]; }

  /// Inside a domain by NVLink; otherwise spread evenly over the two GPUs' NICs. `connection`
  /// tells apart connections between the same pair, for hashed routing.
  void route(GpuId from, GpuId to, std::uint64_t connection, Route& route) const;

  enum class Way : std::uint8_t { from_gpu, to_gpu };
  /// Adds nothing if the GPU has no NVSwitch.
  void route_nvswitch(GpuId gpu, Way way, Route& route) const;
  void route_host(GpuId gpu, Way way, Route& route) const;
  /// As far as the first network switch, which is where in-network reduction begins.
  void route_leaf(GpuId gpu, Way way, Route& route) const;

 private:
  [[nodiscard]] const NodeLayout::GpuPaths& paths_from(GpuId gpu) const {
    return layout_.from_gpu(gpu % cluster_.gpus_per_node);
  }
  [[nodiscard]] NicId nic_id(GpuId gpu, const NodeLayout::NicPath& path) const {
    return node_of(gpu) * cluster_.nics_per_node + path.nic;
  }
  [[nodiscard]] std::string vertex_name(VertexId id) const;
  /// Returns the NICs' vertices.
  std::vector<VertexId> add_nodes();
  void apply_faults();
  void append(GpuId gpu, const NodeLayout::Path& path, Way way, double share, Route& route) const;
  void route_network(GpuId from, GpuId to, std::uint64_t connection, Route& route) const;

  Cluster cluster_;
  std::uint64_t seed_;
  NodeLayout layout_;
  Graph graph_;
  std::unique_ptr<SwitchNetwork> network_;
  std::vector<double> speeds_;
};

}  // namespace weft
