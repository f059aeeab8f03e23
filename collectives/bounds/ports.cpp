#include "collectives/bounds/ports.hpp"

#include <algorithm>

namespace weft::collectives {
namespace {

/// What a set of `inside` ranks, one of `sets` such, must send or receive, over the size.
double least_volume(Operation operation, double inside, int ranks, int sets, bool switches_reduce) {
  const double outside = 1 - inside / ranks;
  switch (operation) {
    case Operation::all_reduce:
      return switches_reduce ? 1 : 2 * (1 - 1.0 / sets);
    case Operation::all_gather:
    case Operation::reduce_scatter:
      return outside;
    case Operation::alltoall:
      return inside * outside;
    default:
      return 1;
  }
}

}  // namespace

Time port_bound(const Team& team, const Collective& collective) {
  if (team.size() == 1) return {};
  const topology::Cluster& cluster = team.fabric().cluster();
  const Rate nvlink = team.largest_domain() > 1 ? cluster.nvlink_bandwidth : Rate();
  const Rate rail = team.domain_count() > 1 ? team.rail_bandwidth() : Rate();
  if (collective.peer >= 0 || collective.pair_sizes) {
    Bytes most = collective.peer >= 0 ? collective.size : Bytes();
    for (int from = 0; collective.pair_sizes && from < team.size(); ++from) {
      Bytes sent;
      for (const Bytes size : (*collective.pair_sizes)[from]) sent += size;
      most = std::max(most, sent - (*collective.pair_sizes)[from][from]);
    }
    return transfer_time(most, nvlink + rail);
  }

  const double size = collective.size.real();
  const bool sharp = cluster.fabric.sharp && team.domain_count() > 1;
  const Time by_gpus = transfer_time(
      size * least_volume(collective.operation, 1, team.size(), team.size(), cluster.nvls || sharp),
      nvlink + rail);
  if (team.domain_count() == 1) return by_gpus;

  // The mean over the domains, which the busiest cannot beat.
  double volume = 0;
  double heads = 0;
  for (const Team::Domain& domain : team.domains()) {
    volume +=
        least_volume(collective.operation, domain.size(), team.size(), team.domain_count(), sharp);
    heads += static_cast<double>(domain.heads.size());
  }
  if (has_root(collective.operation)) volume -= 1;  // the root's domain
  return std::max(by_gpus, transfer_time(size * volume, rail * heads));
}

}  // namespace weft::collectives
