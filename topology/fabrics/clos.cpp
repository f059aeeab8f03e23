#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "topology/fabrics/network.hpp"

namespace weft::topology {
namespace {

constexpr int most_cables = 1 << 24;

/// One folded Clos network. A tier is made of groups of switches, each group serving one subtree;
/// every switch of a group has its own uplinks into the group above. Adaptive routing spreads
/// traffic evenly over a group, so then the group is one vertex and its uplinks one link.
class Tree {
 public:
  Tree(NetworkSite& site, int leaves)
      : spec_(site.cluster.fabric),
        pooled_(spec_.routing == Routing::adaptive && !site.physical),
        first_leaf_(site.add_switches(leaves, 0)) {
    VertexId switches = first_leaf_;
    Rate capacity = site.port_rate() * spec_.ports_per_leaf / spec_.planes;  // below a group
    int ports_down = spec_.ports_per_leaf;
    int width = 1;
    for (int groups = leaves; groups > 1 || std::ssize(tiers_) + 1 < spec_.tiers;) {
      const int height = static_cast<int>(tiers_.size()) + 2;  // with the tier being added
      const double ratio = spec_.oversubscription_at(tiers_.size());
      // The top tier has no uplinks, so all its ports can face down.
      const bool top = groups <= spec_.radix && height >= spec_.tiers;
      if (spec_.tiers > 0 && height >= spec_.tiers + (top ? 1 : 0)) refuse_height(leaves);
      const int inner_ports = height == 2 ? spec_.leaves_per_pod : spec_.radix / 2;
      const Tier tier{.width = width,
                      .uplinks = static_cast<int>(std::ceil(ports_down / ratio)),
                      .siblings = top ? spec_.radix : inner_ports,
                      .first_link = static_cast<LinkId>(site.graph.links.size())};
      const double cables = static_cast<double>(width) * tier.uplinks * (pooled_ ? 1 : groups);
      if (cables > most_cables) {
        throw InputError(fmt::format("{}: tier {} would need over {} cables; lower tiers or radix",
                                     spec_.where, height, with_commas(most_cables)));
      }
      tiers_.push_back(tier);
      switches = add_uplinks(site, tier, groups, switches, capacity / ratio);
      capacity = capacity / ratio * tier.siblings;
      ports_down = tier.siblings;
      width *= tier.uplinks;
      groups = divide_up(groups, tier.siblings);
    }
  }

  [[nodiscard]] VertexId leaf(int index) const { return first_leaf_ + index; }

  /// From one leaf to another; returns the number of links. Each tier takes its choice of uplink
  /// from the next digit of `digits`.
  int route(int up, int down, std::uint64_t digits, double share,
            std::vector<LinkUse>& uses) const {
    int position = 0;
    auto tier = tiers_.begin();
    for (; up != down; ++tier) {
      if (!pooled_) {
        position = position * tier->uplinks + static_cast<int>(digits % tier->uplinks);
        digits /= tier->uplinks;
      }
      const int links = links_per_group(*tier);
      uses.push_back({tier->first_link + 2 * (up * links + position), share});
      uses.push_back({reverse(tier->first_link + 2 * (down * links + position)), share});
      up /= tier->siblings;
      down /= tier->siblings;
    }
    return 2 * static_cast<int>(tier - tiers_.begin());
  }

 private:
  /// The links from one tier of switches up to the next.
  struct Tier {
    int width;     // switches in a group
    int uplinks;   // of one switch
    int siblings;  // groups under one group of the next tier
    LinkId first_link;
  };

  [[noreturn]] void refuse_height(int leaves) const {
    const bool rails = spec_.tiers == 1 && spec_.kind == FabricKind::rail_optimized;
    throw InputError(fmt::format("{}: {} of radix {} cannot join {} leaf switches; raise tiers{}",
                                 spec_.where, counted(spec_.tiers, "tier"), spec_.radix, leaves,
                                 rails ? ", or use kind rail_only or fat_tree" : " or radix"));
  }

  [[nodiscard]] int links_per_group(const Tier& tier) const {
    return pooled_ ? 1 : tier.width * tier.uplinks;
  }

