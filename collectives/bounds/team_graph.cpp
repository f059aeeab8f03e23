#include "collectives/bounds/team_graph.hpp"

#include <algorithm>
#include <numeric>

namespace weft::collectives {

TeamGraph::TeamGraph(const Team& team) {
  const topology::Fabric& fabric = team.fabric();
  std::vector<topology::GpuId> gpus(team.size());
  for (int rank = 0; rank < team.size(); ++rank) gpus[rank] = team.gpu(rank);
  links = fabric.links_among(gpus);

  std::vector<int> number(fabric.graph().vertices.size(), -1);
  const auto vertex = [&](topology::VertexId id) {
    return number[id] >= 0 ? number[id] : (number[id] = vertices++);
  };
  for (const topology::GpuId gpu : gpus) terminals.push_back(vertex(fabric.vertex_of(gpu)));
  for (const LinkId id : links) {
    const topology::Link& link = fabric.link(id);
    edges.push_back({vertex(link.from), vertex(link.to), link.capacity.bytes_per_second()});
  }
}

TeamGraph join_domains(const TeamGraph& graph, const Team& team) {
  TeamGraph joined = graph;
  std::vector<int> stand_in(graph.vertices);
  std::iota(stand_in.begin(), stand_in.end(), 0);
  joined.terminals.clear();
  for (const Team::Domain& domain : team.domains()) {
    joined.terminals.push_back(graph.terminals[domain.ranks.front()]);
    for (const int rank : domain.ranks) stand_in[graph.terminals[rank]] = joined.terminals.back();
  }
  const topology::Graph& whole = team.fabric().graph();
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    const topology::Link& link = whole.links[graph.links[i]];
    const auto [a, b, capacity] = graph.edges[i];
    // A link to an NVSwitch is listed from its GPU, and the ranks are the first vertices.
    if (whole.vertices[link.to].kind == topology::VertexKind::nvswitch && a < team.size())
      stand_in[b] = stand_in[a];
  }
  for (CutGraph::Edge& edge : joined.edges) {
    edge = {stand_in[edge.a], stand_in[edge.b], edge.capacity};
  }
  return joined;
}

}  // namespace weft::collectives
