#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "topology/cluster.hpp"
#include "topology/graph.hpp"
#include "topology/node_layout.hpp"
#include "topology/node_rings.hpp"
#include "topology/router.hpp"

namespace weft::topology {

class SwitchGraph;
class ValiantRouter;
class Demands;

/// GPUs are numbered node by node.
using GpuId = std::int32_t;

struct Wiring;

struct FabricOptions {
  /// Decides hashed routes.
  std::uint64_t seed = 1;
  /// The fabric stands as it does at this time. Vertices and links are the same at every time.
  Time at;
  /// Instead gives each part the most speed that it has then or later.
  bool at_best = false;
  /// Builds every switch, even those that adaptive routing would use as one.
  bool physical = false;
  /// Leaves it to a network of packets to find what the buffers of a long link let it carry.
  bool has_queues = false;
};

/// A cluster as a graph of GPUs, NVSwitches, PCIe switches, hosts, NICs and network switches.
/// The route functions append to a Route, so that a caller can chain them. It fills caches as it
/// is used, so threads must not share one.
class Fabric {
 public:
  /// Throws InputError for a network that cannot be built, or a fault on a part that it lacks.
  explicit Fabric(const Cluster& cluster, const FabricOptions& options = {});
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  ~Fabric();

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Link& link(LinkId id) const { return graph_.links[id]; }
  [[nodiscard]] std::string vertex_name(VertexId id) const;
  /// "node3/nic0 -> leaf0".
  [[nodiscard]] std::string link_name(LinkId id) const;
  /// "node3/gpu1".
  [[nodiscard]] std::string gpu_name(GpuId gpu) const;

  [[nodiscard]] int node_of(GpuId gpu) const { return gpus_[gpu].node; }
  [[nodiscard]] GpuId first_gpu_of(int node) const { return nodes_[node].first_gpu; }
  [[nodiscard]] int site_of(GpuId gpu) const { return node_of(gpu) / nodes_per_site_; }
  [[nodiscard]] int node_of_nic(NicId nic) const { return nics_[nic].node; }
  /// How many levels of links between switches a site has, if there are several sites.
  [[nodiscard]] int levels_in_site() const { return levels_in_site_; }
  /// GPUs of one domain reach each other without the network.
  [[nodiscard]] int domain_of(GpuId gpu) const { return gpus_[gpu].domain; }
  /// A domain's GPUs, NICs and inner links each have consecutive numbers.
  struct Domain {
    GpuId first_gpu;
    NicId first_nic;
    NicId end_nic;
    LinkId first_link;
    LinkId end_link;
  };
  [[nodiscard]] int domains() const { return static_cast<int>(first_of_domain_.size()) - 1; }
  [[nodiscard]] Domain domain(int index) const;
  [[nodiscard]] int domain_of_node(int node) const { return domain_of(nodes_[node].first_gpu); }
  [[nodiscard]] int place_in_domain(GpuId gpu) const {
    return gpu - first_of_domain_[domain_of(gpu)];
  }
  /// A hash that is equal for domains whose GPUs reach each other, and every island of the
  /// network, by the same links.
  [[nodiscard]] std::uint64_t kind_of_domain(int index) const;
  /// As for a Router, and with no traffic by way of other leaves.
  [[nodiscard]] bool is_pooled_tree() const { return !valiant_ && router_->is_pooled_tree(); }
  /// The position of a GPU's first NIC in its node, or in its domain if each rail is a network of
  /// its own. GPUs of a node on one rail share their NICs.
  [[nodiscard]] int rail_of(GpuId gpu) const { return gpus_[gpu].rail; }
  /// The live NICs that it uses: its nearest, or else a neighbour's. None if it is cut off.
  [[nodiscard]] std::vector<NicId> nics_of(GpuId gpu) const;
  [[nodiscard]] bool cut_off(GpuId gpu) const { return gpus_[gpu].exit < 0; }
  [[nodiscard]] bool borrows_nics(GpuId gpu) const { return gpus_[gpu].exit != gpu; }
  /// What one of a GPU's NICs can carry when it is healthy.
  [[nodiscard]] Rate nic_bandwidth(GpuId gpu) const {
    return nics_[node_at(gpu).first_nic].bandwidth;
  }
  /// A NIC's links into the network.
  [[nodiscard]] std::span<const LinkId> cables_of(NicId nic) const {
    return std::span(cables_).subspan(first_cable_[nic], first_cable_[nic + 1] - first_cable_[nic]);
  }
  /// The first of them, which must exist.
  [[nodiscard]] LinkId uplink(NicId nic) const { return cables_of(nic).front(); }
  /// As in FabricOptions.
  [[nodiscard]] bool has_queues() const { return has_queues_; }
  /// Whether two connections between the same GPUs may take different links.
  [[nodiscard]] bool hashes_routes() const { return cluster_.fabric.routing == Routing::ecmp; }
  /// The rate of its kernels, where 1 is healthy and 0 is dead.
  [[nodiscard]] double speed_of(GpuId gpu) const { return gpus_[gpu].speed; }
  /// The links that a fault slows, in one of their directions.
  [[nodiscard]] std::vector<LinkId> links_of(const Fault& fault) const;
  /// By link, the dead ones that routes still lead into at some moment. Empty if there are none.
  [[nodiscard]] std::vector<bool> black_holes(Time at) const;
  /// The positions of the cluster's faults that slow it.
  [[nodiscard]] std::span<const int> faults_applied() const { return faults_applied_; }
  /// Whether it had a link to an NVSwitch, which is dead.
  [[nodiscard]] bool lost_nvswitch(GpuId gpu) const {
    return node_at(gpu).layout->switched() && paths_from(gpu).to_nvswitch.empty();
  }

