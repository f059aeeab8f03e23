#pragma once

#include "core/value.hpp"
#include "topology/survey/switch_map.hpp"

namespace weft::topology {

/// The document from which a cluster is drawn. It holds a `title`, perhaps a `note`, and one of:
///
/// - `node`, if there is only one: its `parts`, each with a `name` and a `kind`, and their `links`.
/// - `network`: `gpus_by_node`, `switches`, `access` and `trunks`, as in a SwitchMap. A direct one
///   also has `direct`, with its family's DrawingHints. `domains` lists runs of NVLink domains in
///   the order of their nodes.
///
/// Links are written by write_trunks (core/trunk.hpp).
Value make_blueprint(const Fabric& fabric, const SwitchMap& map);

/// By vertex: the place in the blueprint that holds it, or -1. The places of a `node` are its
/// parts. Those of a `network` are its nodes, then its switches, then the NVLink domain of each
/// node.
std::vector<int> places_of_vertices(const Fabric& fabric, const SwitchMap& map);
inline int place_of_domain(const SwitchMap& map, int node) {
  return map.nodes() + static_cast<int>(map.switches.size()) + node;
}

}  // namespace weft::topology
