#include "topology/node_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::topology {
namespace {

constexpr int most_parts = 1024;

NodeLink::End read_end(const Field& field, const NodeSpec& node) {
  struct Part {
    std::string_view prefix;
    VertexKind kind;
    int count;
  };
  for (const Part& part : {Part{"gpu", VertexKind::gpu, node.gpus_per_node},
                           Part{"nic", VertexKind::nic, node.nics_per_node},
                           Part{"pcie", VertexKind::pcie_switch, most_parts},
                           Part{"host", VertexKind::host, most_parts}}) {
    const auto index = numbered(field.text(), part.prefix);
    if (index && *index < part.count) return {part.kind, *index};
  }
  field.fail(fmt::format("a node has no '{}'; valid: gpu0 to gpu{}, nic0 to nic{}, pcieN, hostN",
                         field.text(), node.gpus_per_node - 1, node.nics_per_node - 1));
}

NodeLink read_link(const Field& entry, const NodeSpec& node) {
  entry.allow_keys({"from", "to", "bandwidth"});
  const NodeLink link{read_end(entry["from"], node), read_end(entry["to"], node),
                      entry["bandwidth"].rate()};
  if (link.from == link.to) entry.fail("a link needs two different ends");
  return link;
}

}  // namespace

NodeSpec read_node(const Field& section) {
  NodeSpec node;
  node.gpus_per_node = section["gpus_per_node"].integer(1, 256);
  node.nodes_per_domain = section["nodes_per_domain"].integer(1, 1 << 20);
  node.nvlink = section["nvlink"].or_else("switch").choice<NvlinkWiring>(nvlink_wiring_names);
  if (node.nodes_per_domain > 1 && node.nvlink != NvlinkWiring::switched) {
    section["nvlink"].fail(
        "a domain of several nodes needs 'switch'; or set nodes_per_domain to 1");
  }
  node.nvlink_bandwidth = section["nvlink_bandwidth"].rate();
  node.pcie_bandwidth = section["pcie_bandwidth"].rate();
  node.host_bandwidth = section["host_bandwidth"].rate();
  node.nics_per_node = section["nics_per_node"]
                           .or_else(node.gpus_per_node)
                           .integer(1, std::max(32, 4 * node.gpus_per_node));
  node.nic_bandwidth = section["nic_bandwidth"].rate();
  node.where = section["node_links"].where();
  if (section["node_links"].present()) {
    for (const Field& entry : section["node_links"].items()) {
      node.links.push_back(read_link(entry, node));
    }
  }
  return node;
}

}  // namespace weft::topology