  /// What the NICs that a GPU uses can send together, when they are healthy.
  [[nodiscard]] Rate nic_rate(GpuId gpu) const;
  /// Whether one NVLink or an NVSwitch lies between them, which PXN needs.
  [[nodiscard]] bool nvlink_joins(GpuId a, GpuId b) const;
  /// Rings through GPUs of one domain, given in ascending order, that together use its links and
  /// NICs well. Null where the given order, started at each set of NICs in turn, does that, or
  /// where faults leave no ring.
  [[nodiscard]] const DomainRings* rings_through(std::span<const GpuId> gpus,
                                                 Passage passage) const;

  /// Inside a domain by its own links; otherwise spread evenly over the two GPUs' NICs.
  /// `connection` tells apart connections between the same pair, for hashed routing. Throws
  /// RunError if there is no way.
  void route(GpuId from, GpuId to, std::uint64_t connection, Route& route) const;

  /// Adds to `loads`, by link, the routes between NICs that are set up as `route` is. That keeps
  /// only their scatters.
  void route_inflows(std::span<Inflow> inflows, NicId to, Route& route,
                     std::span<double> loads) const;
  [[nodiscard]] LeafPair leaves_of(NicId from, NicId to) const {
    return {link(uplink(from)).to, link(uplink(to)).to};
  }

  /// Appends the links that a route has left out for one of its `scatters`.
  void expand(const Scatter& scatter, std::vector<LinkUse>& uses) const;
  /// What ugal routing does with traffic that all runs at once.
  [[nodiscard]] ValiantShares balance(const Demands& demands) const;

  enum class Way : std::uint8_t { from_gpu, to_gpu };
  /// Adds nothing if the GPU has no NVSwitch.
  void route_nvswitch(GpuId gpu, Way way, Route& route) const;
  void route_host(GpuId gpu, Way way, Route& route) const;
  /// As far as the switch at the end of a cable, which leaves a live NIC of the GPU's domain.
  void route_cable(GpuId gpu, LinkId cable, Way way, Route& route) const;
  /// The GPUs of its domain, nearest first, beginning with itself.
  [[nodiscard]] std::vector<GpuId> neighbours_of(GpuId gpu) const;
  [[nodiscard]] const SwitchGraph& switch_graph() const;

  [[nodiscard]] VertexId vertex_of(GpuId gpu) const {
    return node_at(gpu).first_vertex + gpu - node_at(gpu).first_gpu;
  }
  /// The live links that traffic among these GPUs may take, each in one of its directions.
  [[nodiscard]] std::vector<LinkId> links_among(std::vector<GpuId> gpus) const;

 private:
  struct Node {
    const NodeLayout* layout;
    GpuId first_gpu;
    NicId first_nic;
    LinkId first_link;
    VertexId first_vertex;
  };
  struct Gpu {
    int node = 0;
    int domain = 0;
    int rail = 0;
    /// The GPU whose NICs it uses, which is itself unless its own are dead; -1 if all are.
    GpuId exit = -1;
    double speed = 1;
  };
  static constexpr NicId any_nic = -1;
  struct NicAccess {
    std::pair<int, int> port;  ///< The node and the rail.
    Rate rate;
    std::pair<bool, std::size_t> distance;  ///< Whether through another GPU, and in links.
  };
  using Nics = std::span<const NodeLayout::NicPath>;

