#include "topology/reachability.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"
#include "topology/islands.hpp"

namespace weft::topology {
namespace {

/// ": nic 3 is dead (job.yaml:4: cluster.faults.0)", and so on.
std::string blame(std::span<const Fault* const> faults) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> causes;
  for (const Fault* fault : faults.first(std::min(faults.size(), most_named))) {
    causes.push_back(
        fmt::format("{} is {} ({})", part_name(*fault), describe_effect(*fault), fault->where));
  }
  if (faults.size() > most_named)
    causes.push_back(fmt::format("and {} more", faults.size() - most_named));
  return causes.empty() ? "" : ": " + join(causes, "; ");
}

/// A node that has lost its NICs still reaches its own domain, so one rank of a second domain is
/// asked too.
bool all_join(const Reachability& reach, const Fabric& fabric, std::span<const GpuId> gpus) {
  const auto joins_all = [&](GpuId one) {
    return std::ranges::all_of(gpus, [&](GpuId other) { return reach.joins(one, other); });
  };
  const auto abroad = std::ranges::find_if(
      gpus, [&](GpuId gpu) { return fabric.domain_of(gpu) != fabric.domain_of(gpus.front()); });
  return gpus.empty() || (joins_all(gpus.front()) && (abroad == gpus.end() || joins_all(*abroad)));
}

}  // namespace

Reachability::Reachability(const Fabric& fabric) : fabric_(fabric) {
  for (const int id : fabric.faults_applied()) {
    const Fault& fault = fabric.cluster().faults[id];
    if (fault.speed == 0) dead_.push_back(&fault);
  }
  if (!dead_.empty() || !fabric.cluster().fabric.family->is_connected)
    islands_ = islands_of_gpus(fabric);
}

bool Reachability::joins(GpuId a, GpuId b) const {
  if (whole()) return true;
  if (fabric_.speed_of(a) == 0 || fabric_.speed_of(b) == 0) return false;
  return fabric_.domain_of(a) == fabric_.domain_of(b) ||
         (islands_[a] == islands_[b] && !fabric_.cut_off(a) && !fabric_.cut_off(b));
}

void Reachability::require(std::span<const GpuId> gpus) const {
  if (all_join(*this, fabric_, gpus)) return;
  std::vector<PlacedRank> ranks;
  for (int rank = 0; const GpuId gpu : gpus) ranks.push_back({rank++, gpu});
  refuse(ranks, ranks);
}

void Reachability::refuse(std::span<const PlacedRank> stuck,
                          std::span<const PlacedRank> job) const {
  const auto dead = [this](const PlacedRank& each) { return fabric_.speed_of(each.gpu) == 0; };
  if (std::ranges::any_of(stuck, dead)) refuse_dead(job);
  std::vector<GpuId> gpus(stuck.size());
  std::ranges::transform(stuck, gpus.begin(), &PlacedRank::gpu);
  if (!all_join(*this, fabric_, gpus)) refuse_cut_off(job);
  const std::vector<const Fault*> near = faults_around(stuck, false);
  throw Outage(fmt::format("faults leave no route for a transfer of {}{}", name_ranks(stuck),
                           blame(near.empty() ? dead_ : near)));
}

void Reachability::refuse_dead(std::span<const PlacedRank> job) const {
  std::vector<PlacedRank> ranks;
  for (const PlacedRank& each : job) {
    if (fabric_.speed_of(each.gpu) == 0) ranks.push_back(each);
  }
  std::vector<const Fault*> faults = dead_;
  std::erase_if(faults, [&](const Fault* fault) {
    return std::ranges::none_of(ranks, [&](const PlacedRank& each) {
      return covers_gpu(*fault, each.gpu, fabric_.node_of(each.gpu));
    });
  });
  throw Outage(fmt::format("{} cannot run{}", name_ranks(ranks), blame(faults)));
}

void Reachability::refuse_cut_off(std::span<const PlacedRank> job) const {
  const int home = home_island(job);
  std::vector<PlacedRank> ranks;
  for (const PlacedRank& each : job) {
    if (islands_[each.gpu] != home || fabric_.cut_off(each.gpu)) ranks.push_back(each);
  }
  if (dead_.empty()) {
    throw InputError(fmt::format("{}: no links join {} to the other nodes",
                                 fabric_.cluster().fabric.where,
                                 name_indices("node", nodes_of(ranks))));
  }
  throw Outage(fmt::format("faults cut {} off from the rest of the network{}", name_ranks(ranks),
                           blame(faults_around(ranks, true))));
}

/// Of the islands that hold the job, the one that has kept most of the switches, and then most of
/// the ranks. So those behind a dead part are the ones cut off, however many they are.
int Reachability::home_island(std::span<const PlacedRank> job) const {
  std::map<int, std::pair<int, int>> sizes;
  for (const PlacedRank& each : job) {
    if (!fabric_.cut_off(each.gpu)) ++sizes[islands_[each.gpu]].second;
  }
  for (VertexId id = 0; const int island : islands_of_vertices(fabric_)) {
    const bool is_switch = fabric_.graph().vertices[id++].kind == VertexKind::network_switch;
    if (is_switch && !dead_.empty() && sizes.contains(island)) ++sizes[island].first;
  }
  const auto largest =
      std::ranges::max_element(sizes, {}, [](const auto& each) { return each.second; });
  return largest == sizes.end() ? -1 : largest->first;
}

/// The dead parts with a link that ends in the nodes of these ranks, or on their islands.
std::vector<const Fault*> Reachability::faults_around(std::span<const PlacedRank> ranks,
                                                      bool islands_too) const {
  const std::vector<int> nodes = nodes_of(ranks);
  const std::vector<int> island_of = islands_of_vertices(fabric_);
  std::set<int> islands;
  for (const PlacedRank& each : ranks) {
    if (islands_too) islands.insert(islands_[each.gpu]);
  }
  const auto is_near = [&](VertexId end) {
    return std::ranges::binary_search(nodes, fabric_.graph().vertices[end].node) ||
           islands.contains(island_of[end]);
  };
  std::vector<const Fault*> faults = dead_;
  std::erase_if(faults, [&](const Fault* fault) {
    return std::ranges::none_of(fabric_.links_of(*fault), [&](LinkId id) {
      return is_near(fabric_.link(id).from) || is_near(fabric_.link(id).to);
    });
  });
  return faults;
}

std::vector<int> Reachability::nodes_of(std::span<const PlacedRank> ranks) const {
  std::set<int> nodes;
  for (const PlacedRank& each : ranks) nodes.insert(fabric_.node_of(each.gpu));
  return {nodes.begin(), nodes.end()};
}

std::string Reachability::name_ranks(std::span<const PlacedRank> ranks) const {
  std::set<int> numbers;
  for (const PlacedRank& each : ranks) numbers.insert(each.rank);
  return fmt::format("{} (on {})", name_indices("rank", {numbers.begin(), numbers.end()}),
                     name_indices("node", nodes_of(ranks)));
}

}  // namespace weft::topology
