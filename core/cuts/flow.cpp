#include "core/cuts/flow.hpp"

#include <algorithm>
#include <numeric>

namespace weft::inline core {

Flow::Flow(const CutGraph& graph)
    : first_(graph.vertices + 1),
      arcs_(2 * graph.edges.size()),
      supply_(graph.vertices),
      distance_(graph.vertices, -1) {
  for (const CutGraph::Edge& edge : graph.edges) {
    ++first_[edge.a + 1];
    ++first_[edge.b + 1];
    negligible_ = std::max(negligible_, 1e-14 * edge.capacity);
  }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  next_arc_ = first_;
  for (const CutGraph::Edge& edge : graph.edges) {
    const int at_a = next_arc_[edge.a]++;
    const int at_b = next_arc_[edge.b]++;
    arcs_[at_a] = {edge.b, at_b, edge.capacity};
    arcs_[at_b] = {edge.a, at_a, edge.capacity};
  }
}

void Flow::change(double& place, double value) {
  journal_.emplace_back(&place, std::exchange(place, value));
}

void Flow::undo(std::size_t mark) {
  for (; journal_.size() > mark; journal_.pop_back())
    *journal_.back().first = journal_.back().second;
}

// Dinic's method, except that one round draws on supply at every distance.
double Flow::pull(std::span<const int> sinks, double want) {
  double room = 0;
  for (const int sink : sinks) {
    for (const Arc& arc : arcs_of(sink)) room += arc.room;
  }
  double got = 0;
  while (want - got > negligible_ && find_supply(sinks, std::min(want, room) - got)) {
    const double before = got;
    for (const int sink : sinks) got += draw(sink, want - got);
    if (got == before) break;  // what is left is lost in rounding
  }
  return got;
}

/// Searches outwards from the sinks, until the supply in view might be enough.
bool Flow::find_supply(std::span<const int> sinks, double want) {
  for (const int vertex : reached_) distance_[vertex] = -1;
  reached_.clear();
  const auto reach = [this](int vertex, int distance) {
    distance_[vertex] = distance;
    next_arc_[vertex] = first_[vertex];
    reached_.push_back(vertex);
  };
  for (const int sink : sinks) reach(sink, 0);

  double in_view = 0;
  for (std::size_t i = 0; i < reached_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const int vertex = reached_[i];
    if (distance_[vertex] > 0 && supply_[vertex] == endless) continue;
    for (const Arc& arc : arcs_of(vertex)) {
      ++work_;
      if (arc.room <= negligible_ || distance_[arc.peer] >= 0) continue;
      reach(arc.peer, distance_[vertex] + 1);
      if (supply_[arc.peer] <= negligible_) continue;
      in_view += std::min(supply_[arc.peer], arc.room);
      if (in_view >= want) return true;
    }
  }
  return in_view > 0;
}

/// A vertex gives its own supply, and asks those one step further out for the rest.
double Flow::draw(int sink, double want) {
  requests_.assign(1, {sink, want, 0});
  while (true) {
    const Request request = requests_.back();
    const double lacking = request.want - request.got;
    int& next = next_arc_[request.vertex];
    if (lacking > negligible_ && next < first_[request.vertex + 1]) {
      const Arc& arc = arcs_[next];
      if (arc.room <= negligible_ || distance_[arc.peer] != distance_[request.vertex] + 1) {
        ++next;
        continue;
      }
      const double asked = std::min(lacking, arc.room);
      const double own = std::min(asked, supply_[arc.peer]);
      if (own > 0) change(supply_[arc.peer], supply_[arc.peer] - own);
      requests_.push_back({arc.peer, asked, own});
      continue;
    }

    requests_.pop_back();
    if (requests_.empty()) return request.got;
    Request& asker = requests_.back();
    Arc& arc = arcs_[next_arc_[asker.vertex]];
    if (request.got > 0) {
      change(arc.room, arc.room - request.got);
      change(arcs_[arc.opposite].room, arcs_[arc.opposite].room + request.got);
    }
    asker.got += request.got;
    if (asker.want - asker.got > negligible_) ++next_arc_[asker.vertex];
  }
}

}  // namespace weft::inline core
