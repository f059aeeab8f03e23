#include "core/cuts/cuts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <queue>

#include <boost/pending/disjoint_sets.hpp>

#include "core/hash.hpp"
#include "core/partition.hpp"

namespace weft::inline core {
namespace {

/// Cuts that differ by less are equal, but for rounding.
constexpr double tolerance = 1e-9;

bool is_spent(const Flow& flow, const CutGraph& graph, std::int64_t other_work = 0) {
  return flow.work() + other_work > 20'000'000 + 20 * std::ssize(graph.edges);
}

Parts no_parts(const CutGraph& graph) {
  return {std::vector(graph.vertices, Parts::none), 0};
}

void add_part(Parts& parts, std::span<const int> vertices) {
  for (const int vertex : vertices) parts.part_of[vertex] = parts.count;
  ++parts.count;
}

Parts one_part(const CutGraph& graph, std::span<const int> vertices) {
  Parts parts = no_parts(graph);
  add_part(parts, vertices);
  return parts;
}

Parts around_first_terminal(const CutGraph& graph) {
  return isolate(graph, std::array{std::vector{graph.terminals.front()}});
}

/// The sets of terminals that are better kept together when each part earns `price`: the Dilworth
/// truncation of the cut function (Cunningham, 1985). In turn, each terminal draws all that it can
/// from those still to come, joins the earlier ones that its least cut holds, and is given `price`
/// to pass on.
std::vector<std::vector<int>> sets_at_price(const CutGraph& graph, Flow& flow, double price) {
  boost::disjoint_sets_with_storage<> joined(graph.vertices);
  std::vector<bool> done(graph.vertices);
  for (const int terminal : graph.terminals) flow.set_supply(terminal, Flow::endless);
  for (const int& terminal : graph.terminals) {
    if (is_spent(flow, graph)) return {};
    flow.pull({&terminal, 1});
    for (const int vertex : flow.reached()) {
      if (done[vertex]) joined.union_set(vertex, terminal);
    }
    done[terminal] = true;
    flow.set_supply(terminal, price);
  }
  std::vector<std::vector<int>> sets(graph.vertices);
  for (const int terminal : graph.terminals) sets[joined.find_set(terminal)].push_back(terminal);
  std::erase_if(sets, [](const std::vector<int>& set) { return set.empty(); });
  return sets;
}

/// Branch and bound. The flow between the terminals that have sides can only grow as more get one.
class SideSearch {
 public:
  SideSearch(const CutGraph& graph, const Crossing& crossing, double known)
      : graph_(graph),
        crossing_(crossing),
        flow_(graph),
        sides_(graph.terminals.size(), Side::open),
        best_(known) {}

  Parts run() {
    try_side(0, Side::inside, 0);
    if (best_inside_.empty()) return no_parts(graph_);
    return isolate(graph_, {&best_inside_, 1});
  }

 private:
  void try_side(std::size_t index, Side side, double capacity) {
    const std::size_t mark = flow_.mark();
    sides_[index] = side;
    if (side == Side::inside) inside_.push_back(graph_.terminals[index]);
    if (side == Side::outside) flow_.set_supply(graph_.terminals[index], Flow::endless);
    // Beyond this much capacity the cut is of no interest.
    const double crossing = crossing_.most(sides_);
    crossing_work_ += crossing_.work;
    const double limit = crossing / best_ / (1 + tolerance);
    if (capacity < limit) capacity += flow_.pull(inside_, limit - capacity);
    if (capacity < limit * (1 - tolerance) && !is_spent(flow_, graph_, crossing_work_)) {
      if (index + 1 == sides_.size()) {
        best_ = crossing / capacity;
        best_inside_ = inside_;
      } else {
        try_side(index + 1, Side::inside, capacity);
        try_side(index + 1, Side::outside, capacity);
      }
    }
    if (side == Side::inside) inside_.pop_back();
    sides_[index] = Side::open;
    flow_.undo(mark);
  }

