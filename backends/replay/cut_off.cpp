#include "backends/replay/cut_off.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/family.hpp"
#include "topology/islands.hpp"

namespace weft::backends {
namespace {

/// For each job, the island that holds most of its senders; -1 if none has a live NIC.
std::map<int, int> home_islands(const topology::Fabric& fabric,
                                std::span<const Wiring::Rank> senders,
                                const std::vector<int>& islands) {
  std::map<std::pair<int, int>, int> ranks_on;
  std::map<int, int> homes;
  for (const Wiring::Rank& rank : senders) {
    int& home = homes.try_emplace(rank.job, -1).first->second;
    if (fabric.cut_off(rank.gpu)) continue;
    const int here = ++ranks_on[{rank.job, islands[rank.gpu]}];
    if (here > ranks_on[{rank.job, home}]) home = islands[rank.gpu];
  }
  return homes;
}

std::vector<bool> jobs_that_span_domains(const topology::Fabric& fabric, const Wiring& wiring) {
  std::vector<bool> spans(wiring.jobs.size());
  for (std::size_t id = 1; id < wiring.ranks.size(); ++id) {
    const Wiring::Rank& rank = wiring.ranks[id];
    const Wiring::Rank& before = wiring.ranks[id - 1];
    if (rank.job == before.job && fabric.domain_of(rank.gpu) != fabric.domain_of(before.gpu)) {
      spans[rank.job] = true;
    }
  }
  return spans;
}

}  // namespace

void refuse_cut_off_ranks(const topology::Fabric& fabric, const Wiring& wiring,
                          std::span<const Code> codes, std::optional<int> job) {
  const topology::Cluster& cluster = fabric.cluster();
  const bool has_dead_parts = std::ranges::any_of(
      cluster.faults, [](const topology::Fault& fault) { return fault.speed == 0; });
  if (!has_dead_parts && cluster.fabric.family->is_connected) return;

  const std::vector<bool> needs_network = jobs_that_span_domains(fabric, wiring);
  std::vector<Wiring::Rank> senders;
  for (const Wiring::Rank& rank : wiring.ranks) {
    if (rank.job != job.value_or(rank.job) || !needs_network[rank.job]) continue;
    if (!codes[rank.program].sites.empty()) senders.push_back(rank);
  }
  const std::vector<int> islands = topology::islands_of_gpus(fabric);
  const std::map<int, int> homes = home_islands(fabric, senders, islands);
  std::vector<int> ranks;
  std::vector<int> nodes;
  for (const Wiring::Rank& rank : senders) {
    if (islands[rank.gpu] == homes.at(rank.job)) continue;
    ranks.push_back(rank.original);
    const int node = fabric.node_of(rank.gpu);
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  }
  if (ranks.empty()) return;
  if (!has_dead_parts) {
    throw InputError(fmt::format("{}: no links join {} to the other nodes", cluster.fabric.where,
                                 name_indices("node", nodes)));
  }
  throw RunError(fmt::format("faults cut {} (on {}) off from the rest of the network",
                             name_indices("rank", ranks), name_indices("node", nodes)));
}

}  // namespace weft::backends