  [[nodiscard]] const Node& node_at(GpuId gpu) const { return nodes_[gpus_[gpu].node]; }
  [[nodiscard]] const NodeLayout::GpuPaths& paths_from(GpuId gpu) const {
    return node_at(gpu).layout->from_gpu(gpu - node_at(gpu).first_gpu);
  }
  [[nodiscard]] NicId nic_id(GpuId gpu, const NodeLayout::NicPath& path) const {
    return node_at(gpu).first_nic + path.nic;
  }
  [[nodiscard]] GpuId end_of_node(GpuId gpu) const;

  // fabric.cpp and fabric_sites.cpp: building.
  void add_nodes(const NodeRun& run, const NodeLayout& layout);
  std::vector<std::unique_ptr<Router>> build_sites(bool physical);
  void add_borders(std::span<const VertexId> first_switches);
  void choose_routers(std::vector<std::unique_ptr<Router>> own, bool severed);
  void index_cables();
  void scale_links();
  void find_exits();

  // fabric_faults.cpp.
  /// Returns whether any link of the network is dead.
  bool apply_faults(const FabricOptions& options);
  void avoid_dead_links(int node);
  [[nodiscard]] std::vector<LinkId> links_in_node(int node) const;
  [[nodiscard]] VertexId find_vertex(const std::string& name, const Fault& fault) const;
  [[nodiscard]] std::vector<LinkId> links_of_node(int node) const;
  [[nodiscard]] std::vector<LinkId> links_of_nic(NicId nic) const;
  [[nodiscard]] std::vector<LinkId> links_named_by(const Fault& fault) const;

  // fabric_rings.cpp.
  [[nodiscard]] NicAccess nic_access(GpuId gpu) const;
  [[nodiscard]] bool nics_are_alike(std::span<const GpuId> gpus) const;
  void add_ports(std::span<const GpuId> gpus, Wiring& wiring) const;
  void add_hops(std::span<const GpuId> gpus, Wiring& wiring) const;

  // fabric_usable.cpp.
  void route_to_later_peers(std::span<const GpuId> gpus, Route& ways) const;
  void add_relays(GpuId from, GpuId to, std::vector<std::pair<GpuId, GpuId>>& exits) const;
  [[nodiscard]] std::vector<std::pair<GpuId, GpuId>> exits_among(std::span<const GpuId> gpus) const;

  // fabric_routes.cpp.
  [[nodiscard]] Nics live_nics(GpuId gpu) const;
  [[nodiscard]] bool reaches_in_node(GpuId from, GpuId to) const;
  [[nodiscard]] bool reaches_in_domain(GpuId from, GpuId to) const;
  [[nodiscard]] bool has_nic_for(GpuId gpu, NicId peer) const;
  [[nodiscard]] GpuId exit_in_node(GpuId gpu, NicId peer) const;
  [[nodiscard]] GpuId exit_toward(GpuId gpu, GpuId peer, NicId nic) const;
  [[nodiscard]] std::pair<GpuId, GpuId> exits_between(GpuId from, GpuId to) const;
  void append(GpuId gpu, const NodeLayout::Path& path, Way way, double share, Route& route) const;
  void route_in_node(GpuId from, GpuId to, Route& route) const;
  void route_network(GpuId from, GpuId to, std::uint64_t connection, Route& route) const;
  Time route_nics(NicId from, NicId to, std::uint64_t connection, Route& route) const;

  Cluster cluster_;
  /// If there are several sites: the first as a cluster of its own, and the NICs with their nodes
  /// numbered site by site. Each site's router refers to them.
  Cluster site_;
  std::vector<NicPort> nics_in_sites_;
  int nodes_per_site_;
  int levels_in_site_ = 0;
  std::uint64_t seed_;
  bool has_queues_;
  std::vector<NodeLayout> layouts_;
  /// Those of nodes with dead links, by the healthy one and those links.
  std::map<std::pair<const NodeLayout*, std::vector<LinkId>>, NodeLayout> damaged_layouts_;
  std::vector<int> faults_applied_;
  std::vector<Node> nodes_;
  std::vector<Gpu> gpus_;
  std::vector<GpuId> first_of_domain_;  // and then the end of the last
  std::vector<NicPort> nics_;
  std::vector<int> first_cable_;  // by NIC, in `cables_`
  std::vector<LinkId> cables_;
  Graph graph_;
  std::unique_ptr<Router> router_;
  /// Null unless some traffic goes by way of other leaves.
  std::unique_ptr<ValiantRouter> valiant_;
  mutable std::shared_ptr<const SwitchGraph> switch_graph_;
  /// For the GPUs that have lost any of their nearest NICs: the rest.
  std::map<GpuId, std::vector<NodeLayout::NicPath>> surviving_nics_;
  mutable std::map<std::pair<const NodeLayout*, std::vector<double>>, DomainRings> rings_;
};

}  // namespace weft::topology
