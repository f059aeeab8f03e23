#pragma once

// The keys of the section `cluster`.

#include "core/key_types.hpp"
#include "topology/cluster.hpp"

namespace weft::topology {

// The schemas of the subsections, each made from the tables beside its reader.
Form node_link_form();
Form node_run_form();
Form fabric_form();
Form sites_form();
Form fault_form();
Type<Prices> prices_type();
Type<PowerFigures> power_type();
Type<ScaleUpDesign> scale_up_type();

struct NodeKeys : KeysOf<NodeSpec> {
  Key<int> gpus_per_node =
      add("gpus_per_node", type::integer(1, 256), "GPUs in a node", &NodeSpec::gpus_per_node);
  Key<int> nodes_per_domain =
      add("nodes_per_domain", type::integer(1, 1 << 20),
          "Nodes in one NVLink domain, such as 18 for an NVL72 rack", &NodeSpec::nodes_per_domain);
  Key<NvlinkWiring> nvlink =
      add("nvlink", type::choice<NvlinkWiring>(nvlink_wiring_names).or_else("switch"),
          "How NVLink joins a node's GPUs: by an NVSwitch, in a mesh that divides a GPU's "
          "bandwidth evenly among its peers, or not at all. On AMD's GPUs it describes xGMI",
          &NodeSpec::nvlink);
  Key<Rate> nvlink_bandwidth = add("nvlink_bandwidth", type::rate(),
                                   "For each GPU, in one direction", &NodeSpec::nvlink_bandwidth);
  Key<Rate> pcie_bandwidth = add("pcie_bandwidth", type::rate(), "For each GPU, in one direction",
                                 &NodeSpec::pcie_bandwidth);
  Key<Rate> host_bandwidth =
      add("host_bandwidth", type::rate(),
          "Between a GPU and host memory. If faster than PCIe it is a link of its own, as on Grace",
          &NodeSpec::host_bandwidth);
  Key<int> gpus_per_pcie_switch =
      add("gpus_per_pcie_switch", type::integer(1, 256),
          "GPUs that share one PCIe switch, and its one link to the host. With 1, each has a port "
          "of the CPU to itself; by default a switch for each NIC",
          &NodeSpec::gpus_per_pcie_switch);
  Key<int> sockets =
      add("sockets", type::integer(1, 64),
          "CPUs in a node, among which its PCIe switches are divided; by default one",
          &NodeSpec::sockets);
  Key<Rate> socket_bandwidth =
      add("socket_bandwidth", type::rate(), "Between two CPUs; by default host_bandwidth",
          &NodeSpec::socket_bandwidth);
  Key<bool> pcie_p2p =
      add("pcie_p2p", type::flag(),
          "Whether GPUs under one PCIe switch may bypass host memory; by default they may",
          &NodeSpec::pcie_p2p);
  Key<int> nics_per_node =
      add("nics_per_node", type::integer(1, 1024), "NICs in a node; by default one for each GPU");
  Key<Rate> nic_bandwidth =
      add("nic_bandwidth", type::rate(), "For each NIC", &NodeSpec::nic_bandwidth);
  Key<Field> node_links =
      add("node_links", type::field(form::list_of(node_link_form())),
          "Links inside a node. Any that is not between GPUs replaces the standard PCIe tree");
};

/// With the keys of a node. A layer that keeps settings of its own in the section extends this.
struct ClusterKeys : KeysOf<Cluster> {
  ClusterKeys();

  Key<const Preset*> preset = add("preset", type::preset(cluster_presets()),
                                  "The built-in cluster that the other keys override");
  Key<std::string> file =
      add("file", type::path(), "A cluster file, or a topology in another tool's format");
  Key<int> gpus = add("gpus", type::integer(1, Cluster::max_gpus),
                      "GPUs in the cluster. The last node may be partly used");
  Key<Field> nodes = add("nodes", type::field(form::list_of(node_run_form())),
                         "For mixed nodes: runs of equal nodes, each of which takes what it leaves "
                         "out from this section. Then gpus defaults to all their GPUs");
  Key<bool> nvls = add("nvls", type::flag(),
                       "Whether the NVSwitches can sum data (NVLink SHARP). It takes effect only "
                       "if every node has them",
                       &Cluster::nvls);
  Key<Transport> transport = add("transport", type::choice<Transport>(transport_names),
                                 "The protocol of the network between nodes", &Cluster::transport);
  Key<Field> fabric = add("fabric", type::field(fabric_form()), "The network between nodes");
  Key<Field> sites = add("sites", type::field(sites_form()),
                         "Several data centres: equal fabrics, joined by long links");
  Key<Field> faults = add("faults", type::field(form::list_of(fault_form())).or_else(Value::list()),
                          "Slow or dead parts");
  Key<Prices> prices =
      add("prices", prices_type(), "For a cost in results, in any one currency", &Cluster::prices);
  Key<PowerFigures> power =
      add("power", power_type(), "What each part draws, for watts in results", &Cluster::power);
  Key<ScaleUpDesign> scale_up =
      add("scale_up", scale_up_type(), "How an NVLink domain is built, for counting its parts",
          &Cluster::scale_up);
  Key<bool> projected =
      add("projected", type::flag().or_else(false),
          "Whether results warn that the figures are announced, not measured", &Cluster::projected);
};

/// Like read_cluster(section), for a section that may also hold the keys of an extended table.
Cluster read_cluster(const Field& section, const ClusterKeys& keys);

}  // namespace weft::topology
