#include "topology/survey/blueprint.hpp"

#include <array>

#include "core/field.hpp"
#include "topology/family.hpp"
#include "topology/survey/scale_up.hpp"

namespace weft::topology {
namespace {

/// In the order of VertexKind.
constexpr std::array<std::string_view, 5> part_kinds{"gpu", "nvswitch", "pcie", "host", "nic"};

Value list_of_integers(const std::vector<int>& integers) {
  Value list = Value::list();
  for (const int integer : integers) list.push(integer);
  return list;
}

Value node_blueprint(const Fabric& fabric, const std::vector<int>& part_of) {
  const Graph& graph = fabric.graph();
  Value node = Value::map();
  Value& parts = node.set("parts", Value::list());
  for (VertexId id = 0; id < std::ssize(graph.vertices); ++id) {
    if (part_of[id] < 0) continue;
    const std::string name = fabric.vertex_name(id);
    Value& part = parts.push(Value::map());
    part.set("name", name.substr(name.find('/') + 1));
    part.set("kind", name_in(part_kinds, graph.vertices[id].kind));
  }
  std::vector<Trunk> links;
  for (const Link& link : graph.links) {
    if (link.from < link.to && part_of[link.from] >= 0 && part_of[link.to] >= 0) {
      links.push_back({part_of[link.from], part_of[link.to], 0, link.capacity});
    }
  }
  node.set("links", write_trunks(links));
  return node;
}

Value domains_blueprint(const Cluster& cluster) {
  Value domains = Value::list();
  for (const DomainRun& run : count_domains(cluster)) {
    Value& entry = domains.push(Value::map());
    entry.set("count", run.count);
    entry.set("nodes", run.nodes);
    entry.set("gpus", run.gpus);
    entry.set("gpu_bytes_per_s", run.gpu_bandwidth.bytes_per_second());
  }
  return domains;
}

Value network_blueprint(const SwitchMap& map, const Cluster& cluster) {
  Value network = Value::map();
  network.set("domains", domains_blueprint(cluster));
  network.set("gpus_by_node", list_of_integers(map.gpus_by_node));
  Value& switches = network.set("switches", Value::list());
  for (const SwitchMap::Switch& each : map.switches) {
    Value& entry = switches.push(Value::map());
    entry.set("name", each.name);
    entry.set("tier", each.tier);
    entry.set("count", each.count);
    if (each.rail >= 0) entry.set("rail", each.rail);
    if (each.is_border) entry.set("is_border", true);
  }
  network.set("access", write_trunks(map.access));
  network.set("trunks", write_trunks(map.trunks));
  const DrawingHints hints = cluster.fabric.shape->drawing_hints();
  if (map.is_direct() || !hints.board.empty()) {
    Value& direct = network.set("direct", Value::map());
    direct.set("grid", list_of_integers(hints.grid));
    direct.set("group", hints.group);
    direct.set("board", list_of_integers(hints.board));
  }
  return network;
}

}  // namespace

std::vector<int> places_of_vertices(const Fabric& fabric, const SwitchMap& map) {
  std::vector<int> places;
  int parts = 0;
  for (const Vertex& vertex : fabric.graph().vertices) {
    const int entry = map.switch_of_vertex[places.size()];
    if (map.nodes() == 1) {
      places.push_back(vertex.kind == VertexKind::network_switch ? -1 : parts++);
    } else {
      places.push_back(entry >= 0 ? map.nodes() + entry : vertex.node);
    }
  }
  return places;
}

Value make_blueprint(const Fabric& fabric, const SwitchMap& map) {
  Value blueprint = Value::map();
  blueprint.set("title", describe_cluster(fabric.cluster()));
  if (map.nodes() == 1) {
    blueprint.set("node", node_blueprint(fabric, places_of_vertices(fabric, map)));
  } else {
    blueprint.set("network", network_blueprint(map, fabric.cluster()));
    if (fabric.cluster().fabric.shape->awaits_traffic())
      blueprint.set("note", "The circuits are drawn laid evenly. A run lays them to suit its job.");
  }
  return blueprint;
}

}  // namespace weft::topology
