#include "collectives/synthesis/grower.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/errors.hpp"

namespace weft::collectives::synthesis {
namespace {

constexpr double out_of_reach = std::numeric_limits<double>::infinity();
/// In `order_`.
constexpr int a_sender = 0;
constexpr int not_a_way = std::numeric_limits<int>::max();

/// Beside the toll of a full link.
constexpr double cost_of_a_step = 0.05;
/// One search serves all the ranks that cost up to so many times as much as the nearest.
constexpr double slack = 1.5;

/// A step takes some microseconds. A very long wire is still better than an overloaded link.
double length_in_steps(Time latency) {
  return 0.2 + std::min(latency / 5_us, 20.0);
}

}  // namespace

Grower::Grower(const Network& network, Tolls& tolls) : network_(network), tolls_(tolls) {
  for (Way way = 0; way < network.ways(); ++way)
    lengths_.push_back(length_in_steps(network.latency(way)));
}

void Grower::start(int root, bool relays) {
  relays_ = relays;
  senders_.assign(1, root);
  steps_.assign(network_.ranks(), -1);
  steps_[root] = 0;
}

void Grower::weigh_steps(Placed placed, double done) {
  const double share = done / network_.ranks();
  step_cost_ =
      haste_ * cost_of_a_step * tolls_.scale_at(std::lerp(placed.before, placed.after, share));
}

/// Dijkstra's search from all the senders at once.
void Grower::find_distances() {
  distance_.assign(network_.states(), out_of_reach);
  order_.assign(network_.states(), not_a_way);
  nearest_.clear();
  const auto leave = [this](int state, double distance) {
    for (const auto& [next, way] : network_.arcs_out(state)) {
      const double further = distance + cost(way);
      if (further >= distance_[next] || (next < network_.ranks() && steps_[next] >= 0)) continue;
      if (std::exchange(distance_[next], further) == out_of_reach && next < network_.ranks())
        nearest_.push_back(next);
      if (next < network_.ranks() && !relays_) continue;
      heap_.emplace_back(further, next);
      std::ranges::push_heap(heap_, std::greater());
    }
    work_ += std::ssize(network_.arcs_out(state));
  };
  for (const int rank : senders_) {
    order_[rank] = a_sender;
    leave(rank, distance_[rank] = step_cost_ * steps_[rank]);
  }
  for (int settled = network_.states(); !heap_.empty();) {
    std::ranges::pop_heap(heap_, std::greater());
    const auto [distance, state] = heap_.back();
    heap_.pop_back();
    if (distance > distance_[state]) continue;
    order_[state] = ++settled;
    leave(state, state < network_.ranks() ? distance + step_cost_ : distance);
  }
}

/// Puts first, and in order, the ranks that are at most so many times as far as the nearest.
void Grower::sort_nearest(double within) {
  const auto key = [this](int rank) { return std::pair(distance_[rank], rank); };
  const double least = distance_[std::ranges::min(nearest_, {}, key)];
  const auto rest =
      std::ranges::partition(nearest_, [&](int rank) { return distance_[rank] / within <= least; });
  std::ranges::sort(nearest_.begin(), rest.begin(), {}, key);
}

/// Tells the states around it, and those beyond for as long as it brings them much nearer. Returns
/// the least distance that it finds to a rank without the chunk.
double Grower::make_sender(int rank, int steps) {
  double least = out_of_reach;
  senders_.push_back(rank);
  order_[rank] = a_sender;
  distance_[rank] = step_cost_ * steps;
  for (told_.assign(1, rank); !told_.empty();) {
    const int state = told_.back();
    told_.pop_back();
    for (const auto& [next, way] : network_.arcs_out(state)) {
      const double distance = distance_[state] + cost(way);
      if (next < network_.ranks() && steps_[next] < 0) least = std::min(least, distance);
      if (next < network_.ranks() || distance >= distance_[next] || order_[next] <= order_[state])
        continue;
      if (distance * slack < distance_[next]) told_.push_back(next);
      distance_[next] = distance;
      order_[next] = order_[state] + 1;
    }
    work_ += std::ssize(network_.arcs_out(state));
  }
  return least;
}

/// Goes back to a sender by whatever looks cheapest at today's tolls, corrects the distances on the
/// way, and returns the path's cost. Tolls change with every branch, and a new search for each
/// would take time quadratic in the ranks.
double Grower::trace_back(int rank) {
  traced_.clear();
  for (int state = rank; order_[state] != a_sender; state = traced_.back().peer) {
    const Network::Arc* best = nullptr;
    double least = out_of_reach;
    for (const Network::Arc& arc : network_.arcs_in(state)) {
      if (order_[arc.peer] >= order_[state]) continue;
      const double distance = distance_[arc.peer] + cost(arc.way);
      if (distance < least) std::tie(best, least) = std::pair(&arc, distance);
    }
    work_ += std::ssize(network_.arcs_in(state));
    ensure(best != nullptr, "a state that was reached has a way back");
    traced_.push_back(*best);
  }
  double distance = distance_[traced_.back().peer];
  for (std::size_t i = traced_.size(); i-- > 0;) {
    distance += cost(traced_[i].way);
    distance_[i > 0 ? traced_[i - 1].peer : rank] = distance;
  }
  return distance;
}

/// One for each stretch of the traced path from a rank to the next. Returns the steps to its end.
int Grower::add_branches(Tree& tree, int target) {
  int step = steps_[traced_.back().peer];
  for (std::size_t i = traced_.size(); i-- > 0;) {
    const auto [from, way] = traced_[i];
    if (from < network_.ranks()) {
      tree.branches.push_back({.from = from,
                               .step = step++,
                               .target = target,
                               .first = static_cast<int>(tree.ways.size())});
    }
    tree.ways.push_back(way);
    ++tree.branches.back().count;
    tree.branches.back().to = i > 0 ? traced_[i - 1].peer : target;
    tolls_.add({&way, 1}, 1);
  }
  return step;
}

Tree Grower::spread(int root, Placed placed) {
  Tree tree{.root = root};
  start(root, false);
  while (std::ssize(tree.branches) + 1 < network_.ranks()) {
    weigh_steps(placed, static_cast<double>(tree.branches.size()));
    find_distances();
    if (nearest_.empty()) throw RunError(no_route);
    sort_nearest(2 * slack);
    double limit = slack * trace_back(nearest_.front());
    for (const int rank : nearest_) {
      const auto looks_cheap = [&](const Network::Arc& arc) {
        return order_[arc.peer] != not_a_way && distance_[arc.peer] + cost(arc.way) <= limit;
      };
      if (std::ranges::none_of(network_.arcs_in(rank), looks_cheap)) continue;
      if (trace_back(rank) > limit && rank != nearest_.front()) continue;
      steps_[rank] = add_branches(tree, rank);
      const double nearer = make_sender(rank, steps_[rank]);
      if (is_careful_) limit = std::min(limit, slack * nearer);
    }
  }
  return tree;
}

Tree Grower::scatter(int root, Placed placed) {
  constexpr int searches = 8;
  Tree tree{.root = root};
  start(root, true);
  weigh_steps(placed, 0);
  find_distances();
  if (std::ssize(nearest_) + 1 < network_.ranks()) throw RunError(no_route);
  sort_nearest(out_of_reach);
  const int each = std::max(8, network_.ranks() / searches);
  // The far ones have the most choice, and so are left to even out the load.
  for (int done = 0; const int rank : std::vector(nearest_)) {
    if (++done % each == 0) {
      weigh_steps(placed, done);
      find_distances();
    }
    trace_back(rank);
    add_branches(tree, rank);
  }
  return tree;
}

double Grower::tolls_from(int root) {
  start(root, true);
  step_cost_ = 0;
  find_distances();
  double sum = 0;
  for (const int rank : nearest_) sum += distance_[rank];
  return sum;
}

}  // namespace weft::collectives::synthesis
