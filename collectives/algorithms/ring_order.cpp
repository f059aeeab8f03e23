#include "collectives/algorithms/ring_order.hpp"

#include <utility>

namespace weft::collectives::algorithms {

std::vector<Hop> ring_of(const Team& team, int channel) {
  const auto relays = [&team](const Team::Domain& domain) {
    return domain.rings != nullptr ? domain.rings->relayed : team.pxn();
  };
  std::vector<int> order;
  bool changed_rail = false;
  for (const Team::Domain& domain : team.domains()) {
    const bool backwards = !relays(domain) && std::exchange(changed_rail, !changed_rail);
    for (int i = 0; i < domain.size(); ++i) {
      order.push_back(domain.visit(channel, backwards ? domain.size() - 1 - i : i));
    }
  }
  std::vector<Hop> hops;
  for (int i = 0; i < team.size(); ++i) {
    Hop& hop = hops.emplace_back(Hop{order[i], order[(i + 1) % team.size()]});
    const Team::Domain& domain = team.domains()[team.domain_of(hop.from)];
    if (team.crosses_network(hop) && relays(domain)) hop.gateway = domain.visit(channel, 0);
  }
  return hops;
}

}  // namespace weft::collectives::algorithms
