#include <cmath>

#include "core/hash.hpp"
#include "topology/network.hpp"

namespace weft {
namespace {

int divide_up(int a, int b) {
  return (a + b - 1) / b;
}

/// A folded Clos network. A tier is made of groups of switches, each group serving one subtree;
/// every switch of a group has its own uplinks into the group above. Adaptive routing spreads
/// traffic evenly over a group, so then the group is one vertex and its uplinks one link.
class Clos final : public SwitchNetwork {
 public:
  Clos(const Cluster& cluster, std::span<const VertexId> nics, Graph& graph)
      : spec_(cluster.fabric),
        rails_(spec_.kind == FabricKind::rail_optimized ? cluster.nics_per_node : 1) {
    const int nics_per_rail = static_cast<int>(nics.size()) / rails_;
    int groups = divide_up(nics_per_rail, spec_.ports_per_leaf) * rails_;
    VertexId switches = add_switches(graph, groups);

    first_nic_link_ = static_cast<LinkId>(graph.links.size());
    for (NicId nic = 0; nic < std::ssize(nics); ++nic) {
      graph.connect({.from = nics[nic],
                     .to = switches + port_of(nic) / spec_.ports_per_leaf,
                     .capacity = cluster.nic_bandwidth,
                     .latency = spec_.link_latency});
    }

    Rate capacity = cluster.nic_bandwidth * spec_.ports_per_leaf;  // below one group
    int width = 1;                                                 // switches in one group
    while (groups > 1) {
      const double ratio = oversubscription(tiers_.size());
      // The top tier has no uplinks, so all its ports can face down.
      const int radix = 2 * spec_.ports_per_leaf;
      const Tier tier{.width = width,
                      .uplinks = static_cast<int>(std::ceil(spec_.ports_per_leaf / ratio)),
                      .siblings = groups <= radix ? radix : spec_.ports_per_leaf,
                      .first_link = static_cast<LinkId>(graph.links.size())};
      tiers_.push_back(tier);
      switches = add_uplinks(graph, tier, groups, switches, capacity / ratio);
      capacity = capacity / ratio * tier.siblings;
      width *= tier.uplinks;
      groups = divide_up(groups, tier.siblings);
    }
  }

  [[nodiscard]] LinkId uplink(NicId nic) const override { return first_nic_link_ + 2 * nic; }

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    const std::size_t first = uses.size();
    uses.push_back({uplink(from), share});
    int up = port_of(from) / spec_.ports_per_leaf;
    int down = port_of(to) / spec_.ports_per_leaf;
    // Each tier takes its choice of uplink from the next digit of this number.
    std::uint64_t digits =
        spec_.routing == Routing::ecmp ? hash_of(from, to, connection) : port_of(to);
    int position = 0;
    for (auto tier = tiers_.begin(); up != down; ++tier) {
      if (!pooled()) {
        position = position * tier->uplinks + static_cast<int>(digits % tier->uplinks);
        digits /= tier->uplinks;
      }
      const int links = links_per_group(*tier);
      uses.push_back({tier->first_link + 2 * (up * links + position), share});
      uses.push_back({reverse(tier->first_link + 2 * (down * links + position)), share});
      up /= tier->siblings;
      down /= tier->siblings;
    }
    uses.push_back({reverse(uplink(to)), share});
    return spec_.link_latency * static_cast<std::int64_t>(uses.size() - first);
  }

 private:
  /// The links from one tier of switches up to the next.
  struct Tier {
    int width;     // switches in a group
    int uplinks;   // of one switch
    int siblings;  // groups under one group of the next tier
    LinkId first_link;
  };

  [[nodiscard]] bool pooled() const { return spec_.routing == Routing::adaptive; }
  [[nodiscard]] int links_per_group(const Tier& tier) const {
    return pooled() ? 1 : tier.width * tier.uplinks;
  }
  [[nodiscard]] double oversubscription(std::size_t tier) const {
    return tier < spec_.oversubscription.size() ? spec_.oversubscription[tier] : 1;
  }

  /// Leaf ports are numbered leaf by leaf. A rail's leaf takes the same NIC of consecutive nodes.
  [[nodiscard]] int port_of(NicId nic) const {
    const int ports = spec_.ports_per_leaf;
    const int along_rail = nic / rails_;
    return (along_rail / ports * rails_ + nic % rails_) * ports + along_rail % ports;
  }

  VertexId add_switches(Graph& graph, int count) const {
    const auto first = static_cast<VertexId>(graph.vertices.size());
    for (int i = 0; i < count; ++i) {
      graph.add({.kind = VertexKind::network_switch,
                 .tier = static_cast<std::uint8_t>(tiers_.size()),
                 .pooled = pooled() && !tiers_.empty(),
                 .index = i});
    }
    return first;
  }

  /// Joins the switches from `below` on to a new tier, and returns its first switch.
  VertexId add_uplinks(Graph& graph, const Tier& tier, int groups, VertexId below,
                       Rate group_capacity) const {
    const int links = links_per_group(tier);
    const VertexId above = add_switches(graph, divide_up(groups, tier.siblings) * links);
    for (int group = 0; group < groups; ++group) {
      for (int i = 0; i < links; ++i) {
        graph.connect({.from = below + (pooled() ? group : group * tier.width + i / tier.uplinks),
                       .to = above + group / tier.siblings * links + i,
                       .capacity = group_capacity / links,
                       .latency = spec_.link_latency,
                       .cables = tier.width * tier.uplinks / links});
      }
    }
    return above;
  }

  FabricSpec spec_;
  int rails_;
  LinkId first_nic_link_ = 0;
  std::vector<Tier> tiers_;
};

}  // namespace

std::unique_ptr<SwitchNetwork> build_clos(const Cluster& cluster, std::span<const VertexId> nics,
                                          Graph& graph) {
  return std::make_unique<Clos>(cluster, nics, graph);
}

}  // namespace weft
