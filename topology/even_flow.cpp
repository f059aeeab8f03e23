#include "topology/even_flow.hpp"

#include <algorithm>
#include <ranges>

namespace weft::topology {
namespace {

/// What is left below this share of an amount is only rounding.
constexpr double flow_dust = 1e-9;

}  // namespace

void EvenFlow::clear() {
  arcs_.clear();
  earlier_way_.clear();
  last_way_.assign(2, -1);
  total_ = 0;
}

int EvenFlow::add_vertex() {
  last_way_.push_back(-1);
  return vertices() - 1;
}

void EvenFlow::connect(int from, int to, double capacity, int label) {
  arcs_.push_back({from, to, label, capacity});
  for (const int start : {from, to}) {
    earlier_way_.push_back(std::exchange(last_way_[start], static_cast<int>(earlier_way_.size())));
  }
}

int EvenFlow::end_of(int way) const {
  return way % 2 == 0 ? arcs_[way / 2].to : arcs_[way / 2].from;
}

double EvenFlow::room(int way) const {
  const Arc& arc = arcs_[way / 2];
  if (way % 2 == 1) return arc.flow;
  return arc.flow < arc.capacity * (1 - flow_dust) ? arc.capacity - arc.flow : 0;
}

void EvenFlow::push(int way, double amount) {
  double& flow = arcs_[way / 2].flow;
  if (way % 2 == 0) {
    flow += amount;
  } else {
    flow = amount < flow * (1 - flow_dust) ? flow - amount : 0;
  }
}

bool EvenFlow::carries(double rate) const {
  return total_ >= rate * (1 - flow_dust);
}

void EvenFlow::fill(double enough, double most) {
  while (!carries(enough) && measure_from_sink()) push_round(most - total_);
}

/// Finds each vertex's distance by ways with room, and a guess at what the shortest can carry,
/// which counts a link twice if two of them share it. Returns whether the source has a way.
bool EvenFlow::measure_from_sink() {
  distance_.assign(vertices(), -1);
  width_.assign(vertices(), 0);
  order_.assign(1, sink);
  distance_[sink] = 0;
  for (std::size_t i = 0; i < order_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const int here = order_[i];
    if (here == source) {
      order_.resize(i + 1);
      return true;
    }
    for (int back = last_way_[here]; back >= 0; back = earlier_way_[back]) {
      const int there = end_of(back);
      if (room(back ^ 1) == 0) continue;
      if (distance_[there] < 0) {
        distance_[there] = distance_[here] + 1;
        order_.push_back(there);
      }
      if (distance_[there] != distance_[here] + 1) continue;
      // A narrow last link must not make the ways that lead to it look alike.
      width_[there] += here == sink ? unlimited : std::min(room(back ^ 1), width_[here]);
    }
  }
  return false;
}

void EvenFlow::push_round(double most) {
  share_.assign(vertices(), 0);
  share_[source] = 1;
  parts_.clear();
  double amount = most;
  for (const int here : order_ | std::views::reverse) {
    if (share_[here] == 0 || here == sink) continue;
    for (int way = last_way_[here]; way >= 0; way = earlier_way_[way]) {
      const int next = end_of(way);
      if (distance_[next] != distance_[here] - 1 || room(way) == 0) continue;
      const double part =
          share_[here] * (next == sink ? 1 : std::min(room(way), width_[next]) / width_[here]);
      share_[next] += part;
      parts_.emplace_back(way, part);
      if (part > 0) amount = std::min(amount, room(way) / part);
    }
  }
  for (const auto& [way, part] : parts_) push(way, amount * part);
  total_ += amount;
}

/// Orders the vertices along the flow. Returns false if a cycle leaves some waiting.
bool EvenFlow::sort_vertices() {
  waiting_.assign(vertices(), 0);
  for (const Arc& arc : arcs_) waiting_[arc.to] += arc.flow > 0 ? 1 : 0;
  order_.clear();
  for (int vertex = 0; vertex < vertices(); ++vertex) {
    if (waiting_[vertex] == 0) order_.push_back(vertex);
  }
  for (std::size_t i = 0; i < order_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (int way = last_way_[order_[i]]; way >= 0; way = earlier_way_[way]) {
      if (way % 2 == 0 && room(way ^ 1) > 0 && --waiting_[end_of(way)] == 0)
        order_.push_back(end_of(way));
    }
  }
  return std::ssize(order_) == vertices();
}

void EvenFlow::cancel_cycle() {
  // Every waiting vertex is fed by another, so a walk against the flow comes round.
  std::vector<int> back(vertices(), -1);
  auto start = static_cast<int>(std::ranges::max_element(waiting_) - waiting_.begin());
  while (back[start] < 0) {
    int way = last_way_[start];
    while (way % 2 == 0 || room(way) == 0 || waiting_[end_of(way)] == 0) way = earlier_way_[way];
    back[start] = way;
    start = end_of(way);
  }
  std::vector<int> cycle{back[start]};
  while (end_of(cycle.back()) != start) cycle.push_back(back[end_of(cycle.back())]);
  double least = unlimited;
  for (const int way : cycle) least = std::min(least, room(way));
  for (const int way : cycle) push(way, least);
}

std::vector<EvenFlow::Arc> EvenFlow::used_arcs() {
  while (!sort_vertices()) cancel_cycle();
  // Rounding can leave a trace of flow that comes from nowhere, or leads nowhere.
  std::vector<Arc> used;
  used.reserve(arcs_.size());
  std::vector<bool> joined(vertices());
  joined[source] = true;
  for (const int here : order_) {
    for (int way = last_way_[here]; way >= 0 && joined[here]; way = earlier_way_[way]) {
      if (way % 2 == 1 || room(way ^ 1) == 0) continue;
      used.push_back(arcs_[way / 2]);
      joined[end_of(way)] = true;
    }
  }
  joined.assign(vertices(), false);
  joined[sink] = true;
  for (const Arc& arc : used | std::views::reverse) {
    if (joined[arc.to]) joined[arc.from] = true;
  }
  std::erase_if(used, [&joined](const Arc& arc) { return !joined[arc.to]; });
  return used;
}

}  // namespace weft::topology
