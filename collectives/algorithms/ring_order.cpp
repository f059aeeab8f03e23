#include "collectives/algorithms/ring_order.hpp"

namespace weft::collectives::algorithms {

std::vector<Hop> ring_of(const Team& team, int channel) {
  std::vector<int> order;
  for (int index = 0; const Team::Domain& domain : team.domains()) {
    const bool backwards = !team.pxn() && index++ % 2 == 1;
    for (int i = 0; i < domain.size(); ++i) {
      order.push_back(domain.visit(channel, backwards ? domain.size() - 1 - i : i));
    }
  }
  std::vector<Hop> hops;
  for (int i = 0; i < team.size(); ++i) {
    Hop& hop = hops.emplace_back(Hop{order[i], order[(i + 1) % team.size()]});
    if (team.pxn() && team.crosses_network(hop)) {
      hop.gateway = team.domains()[team.domain_of(hop.from)].visit(channel, 0);
    }
  }
  return hops;
}

}  // namespace weft::collectives::algorithms
