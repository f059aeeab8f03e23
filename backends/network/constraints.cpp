#include "backends/network/constraints.hpp"

#include "core/hash.hpp"
#include "core/partition.hpp"

namespace weft::backends {
namespace {

/// Says for each link whether another, crossed by the same fluids, always fills at least as soon.
std::vector<bool> find_redundant(const Traffic& traffic) {
  const std::size_t links = traffic.capacities.size();
  const auto fluids = static_cast<int>(traffic.fluids.size());
  const auto fill = [&](const LinkUse& use) { return use.weight / traffic.capacities[use.link]; };

  std::vector<std::uint64_t> users(links);
  std::vector<double> total_fill(links);
  for (int fluid = 0; fluid < fluids; ++fluid) {
    const std::uint64_t mark = hash_of(fluid);
    for (const LinkUse& use : traffic.uses_of(fluid)) {
      users[use.link] += mark;
      total_fill[use.link] += fill(use);
    }
  }
  const Partition alike = partition_by(users);
  std::vector<LinkId> tightest = alike.first_member;
  for (LinkId link = 0; link < std::ssize(users); ++link) {
    LinkId& best = tightest[alike.class_of[link]];
    if (total_fill[link] > total_fill[best]) best = link;
  }

  // Tightest in total is not yet tightest for every fluid.
  std::vector<bool> redundant(links, true);
  std::vector<double> tightest_fill(tightest.size());
  for (int fluid = 0; fluid < fluids; ++fluid) {
    for (const LinkUse& use : traffic.uses_of(fluid)) {
      const int kind = alike.class_of[use.link];
      if (tightest[kind] != use.link) continue;
      tightest_fill[kind] = fill(use);
      redundant[use.link] = false;
    }
    for (const LinkUse& use : traffic.uses_of(fluid)) {
      if (fill(use) > tightest_fill[alike.class_of[use.link]]) redundant[use.link] = false;
    }
  }
  return redundant;
}

}  // namespace

Constraints::Constraints(const Traffic& traffic) {
  const std::vector<bool> redundant = find_redundant(traffic);
  std::vector<LinkId> constraint_of(redundant.size(), no_link);
  for (LinkId link = 0; link < std::ssize(redundant); ++link) {
    if (redundant[link]) continue;
    constraint_of[link] = static_cast<LinkId>(links_.size());
    links_.push_back(link);
    capacities_.push_back(traffic.capacities[link]);
  }
  for (int fluid = 0; fluid < std::ssize(traffic.fluids); ++fluid) {
    for (const LinkUse& use : traffic.uses_of(fluid)) {
      if (!redundant[use.link]) uses_.push_back({constraint_of[use.link], use.weight});
    }
    starts_.push_back(static_cast<int>(uses_.size()));
  }
}

}  // namespace weft::backends
