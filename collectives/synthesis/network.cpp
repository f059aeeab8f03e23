#include "collectives/synthesis/network.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <boost/pending/disjoint_sets.hpp>

#include "collectives/bounds/team_graph.hpp"
#include "core/errors.hpp"

namespace weft::collectives::synthesis {
namespace {

struct Strand {
  int a = 0;
  int b = 0;
  double capacity = 0;
  topology::Route route;
  bool gone = false;

  void turn() {
    std::swap(a, b);
    std::ranges::reverse(route.uses);
    for (LinkUse& use : route.uses) use.link = topology::reverse(use.link);
  }
};

/// Links side by side become one strand, which loads them by their capacities.
std::vector<Strand> bundle(const Team& team, const TeamGraph& graph) {
  std::vector<Strand> strands;
  std::map<std::pair<int, int>, std::size_t> between;
  for (std::size_t i = 0; const CutGraph::Edge& edge : graph.edges) {
    const LinkId id = graph.links[i++];
    const topology::Link& link = team.fabric().link(id);
    const auto [entry, added] = between.try_emplace(std::minmax(edge.a, edge.b), strands.size());
    if (added) strands.push_back({edge.a, edge.b});
    Strand& strand = strands[entry->second];
    const double capacity =
        edge.capacity * team.aids().efficiency.at(static_cast<std::size_t>(link.kind));
    strand.route.uses.push_back({strand.a == edge.a ? id : topology::reverse(id), capacity});
    strand.route.latency = std::max(strand.route.latency, link.latency);
    strand.capacity += capacity;
  }
  for (Strand& strand : strands) {
    for (LinkUse& use : strand.route.uses) use.weight /= strand.capacity;
  }
  return strands;
}

/// Drops dead ends, and joins strands at the vertices where only two meet.
void shorten(std::vector<Strand>& strands, int ranks, int vertices) {
  std::vector<std::vector<Strand*>> at(vertices);
  for (Strand& strand : strands) {
    at[strand.a].push_back(&strand);
    at[strand.b].push_back(&strand);
  }
  std::vector<int> open(vertices - ranks);
  std::iota(open.rbegin(), open.rend(), ranks);
  const auto drop = [&open](Strand& strand) {
    strand.gone = true;
    open.insert(open.end(), {strand.a, strand.b});
  };
  while (!open.empty()) {
    const int vertex = open.back();
    open.pop_back();
    std::vector<Strand*>& here = at[vertex];
    std::erase_if(here, [](const Strand* strand) { return strand->gone; });
    if (vertex < ranks || here.empty() || here.size() > 2) continue;
    Strand& first = *here.front();
    Strand& second = *here.back();
    here.clear();
    if (first.b != vertex) first.turn();
    if (&first != &second && second.a != vertex) second.turn();
    if (&first == &second || first.a == second.b) {
      drop(first);
      drop(second);
      continue;
    }
    first.b = second.b;
    first.capacity = std::min(first.capacity, second.capacity);
    first.route.latency += second.route.latency;
    std::ranges::copy(second.route.uses, std::back_inserter(first.route.uses));
    second.gone = true;
    at[first.b].push_back(&first);
  }
  std::erase_if(strands, [](const Strand& strand) { return strand.gone; });
}

}  // namespace

Network::Network(const Team& team, Time longest) {
  const topology::Graph& whole = team.fabric().graph();
  const TeamGraph links(team);
  std::vector<Strand> strands = bundle(team, links);
  std::erase_if(strands,
                [longest](const Strand& strand) { return strand.route.latency > longest; });
  shorten(strands, team.size(), links.vertices);

  graph_ = {.vertices = team.size(), .terminals = links.terminals};
  std::vector<int> number = links.terminals;
  number.resize(links.vertices, -1);
  std::vector<bool> in_node(team.size());
  const auto vertex = [&](int old, topology::VertexId id) {
    if (number[old] >= 0) return number[old];
    in_node.push_back(whole.vertices[id].kind != topology::VertexKind::network_switch);
    return number[old] = graph_.vertices++;
  };
  for (Strand& strand : strands) {
    const int a = vertex(strand.a, whole.links[strand.route.uses.front().link].from);
    const int b = vertex(strand.b, whole.links[strand.route.uses.back().link].to);
    graph_.edges.push_back({a, b, strand.capacity});
    routes_.push_back(std::move(strand.route));
  }
  connect_states(team.fabric(), in_node);
  const auto is_alone = [this](int rank) { return arcs_in_[rank].empty(); };
  if (std::ranges::any_of(graph_.terminals, is_alone)) throw RunError(no_route);
}

void Network::connect_states(const topology::Fabric& fabric, const std::vector<bool>& in_node) {
  const auto is_cable = [&fabric](const LinkUse& use) {
    return fabric.link(use.link).kind == topology::LinkKind::network;
  };
  std::vector<bool> remote;
  for (const topology::Route& route : routes_)
    remote.push_back(std::ranges::any_of(route.uses, is_cable));

  const auto is_switch = [&](int vertex) { return vertex >= ranks() && !in_node[vertex]; };
  for (const CutGraph::Edge& edge : graph_.edges) {
    const bool is_trunk = is_switch(edge.a) && is_switch(edge.b);
    const Reach otherwise = remote[reaches_.size()] ? Reach::to_network : Reach::in_nodes;
    reaches_.push_back(is_trunk ? Reach::between_switches : otherwise);
  }

  // A vertex's own number is its state on the way out.
  std::vector<int> inbound(graph_.vertices);
  int count = graph_.vertices;
  for (int vertex = 0; vertex < graph_.vertices; ++vertex)
    inbound[vertex] = in_node[vertex] ? count++ : vertex;
  arcs_in_.resize(count);
  arcs_out_.resize(count);
  const auto connect = [this](int from, int to, Way way) {
    arcs_out_[from].push_back({to, way});
    arcs_in_[to].push_back({from, way});
  };
  for (Way way = 0; way < ways(); ++way) {
    const CutGraph::Edge& edge = graph_.edges[way / 2];
    const auto [from, to] = way % 2 == 0 ? std::pair(edge.a, edge.b) : std::pair(edge.b, edge.a);
    connect(from, remote[way / 2] ? inbound[to] : to, way);
    if (in_node[from] && !remote[way / 2]) connect(inbound[from], inbound[to], way);
  }
}

Network Network::narrowed(Reach reach, double capacity) const {
  Network narrow = *this;
  for (std::size_t i = 0; CutGraph::Edge & edge : narrow.graph_.edges) {
    if (reaches_[i++] == reach) edge.capacity = std::min(edge.capacity, capacity);
  }
  return narrow;
}

topology::Route Network::route(std::span<const Way> path) const {
  topology::Route whole;
  for (const Way way : path) {
    Strand strand{.route = routes_[way / 2]};
    if (way % 2 == 1) strand.turn();
    std::ranges::copy(strand.route.uses, std::back_inserter(whole.uses));
    whole.latency += strand.route.latency;
  }
  return whole;
}

std::optional<Time> longest_link_needed(const Team& team) {
  const TeamGraph graph(team);
  std::map<Time, std::vector<CutGraph::Edge>> by_length;
  for (const Strand& strand : bundle(team, graph))
    by_length[std::max(10_us, strand.route.latency)].push_back({strand.a, strand.b});
  boost::disjoint_sets_with_storage<> pieces(graph.vertices);
  const auto is_joined = [&pieces](int rank) {
    return pieces.find_set(rank) == pieces.find_set(0);
  };
  for (const auto& [length, edges] : by_length) {
    for (const CutGraph::Edge& edge : edges) pieces.union_set(edge.a, edge.b);
    if (length < by_length.rbegin()->first && std::ranges::all_of(graph.terminals, is_joined))
      return length;
  }
  return std::nullopt;
}

}  // namespace weft::collectives::synthesis