  const CutGraph& graph_;
  const Crossing& crossing_;
  Flow flow_;
  std::vector<Side> sides_;
  std::vector<int> inside_;
  double best_;
  std::vector<int> best_inside_;
  std::int64_t crossing_work_ = 0;
};

}  // namespace

std::vector<double> capacities_around(const CutGraph& graph, const Parts& parts) {
  std::vector<double> capacities(parts.count);
  for (const CutGraph::Edge& edge : graph.edges) {
    if (parts.part_of[edge.a] == parts.part_of[edge.b]) continue;
    for (const int part : {parts.part_of[edge.a], parts.part_of[edge.b]}) {
      if (part != Parts::none) capacities[part] += edge.capacity;
    }
  }
  return capacities;
}

// The smallest of such cuts never overlap.
Parts isolate(const CutGraph& graph, std::span<const std::vector<int>> sets) {
  Flow flow(graph);
  for (const int terminal : graph.terminals) flow.set_supply(terminal, Flow::endless);
  flow.commit();
  Parts parts = no_parts(graph);
  for (const std::vector<int>& set : sets) {
    flow.pull(set);
    add_part(parts, flow.reached());
    flow.undo(0);
  }
  return parts;
}

std::vector<int> distinct_terminals(const CutGraph& graph) {
  // Colours can miss a difference, so a graph that is quick anyway does without them.
  if (graph.terminals.size() <= 128) return graph.terminals;
  std::vector<std::uint64_t> colours(graph.vertices, hash_of(0));
  for (const int terminal : graph.terminals) colours[terminal] = hash_of(1);
  colours[graph.terminals.front()] = hash_of(2);

  constexpr int most_rounds = 32;
  Partition classes;
  for (int round = 0, before = -1; round < most_rounds && classes.classes() > before; ++round) {
    before = classes.classes();
    std::vector<std::uint64_t> next = colours;
    for (const CutGraph::Edge& edge : graph.edges) {
      const auto capacity = std::bit_cast<std::uint32_t>(static_cast<float>(edge.capacity));
      next[edge.a] += hash_of(colours[edge.b] + capacity);
      next[edge.b] += hash_of(colours[edge.a] + capacity);
    }
    std::ranges::transform(next, colours.begin(), hash_of<std::uint64_t>);
    classes = partition_by(colours);
  }
  std::vector<int> distinct;
  std::vector<bool> seen(classes.classes());
  for (const int terminal : graph.terminals) {
    if (!seen[classes.class_of[terminal]]) distinct.push_back(terminal);
    seen[classes.class_of[terminal]] = true;
  }
  return distinct;
}

// In this and the next, a sink that has been tried becomes a source, since every cut that holds it
// has then been seen. Later sinks thus find their supply close by.
Parts least_cut(const CutGraph& graph, std::span<const int> sinks) {
  Parts best = around_first_terminal(graph);
  double least = capacities_around(graph, best).front();
  Flow flow(graph);
  for (std::size_t i = 1; i < sinks.size() && !is_spent(flow, graph); ++i) {
    flow.set_supply(sinks[i - 1], Flow::endless);
    flow.commit();
    if (const double got = flow.pull(sinks.subspan(i, 1), least); got < least * (1 - tolerance)) {
      least = got;
      best = one_part(graph, flow.reached());
    }
    flow.undo(0);
  }
  return best;
}

// If every terminal offers x, a sink can draw all that the others offer unless some cut has less
// than x for each terminal outside it. That cut gives the next x (Zhao et al., ForestColl, 2024).
Parts least_cut_per_terminal(const CutGraph& graph, std::span<const int> sinks) {
  const auto per_terminal = [&graph](const Parts& parts) {
    const auto outside = std::ranges::count(graph.terminals, Parts::none,
                                            [&](int terminal) { return parts.part_of[terminal]; });
    return capacities_around(graph, parts).front() / static_cast<double>(outside);
  };
  Parts best = around_first_terminal(graph);
  double offer = per_terminal(best);
  Flow flow(graph);
  for (const int terminal : graph.terminals) flow.set_supply(terminal, offer);
  for (std::size_t i = 0; i < sinks.size() && !is_spent(flow, graph);) {
    flow.commit();
    const double want = offer * static_cast<double>(graph.terminals.size() - 1);
    const bool fell_short = flow.pull(sinks.subspan(i, 1), want) < want * (1 - tolerance);
    flow.undo(0);
    if (Parts cut = fell_short ? one_part(graph, flow.reached()) : Parts();
        fell_short && per_terminal(cut) < offer) {
      best = std::move(cut);
      offer = per_terminal(best);
      for (const int terminal : graph.terminals) flow.set_supply(terminal, offer);
      for (const int tried : sinks.first(i)) flow.set_supply(tried, Flow::endless);
    } else {
      flow.set_supply(sinks[i++], Flow::endless);
    }
  }
  return best;
}

Parts weakest_partition(const CutGraph& graph, double known) {
  Parts best = no_parts(graph);
  Flow flow(graph);
  while (true) {
    const std::vector<std::vector<int>> sets = sets_at_price(graph, flow, known);
    flow.undo(0);
    if (sets.size() < 2) return best;
    Parts parts = isolate(graph, sets);
    const std::vector<double> capacities = capacities_around(graph, parts);
    const double ratio = std::reduce(capacities.begin(), capacities.end()) / (parts.count - 1);
    if (ratio >= known * (1 - tolerance)) return best;
    known = ratio;
    best = std::move(parts);
  }
}

Parts most_crowded_cut(const CutGraph& graph, const Crossing& crossing, double known) {
  return SideSearch(graph, crossing, known).run();
}

std::vector<int> grow_region(const CutGraph& graph) {
  std::vector<std::vector<std::pair<int, double>>> neighbours(graph.vertices);
  std::vector<double> total(graph.vertices);
  for (const CutGraph::Edge& edge : graph.edges) {
    neighbours[edge.a].emplace_back(edge.b, edge.capacity);
    neighbours[edge.b].emplace_back(edge.a, edge.capacity);
    total[edge.a] += edge.capacity;
    total[edge.b] += edge.capacity;
  }
  std::vector<bool> is_terminal(graph.vertices);
  for (const int terminal : graph.terminals) is_terminal[terminal] = true;

  // The next vertex is the one with the largest share of its capacity leading into the region.
  std::priority_queue<std::pair<double, int>> next;
  next.emplace(0, graph.terminals.front());
  std::vector<double> inward(graph.vertices);
  std::vector<bool> inside(graph.vertices);
  std::vector<int> held;
  std::size_t best_count = 1;
  double best = Flow::endless;
  for (double capacity = 0; !next.empty() && held.size() < graph.terminals.size();) {
    const int vertex = next.top().second;
    next.pop();
    if (inside[vertex]) continue;
    inside[vertex] = true;
    capacity += total[vertex] - 2 * inward[vertex];
    if (is_terminal[vertex]) held.push_back(vertex);
    for (const auto& [peer, each] : neighbours[vertex]) {
      if (!inside[peer]) next.emplace((inward[peer] += each) / total[peer], peer);
    }
    const auto pairs = static_cast<double>(held.size() * (graph.terminals.size() - held.size()));
    if (pairs > 0 && capacity / pairs < best) {
      best = capacity / pairs;
      best_count = held.size();
    }
  }
  held.resize(best_count);
  return held;
}

}  // namespace weft::inline core