  /// Joins the switches from `below` on to a new tier, and returns its first switch.
  VertexId add_uplinks(NetworkSite& site, const Tier& tier, int groups, VertexId below,
                       Rate group_capacity) const {
    const int links = links_per_group(tier);
    const VertexId above = site.add_switches(divide_up(groups, tier.siblings) * links,
                                             static_cast<int>(tiers_.size()), pooled_);
    for (int group = 0; group < groups; ++group) {
      for (int i = 0; i < links; ++i) {
        site.graph.connect(
            {.from = below + (pooled_ ? group : group * tier.width + i / tier.uplinks),
             .to = above + group / tier.siblings * links + i,
             .capacity = group_capacity / links,
             .latency = spec_.link_latency,
             .cables = tier.width * tier.uplinks / links});
      }
    }
    return above;
  }

  const FabricSpec& spec_;
  bool pooled_;
  VertexId first_leaf_;
  std::vector<Tier> tiers_;
};

/// One Tree for each plane, and in a rail-only network for each rail as well.
class Clos final : public Router {
 public:
  explicit Clos(NetworkSite& site) : spec_(site.cluster.fabric) {
    const int ports = spec_.ports_per_leaf;
    const int rails = std::ranges::max(site.nics, {}, &NicPort::index).index + 1;
    int leaves = 0;
    for (int id = 0; const NicPort& nic : site.nics) {
      // Ports are numbered leaf by leaf. A rail's leaf takes the same NIC of consecutive nodes.
      Plug plug{.port = id++};
      if (spec_.kind == FabricKind::rail_only) plug = {.port = nic.node, .island = nic.index};
      if (spec_.kind == FabricKind::rail_optimized) {
        plug.port = (nic.node / ports * rails + nic.index) * ports + nic.node % ports;
      }
      plug.leaf = plug.port / ports;
      leaves = std::max(leaves, plug.leaf + 1);
      plugs_.push_back(plug);
    }
    const int islands = spec_.kind == FabricKind::rail_only ? rails : 1;
    for (int i = 0; i < islands * spec_.planes; ++i) trees_.emplace_back(site, leaves);

    first_cable_ = static_cast<LinkId>(site.graph.links.size());
    for (std::size_t nic = 0; nic < plugs_.size(); ++nic) {
      for (int plane = 0; plane < spec_.planes; ++plane) {
        site.graph.connect({.from = site.nics[nic].vertex,
                            .to = tree_of(plugs_[nic], plane).leaf(plugs_[nic].leaf),
                            .capacity = site.nics[nic].bandwidth / spec_.planes,
                            .latency = spec_.link_latency});
      }
    }
  }

  [[nodiscard]] int island(NicId nic) const override { return plugs_[nic].island; }

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    share /= spec_.planes;
    int links = 0;
    for (int plane = 0; plane < spec_.planes; ++plane) {
      const std::uint64_t digits =
          spec_.routing == Routing::ecmp ? hash_of(from, to, connection + plane) : plugs_[to].port;
      uses.push_back({cable(from, plane), share});
      links = tree_of(plugs_[from], plane)
                  .route(plugs_[from].leaf, plugs_[to].leaf, digits, share, uses);
      uses.push_back({reverse(cable(to, plane)), share});
    }
    return spec_.link_latency * (links + 2);
  }

 private:
  struct Plug {
    int port = 0;
    int leaf = 0;
    int island = 0;
  };

  [[nodiscard]] const Tree& tree_of(const Plug& plug, int plane) const {
    return trees_[plug.island * spec_.planes + plane];
  }
  [[nodiscard]] LinkId cable(NicId nic, int plane) const {
    return first_cable_ + 2 * (nic * spec_.planes + plane);
  }

  const FabricSpec& spec_;
  std::vector<Plug> plugs_;
  std::vector<Tree> trees_;
  LinkId first_cable_ = 0;
};

}  // namespace

std::unique_ptr<Router> build_clos(NetworkSite& site) {
  return std::make_unique<Clos>(site);
}

}  // namespace weft::topology
