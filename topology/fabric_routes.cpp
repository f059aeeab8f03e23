// How traffic crosses a Fabric.

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "topology/fabric.hpp"

namespace weft::topology {

Fabric::Nics Fabric::live_nics(GpuId gpu) const {
  const auto survivors = surviving_nics_.find(gpu);
  return survivors != surviving_nics_.end() ? survivors->second : paths_from(gpu).to_nics;
}

std::vector<NicId> Fabric::nics_of(GpuId gpu) const {
  std::vector<NicId> nics;
  if (gpus_[gpu].exit < 0) return nics;
  for (const NodeLayout::NicPath& nic : live_nics(gpus_[gpu].exit))
    nics.push_back(nic_id(gpu, nic));
  return nics;
}

bool Fabric::reaches_in_node(GpuId from, GpuId to) const {
  return from == to || !paths_from(from).to_gpu[to - node_at(to).first_gpu].empty();
}

/// The nearest GPU of the node with a live NIC, on `island` unless that is cut_off; or -1.
GpuId Fabric::exit_toward(GpuId gpu, int island) const {
  const GpuId first = node_at(gpu).first_gpu;
  const GpuId end = end_of_node(gpu);
  for (int distance = 0; distance < end - first; ++distance) {
    for (const GpuId other : {gpu + distance, gpu - distance}) {
      if (other < first || other >= end || !reaches_in_node(gpu, other)) continue;
      for (const NodeLayout::NicPath& nic : live_nics(other)) {
        if (island == Router::cut_off || router_->island(nic_id(other, nic)) == island)
          return other;
      }
    }
  }
  return -1;
}

std::span<const GpuRing> Fabric::rings_through(std::span<const GpuId> gpus) const {
  const Node& node = node_at(gpus.front());
  if (gpus.size() < 3 || node.layout->switched()) return {};
  std::vector<int> local;
  local.reserve(gpus.size());
  for (const GpuId gpu : gpus) local.push_back(gpu - node.first_gpu);
  const auto [known, added] = rings_.try_emplace({node.layout, local});
  if (added) known->second = find_rings(*node.layout, local);
  return known->second;
}

void Fabric::append(GpuId gpu, const NodeLayout::Path& path, Way way, double share,
                    Route& route) const {
  const LinkId first = node_at(gpu).first_link;
  for (const LinkId local : path) {
    route.uses.emplace_back(first + (way == Way::from_gpu ? local : reverse(local)), share);
  }
}

void Fabric::route(GpuId from, GpuId to, std::uint64_t connection, Route& route) const {
  if (node_of(from) == node_of(to)) {
    route_in_node(from, to, route);
  } else if (domain_of(from) == domain_of(to) && !lost_nvswitch(from) && !lost_nvswitch(to)) {
    route_nvswitch(from, Way::from_gpu, route);
    route_nvswitch(to, Way::to_gpu, route);
  } else {
    route_network(from, to, connection, route);
  }
}

void Fabric::route_in_node(GpuId from, GpuId to, Route& route) const {
  if (from == to) return;
  if (!reaches_in_node(from, to)) {
    throw RunError(fmt::format("no route leads from {} to {}", gpu_name(from), gpu_name(to)));
  }
  append(from, paths_from(from).to_gpu[to - node_at(to).first_gpu], Way::from_gpu, 1, route);
}

void Fabric::route_network(GpuId from, GpuId to, std::uint64_t connection, Route& route) const {
  // Traffic for another island first crosses its own node, or failing that the receiver's.
  GpuId receiver = gpus_[to].exit;
  GpuId sender = -1;
  const auto island_of = [this](GpuId gpu) {
    return router_->island(nic_id(gpu, live_nics(gpu).front()));
  };
  if (receiver >= 0) sender = exit_toward(from, island_of(receiver));
  for (GpuId other = node_at(from).first_gpu; sender < 0 && other < end_of_node(from); ++other) {
    if (live_nics(other).empty() || !reaches_in_node(from, other)) continue;
    if ((receiver = exit_toward(to, island_of(other))) >= 0) sender = other;
  }
  if (sender < 0) {
    throw RunError(fmt::format("no route leads from {} to {}", gpu_name(from), gpu_name(to)));
  }

  route_in_node(from, sender, route);
  const Nics outs = live_nics(sender);
  const Nics ins = live_nics(receiver);
  const auto partner = [&](std::size_t stripe) -> const NodeLayout::NicPath* {
    const int island = router_->island(nic_id(receiver, ins[stripe % ins.size()]));
    for (std::size_t i = stripe; i < stripe + outs.size(); ++i) {
      if (router_->island(nic_id(sender, outs[i % outs.size()])) == island)
        return &outs[i % outs.size()];
    }
    return nullptr;
  };
  const std::size_t stripes = std::max(outs.size(), ins.size());
  const int queue_pairs = hashes_routes() ? cluster_.fabric.queue_pairs : 1;
  const std::size_t first_use = route.uses.size();
  std::size_t used = 0;
  Time longest;
  for (std::size_t stripe = 0; stripe < stripes; ++stripe) {
    const NodeLayout::NicPath* out = partner(stripe);
    const NodeLayout::NicPath& in = ins[stripe % ins.size()];
    if (out == nullptr) continue;
    ++used;
    append(sender, out->path, Way::from_gpu, 1, route);
    for (int pair = 0; pair < queue_pairs; ++pair) {
      const std::uint64_t hash = hashes_routes() ? hash_of(seed_, connection, pair) : 0;
      longest = std::max(longest, router_->route(nic_id(sender, *out), nic_id(receiver, in), hash,
                                                 1.0 / queue_pairs, route.uses));
    }
    append(receiver, in.path, Way::to_gpu, 1, route);
  }
  for (LinkUse& use : std::span(route.uses).subspan(first_use))
    use.weight /= static_cast<double>(used);
  route.latency += longest;
  route_in_node(receiver, to, route);
}

void Fabric::route_nvswitch(GpuId gpu, Way way, Route& route) const {
  append(gpu, paths_from(gpu).to_nvswitch, way, 1, route);
}

void Fabric::route_host(GpuId gpu, Way way, Route& route) const {
  if (paths_from(gpu).to_host.empty()) {
    throw RunError(fmt::format("no route leads from {} to its host", gpu_name(gpu)));
  }
  append(gpu, paths_from(gpu).to_host, way, 1, route);
}

void Fabric::route_leaf(GpuId gpu, Way way, Route& route) const {
  const GpuId exit = gpus_[gpu].exit;
  if (exit < 0) throw RunError(fmt::format("{} is cut off from the network", gpu_name(gpu)));
  const bool out = way == Way::from_gpu;
  route_in_node(out ? gpu : exit, out ? exit : gpu, route);
  const double share = 1.0 / static_cast<double>(live_nics(exit).size());
  for (const NodeLayout::NicPath& nic : live_nics(exit)) {
    append(exit, nic.path, way, share, route);
    Rate total;
    for (const LinkId cable : cables_of(nic_id(exit, nic))) total = total + link(cable).capacity;
    for (const LinkId cable : cables_of(nic_id(exit, nic))) {
      const double part = link(cable).capacity / total;
      if (part > 0) route.uses.push_back({out ? cable : reverse(cable), share * part});
    }
  }
  route.latency += cluster_.fabric.link_latency;
}

}  // namespace weft::topology
