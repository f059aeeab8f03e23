// How the networks of a Fabric's sites are built, joined and routed.
#include <algorithm>
#include <cmath>

#include "topology/fabric.hpp"
#include "topology/family.hpp"
#include "topology/valiant_router.hpp"

namespace weft::topology {

/// Returns each site's own router, or null where its family has none.
std::vector<std::unique_ptr<Router>> Fabric::build_sites(bool physical) {
  std::vector<std::unique_ptr<Router>> routers;
  const int count = cluster_.sites.count;
  if (count == 1) {
    NetworkSite site{cluster_, nics_, graph_, physical};
    routers.push_back(cluster_.fabric.shape->build(site));
    return routers;
  }
  site_ = one_site(cluster_);
  site_.faults = cluster_.faults;
  nics_in_sites_ = nics_;
  for (NicPort& nic : nics_in_sites_) nic.node %= nodes_per_site_;

  const std::size_t each = nics_.size() / count;
  NetworkSite site{site_, {}, graph_, physical};
  std::vector<VertexId> first_switches;
  for (int index = 0; index < count; ++index) {
    first_switches.push_back(static_cast<VertexId>(graph_.vertices.size()));
    site.nics = std::span(nics_in_sites_).subspan(index * each, each);
    site.first_node = index * nodes_per_site_;
    routers.push_back(cluster_.fabric.shape->build(site));
  }
  add_borders(first_switches);
  return routers;
}

/// Every switch with none above it has a way to its site's border that is never the limit.
void Fabric::add_borders(std::span<const VertexId> first_switches) {
  const Sites& sites = cluster_.sites;
  const auto first_border = static_cast<VertexId>(graph_.vertices.size());
  std::vector<bool> is_top(first_border, true);
  std::uint8_t top_tier = 0;
  for (const Link& link : graph_.links) {
    if (!graph_.joins_switches(link)) continue;
    const Vertex& from = graph_.vertices[link.from];
    const Vertex& to = graph_.vertices[link.to];
    if (to.tier > from.tier) is_top[link.from] = false;
    top_tier = std::max(top_tier, to.tier);
    levels_in_site_ = std::max(levels_in_site_, cluster_.fabric.shape->level_of(from, to) + 1);
  }
  for (int site = 0; site < sites.count; ++site) {
    const VertexId border = graph_.add({.kind = VertexKind::network_switch,
                                        .role = SwitchRole::border,
                                        .tier = static_cast<std::uint8_t>(top_tier + 1),
                                        .index = site});
    const VertexId end = site + 1 < sites.count ? first_switches[site + 1] : first_border;
    for (VertexId top = first_switches[site]; top < end; ++top) {
      if (!is_top[top]) continue;
      graph_.connect({.from = top,
                      .to = border,
                      .capacity = sites.bandwidth * sites.count,
                      .latency = cluster_.fabric.link_latency,
                      .reach = CableReach::board});
    }
  }
  const double cables = std::ceil(sites.bandwidth / cluster_.nic_bandwidth * (1 - 1e-12));
  for (VertexId from = first_border; from < first_border + sites.count; ++from) {
    for (VertexId to = from + 1; to < first_border + sites.count; ++to) {
      graph_.connect({.from = from,
                      .to = to,
                      .capacity = has_queues_ ? sites.bandwidth : sites.lossless_rate(),
                      .latency = sites.latency,
                      .reach = CableReach::long_haul,
                      .cables = static_cast<int>(std::min(cables, 0x1p20))});
    }
  }
}

/// `severed` says whether some link of the network is dead.
void Fabric::choose_routers(std::vector<std::unique_ptr<Router>> own, bool severed) {
  const FabricSpec& spec = cluster_.fabric;
  const std::span<const NicPort> all = own.size() > 1 ? nics_in_sites_ : nics_;
  const std::size_t each = all.size() / own.size();
  for (std::size_t site = 0; std::unique_ptr<Router> & router : own) {
    const std::span<const NicPort> nics = all.subspan(each * site++, each);
    if (!router) {
      router = make_graph_router(graph_, nics, spec);
    } else if (severed) {
      router = with_detours(std::move(router), graph_, nics, spec);
    }
  }
  router_ =
      own.size() > 1 ? join_sites(std::move(own), graph_, nics_, spec) : std::move(own.front());
  if (spec.routing == Routing::ugal ||
      (spec.routing == Routing::valiant && !spec.family->scatters_itself))
    valiant_ = std::make_unique<ValiantRouter>(graph_, nics_, spec);
}

}  // namespace weft::topology
