#include "collectives/synthesis/tolls.hpp"

#include <algorithm>
#include <cmath>

#include <boost/pending/disjoint_sets.hpp>

namespace weft::collectives::synthesis {
namespace {

// These figures were chosen by trial on tori, Clos networks and random graphs. They decide how soon
// the loads even out, and have no part in any time.

/// A toll grows e-fold so many times as its load rises by the aim. An all-to-all's many short paths
/// settle better under gentle tolls.
double steepness_for(Operation operation) {
  return operation == Operation::alltoall ? 10 : 45;
}
/// The same for a factor in one round, which counts at most the largest step of its excess.
constexpr double learning = 13;
constexpr double largest_step = 0.05;
/// So that a way that has been idle for long is soon dear again once it fills.
constexpr double least_factor = 1e-3;

}  // namespace

Tolls::Tolls(const Network& network, std::span<const Rotation> rotations, Operation operation)
    : group_of_(network.ways(), -1), steepness_(steepness_for(operation)) {
  // An all-reduce takes each of its ways in both directions.
  const bool there_and_back = operation == Operation::all_reduce;
  boost::disjoint_sets_with_storage<> alike(network.ways());
  double images = there_and_back ? 2 : 1;
  for (const Rotation& rotation : rotations) {
    images *= rotation.length;
    for (Way way = 0; way < network.ways(); ++way) alike.union_set(way, rotation.image[way]);
  }
  for (Way way = 0; way < network.ways() && there_and_back; ++way) alike.union_set(way, way ^ 1);

  const double narrowest =
      std::ranges::min(network.graph().edges, {}, &CutGraph::Edge::capacity).capacity;
  for (Way way = 0; way < network.ways(); ++way) {
    int& group = group_of_[alike.find_set(way)];
    if (group < 0) {
      group = static_cast<int>(groups_.size());
      groups_.push_back({.factor = std::max(least_factor, narrowest / network.capacity(way))});
    }
    group_of_[way] = group;
    groups_[group].capacity += network.capacity(way);
  }
  for (Group& group : groups_) group.per_byte = images / group.capacity;
}

double Tolls::scale_at(double placed) const {
  return std::exp(steepness_ * (placed - 1));
}

double Tolls::busiest() const {
  return std::ranges::max(groups_, {}, &Group::load).load;
}

double Tolls::worth() const {
  double sum = 0;
  for (const Group& group : groups_) sum += group.toll * group.capacity;
  return sum;
}

void Tolls::set_chunk(double share) {
  chunk_ = share;
  aim_at(aim_);
}

void Tolls::aim_at(double load) {
  aim_ = load;
  for (Group& group : groups_) reprice(group);
}

void Tolls::reprice(Group& group) const {
  constexpr double largest_exponent = 300;
  const double excess = (group.load + chunk_ * group.per_byte) / aim_ - 1;
  group.toll = group.factor * std::exp(std::min(steepness_ * excess, largest_exponent));
}

void Tolls::add(std::span<const Way> path, int chunks) {
  for (const Way way : path) {
    Group& group = groups_[group_of_[way]];
    group.load += chunks * chunk_ * group.per_byte;
    reprice(group);
    // An aim that is far too low would leave all tolls at their ceiling.
    if (group.load > 4 * aim_) aim_at(group.load / 2);
  }
}

void Tolls::learn() {
  // Scaled, not cut off, so that the most overloaded ways still become the dearest.
  const double scale = largest_step / std::max(largest_step, busiest() / aim_ - 1);
  for (Group& group : groups_) {
    const double excess = scale * std::max(0.0, group.load / aim_ - 1);
    const double room = std::max(0.0, 1 - (group.load + chunk_ * group.per_byte) / aim_);
    const double step = std::clamp(excess - room, -largest_step, largest_step);
    group.factor = std::max(least_factor, group.factor * std::exp(learning * step));
    reprice(group);
  }
}

}  // namespace weft::collectives::synthesis
