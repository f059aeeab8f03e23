#include "collectives/plan/team.hpp"

#include <algorithm>
#include <map>

namespace weft::collectives {

Team::Team(const topology::Fabric& fabric, std::vector<topology::GpuId> gpus, bool pxn)
    : fabric_(&fabric), gpus_(std::move(gpus)), pxn_(pxn) {
  std::map<int, int> index_of_domain;
  for (int rank = 0; rank < size(); ++rank) {
    const auto [entry, added] =
        index_of_domain.emplace(fabric.domain_of(gpu(rank)), domain_count());
    if (added) domains_.emplace_back();
    domains_[entry->second].ranks.push_back(rank);
    domain_of_.push_back(entry->second);
  }

  const auto port = [&](int rank) {
    return std::pair(fabric.node_of(gpu(rank)), fabric.rail_of(gpu(rank)));
  };
  std::vector<topology::GpuId> sorted;
  int most_heads = 0;
  rails_ = size();
  smallest_domain_ = size();
  for (Domain& domain : domains_) {
    // In hardware order, so that a channel has the same rail in every domain.
    std::ranges::sort(domain.ranks, {}, [this](int rank) { return gpu(rank); });
    for (int i = 0; i < domain.size(); ++i) {
      if (i == 0 || port(domain.ranks[i]) != port(domain.ranks[i - 1])) domain.heads.push_back(i);
    }
    sorted.clear();
    for (const int rank : domain.ranks) sorted.push_back(gpu(rank));
    domain.rings = fabric.rings_through(sorted);
    rails_ = std::min(rails_, static_cast<int>(domain.heads.size()));
    most_heads = std::max(most_heads, static_cast<int>(domain.heads.size()));
    smallest_domain_ = std::min(smallest_domain_, domain.size());
    largest_domain_ = std::max(largest_domain_, domain.size());
  }
  const auto nics_per_rail = std::max(1.0, static_cast<double>(fabric.nics_of(gpu(0)).size()));
  rail_bandwidth_ =
      std::min(fabric.nic_bandwidth(gpu(0)), fabric.cluster().pcie_bandwidth) * nics_per_rail;

  if (!std::ranges::all_of(domains_, [](const Domain& domain) { return domain.rings.empty(); })) {
    channel_period_ = 0;
  } else if (domain_count() == 1) {
    channel_period_ = 1;
  } else if (rails_ == most_heads && !fabric.hashes_routes()) {
    channel_period_ = rails_;
  }
}

bool Team::crosses_network(const Hop& hop) const {
  if (hop.from < 0 || hop.to < 0) return std::min(hop.from, hop.to) == Hop::network_switch;
  return domain_of(hop.from) != domain_of(hop.to);
}

Hop Team::hop_by_rail(int from, int to) const {
  const int rail = fabric_->rail_of(gpu(to));
  if (!pxn_ || domain_of(from) == domain_of(to) || fabric_->rail_of(gpu(from)) == rail) {
    return {from, to};
  }
  for (const int rank : domains_[domain_of(from)].ranks) {
    if (fabric_->node_of(gpu(rank)) == fabric_->node_of(gpu(from)) &&
        fabric_->rail_of(gpu(rank)) == rail) {
      return {from, to, rank};
    }
  }
  return {from, to};
}

void Team::route(const Hop& hop, int channel, topology::Route& route) const {
  if (hop.from < 0 || hop.to < 0) {
    const topology::GpuId end = gpu(std::max(hop.from, hop.to));
    const topology::Fabric::Way way =
        hop.to < 0 ? topology::Fabric::Way::from_gpu : topology::Fabric::Way::to_gpu;
    if (crosses_network(hop)) {
      fabric_->route_leaf(end, way, route);
    } else {
      fabric_->route_nvswitch(end, way, route);
    }
    return;
  }
  const int sender = hop.gateway >= 0 ? hop.gateway : hop.from;
  if (sender != hop.from) fabric_->route(gpu(hop.from), gpu(sender), channel, route);
  fabric_->route(gpu(sender), gpu(hop.to), channel, route);
}

}  // namespace weft::collectives
