#include "topology/import/node_draft.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"

namespace weft::topology {

void NodeDraft::connect(int line, const std::string& from, const std::string& to, Rate bandwidth) {
  out_.append(line, "node_links", link_entry(from, to, bandwidth));
}

std::string NodeDraft::add_host(int line) {
  constexpr int most_hosts = 64;  // each is linked to every other
  if (hosts_ == most_hosts) {
    out_.fail(line, fmt::format("this node has more than {} CPUs, the limit", most_hosts));
  }
  std::string name = fmt::format("host{}", hosts_);
  for (int other = 0; other < hosts_; ++other) {
    out_.lacks("the rate between CPUs (host_bandwidth)");
    connect(line, fmt::format("host{}", other), name,
            keys_of<NodeKeys>().host_bandwidth.read(out_.given()));
  }
  ++hosts_;
  return name;
}

std::string NodeDraft::add_switch(int line, const std::string& parent, Rate bandwidth) {
  std::string name = fmt::format("pcie{}", switches_++);
  connect(line, name, parent, bandwidth);
  return name;
}

void NodeDraft::add_gpu(int line, const std::string& parent, Rate bandwidth) {
  connect(line, fmt::format("gpu{}", gpu_parents_.size()), parent, bandwidth);
  gpu_parents_.push_back(parent);
}

void NodeDraft::add_nic(int line, const std::string& parent, Rate bandwidth) {
  connect(line, fmt::format("nic{}", nics_++), parent, bandwidth);
}

void NodeDraft::omit_nvswitch(int line) {
  out_.set(line, "nvlink", "none");
  out_.set(line, "nvls", false);
  out_.set(line, "nodes_per_domain", 1);
}

void NodeDraft::add_nvlink(int line, int gpu, int peer, Rate bandwidth) {
  connect(line, fmt::format("gpu{}", gpu), fmt::format("gpu{}", peer), bandwidth);
}

void NodeDraft::finish(int line) {
  const int gpus = static_cast<int>(gpu_parents_.size());
  if (gpus == 0) out_.fail(line, "the file describes no GPU");
  if (nics_ == 0) {
    const int nics = keys_of<NodeKeys>().nics_per_node.read(out_.given(), gpus);
    for (int nic = 0; nic < nics; ++nic) {
      add_nic(line, gpu_parents_[nic * gpus / nics],
              keys_of<NodeKeys>().pcie_bandwidth.read(out_.given()));
    }
    out_.note(fmt::format("it lists no NIC, so a node is given {} (nics_per_node) beside its GPUs",
                          counted(nics, "NIC")));
  }
  out_.set(line, "gpus", gpus);
  out_.set(line, "gpus_per_node", gpus);
  out_.set(line, "nics_per_node", nics_);
  out_.lacks("the fabric between nodes");
}

}  // namespace weft::topology
