#include "topology/node_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"

namespace weft::topology {
namespace {

constexpr int most_parts = 1024;

struct NodeLinkKeys : KeyTable {
  static Type<Field> part() {
    return type::field(form::pattern("^(gpu|nic|pcie|host)[0-9]+$")).required();
  }

  Key<Field> from = add("from", part(), "gpuN, nicN, pcieN or hostN");
  Key<Field> to = add("to", part(), "gpuN, nicN, pcieN or hostN");
  Key<Rate> bandwidth = add("bandwidth", type::rate().required(), "In each direction");
};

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
  const NodeLinkKeys& keys = keys_of<NodeLinkKeys>();
  keys.check(entry);
  const NodeLink link{read_end(entry[keys.from], node), read_end(entry[keys.to], node),
                      keys.bandwidth.read(entry)};
  if (link.from == link.to) entry.fail("a link needs two different ends");
  return link;
}

}  // namespace

Form node_link_form() {
  return form::section<NodeLinkKeys>();
}

bool NodeSpec::lists_pcie_tree() const {
  return !std::ranges::all_of(links, &NodeLink::is_nvlink);
}

NodeSpec read_node(const Field& section) {
  const NodeKeys& keys = keys_of<NodeKeys>();
  NodeSpec node;
  keys.fill(section, node);
  if (node.nodes_per_domain > 1 && node.nvlink != NvlinkWiring::switched) {
    section[keys.nvlink].fail(
        "a domain of several nodes needs 'switch'; or set nodes_per_domain to 1");
  }
  node.nics_per_node = section[keys.nics_per_node]
                           .or_else(node.gpus_per_node)
                           .integer(1, std::max(32, 4 * node.gpus_per_node));
  const Field links = section[keys.node_links];
  node.where = links.where();
  if (links.present()) {
    for (const Field& entry : links.items()) node.links.push_back(read_link(entry, node));
  }
  return node;
}

}  // namespace weft::topology
