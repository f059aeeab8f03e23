#include "collectives/files/named_graph.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "collectives/bounds/team_graph.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::collectives {

using topology::VertexId;
using topology::VertexKind;

const NamedGraph& NamedGraph::of(const Team& team) {
  static constexpr char owner{};
  return team.remember(&owner, 0, [&team] { return NamedGraph(team); });
}

NamedGraph::NamedGraph(const Team& team) : team_(&team), fabric_(&team.fabric()) {
  for (int rank = 0; rank < team.size(); ++rank) exits_[fabric_->vertex_of(team.gpu(rank))];
  for (const LinkId pair : TeamGraph(team).links) {
    for (const LinkId id : {pair, topology::reverse(pair)})
      exits_[fabric_->link(id).from].push_back(id);
  }
  for (const auto& [vertex, exits] : exits_) by_name_.emplace(fabric_->vertex_name(vertex), vertex);
}

std::string NamedGraph::rank_name(int rank) const {
  return fabric_->gpu_name(team_->gpu(rank));
}

std::vector<NamedGraph::Link> NamedGraph::links() const {
  std::vector<Link> all;
  for (const auto& [vertex, exits] : exits_) {
    for (const LinkId id : exits) {
      const topology::Link& link = fabric_->link(id);
      all.push_back({fabric_->vertex_name(vertex), fabric_->vertex_name(link.to), link.capacity,
                     link.latency});
    }
  }
  return all;
}

void NamedGraph::refuse(const std::string& why) const {
  if (!fabric_->faults_applied().empty()) throw RunError(why + ", given the faults");
  throw InputError(why);
}

VertexId NamedGraph::vertex_named(const std::string& name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, vertex] : by_name_) names.push_back(known);
  const auto nearest = nearest_name(name, names);
  std::string why = fmt::format("'{}' is no part of the graph that joins these ranks", name);
  if (nearest) why += fmt::format(" (the nearest name is '{}')", *nearest);
  const std::vector<topology::Vertex>& vertices = fabric_->graph().vertices;
  if (std::ranges::any_of(vertices, &topology::Vertex::pooled))
    why += "; adaptive routing uses the switches above the leaves as one, so name only leaves";
  for (VertexId id = 0; id < std::ssize(vertices); ++id) {
    if (fabric_->vertex_name(id) == name) refuse(why);
  }
  throw InputError(why);
}

void NamedGraph::extend(VertexId from, VertexId to, topology::Route& route) const {
  // Outwards from the end. Neither a GPU nor a NIC joins two cables unless it is named.
  const auto passes = [this](VertexId vertex, LinkId onward, LinkId before) {
    const auto is_cable = [this](LinkId id) {
      return fabric_->link(id).kind == topology::LinkKind::network;
    };
    const VertexKind kind = fabric_->graph().vertices[vertex].kind;
    return kind != VertexKind::gpu &&
           (kind != VertexKind::nic || !is_cable(onward) || !is_cable(before));
  };
  std::set<VertexId> passed;
  for (const LinkUse& use : route.uses) {
    const VertexId vertex = fabric_->link(use.link).from;
    if (fabric_->graph().vertices[vertex].kind == VertexKind::network_switch) passed.insert(vertex);
  }
  if (passed.contains(to)) refuse(fmt::format("it passes {} twice", fabric_->vertex_name(to)));
  std::map<VertexId, int> hops{{to, 0}};
  std::vector<std::pair<VertexId, LinkId>> open{{to, no_link}};
  for (std::size_t i = 0; i < open.size() && !hops.contains(from); ++i) {
    const auto [vertex, onward] = open[i];
    for (const LinkId id : exits_.at(vertex)) {
      const VertexId next = fabric_->link(id).to;
      if (passed.contains(next) || (i > 0 && !passes(vertex, onward, id))) continue;
      if (hops.emplace(next, hops[vertex] + 1).second) open.emplace_back(next, id);
    }
  }
  if (!hops.contains(from)) {
    refuse(fmt::format("no way leads on from {} to {}", fabric_->vertex_name(from),
                       fabric_->vertex_name(to)));
  }
  follow(from, hops, route);
}

void NamedGraph::follow(VertexId from, const std::map<VertexId, int>& hops,
                        topology::Route& route) const {
  std::map<VertexId, double> shares{{from, 1}};
  for (int left = hops.at(from); left > 0; --left) {
    Time longest;
    for (const auto& [vertex, share] : std::exchange(shares, {})) {
      std::vector<LinkId> ways = exits_.at(vertex);
      std::erase_if(ways, [&](LinkId id) {
        const VertexId next = fabric_->link(id).to;
        const auto found = hops.find(next);
        const bool is_gpu = fabric_->graph().vertices[next].kind == VertexKind::gpu;
        return found == hops.end() || found->second != left - 1 || (is_gpu && left > 1);
      });
      Rate all;
      for (const LinkId id : ways) all = all + fabric_->link(id).capacity;
      for (const LinkId id : ways) {
        const topology::Link& link = fabric_->link(id);
        route.uses.push_back({id, share * (link.capacity / all)});
        shares[link.to] += route.uses.back().weight;
        longest = std::max(longest, link.latency);
      }
    }
    route.latency += longest;
  }
}

topology::Route NamedGraph::find(int from, int to, const Via& via) const {
  topology::Route route;
  VertexId at = fabric_->vertex_of(team_->gpu(from));
  for (const std::string& name : via) {
    const VertexId next = vertex_named(name);
    extend(std::exchange(at, next), next, route);
  }
  extend(at, fabric_->vertex_of(team_->gpu(to)), route);

  double into_network = 0;
  for (const LinkUse& use : route.uses) {
    const topology::Link& link = fabric_->link(use.link);
    const topology::Graph& graph = fabric_->graph();
    if (link.kind == topology::LinkKind::network &&
        graph.vertices[link.from].kind == VertexKind::nic)
      into_network += use.weight;
  }
  if (into_network > 1 + 1e-9)
    refuse("it leaves the network and enters it again, which takes two transfers");
  return route;
}

bool NamedGraph::is_usual(const Hop& hop, const topology::Route& named) const try {
  topology::Route usual;
  team_->route(team_->hop_by_rail(hop.from, hop.to), 0, usual);
  // Between switches, another connection might be hashed otherwise.
  const auto leaves_switch = [this](const LinkUse& use) {
    return fabric_->graph().vertices[fabric_->link(use.link).from].kind ==
           VertexKind::network_switch;
  };
  if (fabric_->hashes_routes() && std::ranges::count_if(usual.uses, leaves_switch) > 1)
    return false;
  std::map<LinkId, double> difference;
  for (const LinkUse& use : usual.uses) difference[use.link] += use.weight;
  for (const LinkUse& use : named.uses) difference[use.link] -= use.weight;
  return std::ranges::all_of(difference,
                             [](const auto& entry) { return std::abs(entry.second) < 1e-9; });
} catch (const RunError&) {  // routing finds no way
  return false;
}

Via NamedGraph::describe(const Hop& hop) const {
  topology::Route named;
  team_->route(hop, 0, named);
  if (is_usual(hop, named)) return {};
  Via via;
  for (VertexId last = -1; const LinkUse& use : named.uses) {
    const VertexId vertex = fabric_->link(use.link).to;
    // The packet backend builds the switches of a pool one by one, under other names.
    if (std::exchange(last, vertex) != vertex && !fabric_->graph().vertices[vertex].pooled)
      via.push_back(fabric_->vertex_name(vertex));
  }
  // That is the receiver, which is named only where nothing else could be.
  if (via.size() > 1) via.pop_back();
  return via;
}

}  // namespace weft::collectives
