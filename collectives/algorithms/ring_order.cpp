#include "collectives/algorithms/ring_order.hpp"

#include <algorithm>
#include <utility>

namespace weft::collectives::algorithms {

std::vector<Hop> ring_of(const Team& team, int channel, bool reversed) {
  const auto relays = [&team](const Team::Domain& domain) {
    return domain.rings != nullptr ? domain.rings->relayed : team.pxn();
  };
  std::vector<int> order;
  bool changed_rail = false;
  const int domains = team.domain_count();
  for (int index = 0; index < domains; ++index) {
    const Team::Domain& domain = team.domains()[reversed ? domains - 1 - index : index];
    const bool backwards = !relays(domain) && std::exchange(changed_rail, !changed_rail);
    for (int i = 0; i < domain.size(); ++i) {
      order.push_back(domain.visit(channel, backwards ? domain.size() - 1 - i : i));
    }
  }
  // Rings that follow a node's wiring already run both ways.
  if (reversed && domains == 1 && team.domains().front().rings == nullptr)
    std::ranges::reverse(order);
  std::vector<Hop> hops;
  for (int i = 0; i < team.size(); ++i) {
    Hop& hop = hops.emplace_back(Hop{order[i], order[(i + 1) % team.size()]});
    const Team::Domain& domain = team.domains()[team.domain_of(hop.from)];
    if (team.crosses_network(hop) && relays(domain)) hop.gateway = domain.visit(channel, 0);
  }
  return hops;
}

}  // namespace weft::collectives::algorithms
