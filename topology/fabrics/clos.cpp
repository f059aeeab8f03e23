// Folded Clos networks. The three families differ only in which NICs share a leaf.

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"

namespace weft::topology {
namespace {

constexpr int most_ports = 8192;
constexpr int usual_ports_per_leaf = 32;

struct ClosKeys : FabricKeys {
  Key<int> ports_per_leaf =
      add("ports_per_leaf", type::integer(1, most_ports).or_else(usual_ports_per_leaf),
          "NIC ports on a leaf; by default half of radix, or all if one switch will do");
  Key<std::vector<double>> oversubscription = add(
      "oversubscription", type::one_or_more(type::number(least_oversubscription, 1024)).or_else(1),
      "Capacity below the leaves over capacity above, so that 2 halves the uplinks; or a list by "
      "tier");
  Key<int> radix = add("radix", type::integer(4, most_ports),
                       "Ports on a switch. The top tier turns them all downwards; by default twice "
                       "ports_per_leaf, or more if its uplinks need it");
  Key<int> tiers = add("tiers", type::integer(1, 4),
                       "Exactly this many tiers of switches; by default as many as are needed");
  Key<int> leaves_per_pod =
      add("leaves_per_pod", type::integer(2, most_ports),
          "With three tiers or more, the leaves under one set of spines; by default half of radix");
  Key<int> planes = add("planes", type::integer(1, 16).or_else(1),
                        "Copies of the network, each with an equal share of every NIC");
  Key<int> leaves_per_nic = add("leaves_per_nic", type::integer(1, 4).or_else(1),
                                "Leaves of one plane among which a NIC is divided, as in dual-ToR");
};

enum class ClosKind : std::uint8_t { rail_optimized, fat_tree, rail_only };

struct ClosSpec {
  ClosKind kind = ClosKind::fat_tree;
  int ports_per_leaf = 0;
  /// Capacity below a tier over capacity above it, from the leaves up; 1 where the list ends.
  std::vector<double> oversubscription;
  int radix = 0;
  int tiers = 0;  ///< Zero for as many as are needed.
  int leaves_per_pod = 0;
  /// Separate copies of the network, each taking an equal share of every NIC.
  int planes = 1;
  /// Neighbouring leaves that serve the same NICs, each with an equal share.
  int leaves_per_nic = 1;

  [[nodiscard]] double oversubscription_at(std::size_t tier) const {
    return tier < oversubscription.size() ? oversubscription[tier] : 1;
  }
  /// The ports that a switch below the top turns downwards unless told otherwise: half, or fewer
  /// if it needs more than half for its uplinks.
  [[nodiscard]] int ports_down_at(std::size_t tier) const {
    int down = radix / 2;
    while (down > (tier == 0 ? 1 : 2) &&
           down + uplinks_for(down, oversubscription_at(tier)) > radix)
      --down;
    return down;
  }
};

/// The NICs on the first rail, which is the longest, or in the whole of a fat tree.
int ports_in_network(const Cluster& cluster, ClosKind kind) {
  if (kind != ClosKind::rail_only) return cluster.nics();
  int domains = 0;
  for (const NodeRun& run : cluster.node_runs)
    domains += divide_up(run.count, run.spec.nodes_per_domain);
  return domains;
}

ClosSpec read_clos_spec(const Field& section, const Cluster& cluster, ClosKind kind) {
  const ClosKeys& keys = keys_of<ClosKeys>();
  ClosSpec spec{.kind = kind};
  spec.tiers = keys.tiers.read_if_given(section).value_or(0);
  const std::optional<int> ports = keys.ports_per_leaf.read_if_given(section);
  spec.oversubscription = keys.oversubscription.read(section);
  const int usual = ports.value_or(usual_ports_per_leaf);
  const int uplinks = std::max(usual, uplinks_for(usual, spec.oversubscription_at(0)));
  spec.radix = keys.radix.read(section, std::clamp(usual + uplinks, 4, most_ports));

  // A switch that needs no spine turns all its ports downwards.
  const int needed = ports_in_network(cluster, kind);
  const bool may_be_flat = spec.tiers == 1 || (spec.tiers == 0 && kind == ClosKind::rail_only);
  const bool flat = may_be_flat && needed <= spec.radix && kind != ClosKind::rail_optimized;
  spec.ports_per_leaf =
      keys.ports_per_leaf.read(section, flat ? spec.radix : spec.ports_down_at(0));
  spec.leaves_per_pod = keys.leaves_per_pod.read(section, spec.ports_down_at(1));
  spec.planes = keys.planes.read(section);
  spec.leaves_per_nic = keys.leaves_per_nic.read(section);

  const auto check_ports = [&](std::string_view key, int down, std::size_t tier) {
    const int up = uplinks_for(down, spec.oversubscription_at(tier));
    if (down + up <= spec.radix) return;
    section[key].fail(fmt::format(
        "{} ports down and {} up overrun a switch of radix {}; lower this, or raise radix or "
        "oversubscription",
        down, up, spec.radix));
  };
  const bool one_leaf = flat && spec.leaves_per_nic == 1 && needed <= spec.ports_per_leaf &&
                        spec.ports_per_leaf <= spec.radix;
  if (spec.tiers != 1 && !one_leaf) check_ports(keys.ports_per_leaf, spec.ports_per_leaf, 0);
  check_ports(keys.leaves_per_pod, spec.leaves_per_pod, 1);
  for (std::size_t tier = 2; tier < spec.oversubscription.size(); ++tier)
    check_ports(keys.radix, spec.ports_down_at(tier), tier);
  return spec;
}

/// One folded Clos network. A tier is made of groups of switches, each group serving one subtree;
/// every switch of a group has its own uplinks into the group above. Adaptive routing spreads
/// traffic evenly over a group, so then the group is one vertex and its uplinks one link.
class Tree {
 public:
  Tree(NetworkSite& site, const ClosSpec& spec, int leaves)
      : fabric_(site.cluster.fabric),
        spec_(spec),
        pooled_(fabric_.minimal() == Routing::adaptive && !site.physical),
        first_leaf_(site.add_switches(leaves, 0)) {
    VertexId switches = first_leaf_;
    Rate capacity = site.port_rate() * spec_.ports_per_leaf /
                    (spec_.planes * spec_.leaves_per_nic);  // below a group
    int ports_down = spec_.ports_per_leaf;
    int width = 1;
    for (int groups = leaves; groups > 1 || std::ssize(tiers_) + 1 < spec_.tiers;) {
      const int height = static_cast<int>(tiers_.size()) + 2;  // with the tier being added
      const double ratio = spec_.oversubscription_at(tiers_.size());
      // The top tier has no uplinks, so all its ports can face down.
      const bool top = groups <= spec_.radix && height >= spec_.tiers;
      if (spec_.tiers > 0 && height >= spec_.tiers + (top ? 1 : 0)) refuse_height(leaves);
      const int inner_ports = height == 2 ? spec_.leaves_per_pod : spec_.ports_down_at(height - 1);
      const Tier tier{.width = width,
                      .uplinks = uplinks_for(ports_down, ratio),
                      .siblings = top ? spec_.radix : inner_ports,
                      .first_link = static_cast<LinkId>(site.graph.links.size())};
      const double cables = static_cast<double>(width) * tier.uplinks * (pooled_ ? 1 : groups);
      if (cables > most_cables) {
        throw InputError(
            fmt::format("{}: tier {} would need over {} cables, the limit; lower tiers or radix",
                        fabric_.where, height, with_commas(most_cables)));
      }
      tiers_.push_back(tier);
      switches = add_uplinks(site, tier, groups, switches, capacity / ratio);
      capacity = capacity / ratio * tier.siblings;
      ports_down = tier.siblings;
      width *= tier.uplinks;
      groups = divide_up(groups, tier.siblings);
    }
  }

  [[nodiscard]] bool is_pooled() const { return pooled_; }
  [[nodiscard]] VertexId leaf(int index) const { return first_leaf_ + index; }

  /// From one leaf to another; returns the number of links. Each tier takes its choice of uplink
  /// from the next digit of `digits`.
  int route(int up, int down, std::uint64_t digits, double share,
            std::vector<LinkUse>& uses) const {
    int position = 0;
    auto tier = tiers_.begin();
    for (; up != down; ++tier) {
      if (!pooled_) position = position * tier->uplinks + fabric_.choose(digits, tier->uplinks);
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
    const bool rails = spec_.tiers == 1 && spec_.kind == ClosKind::rail_optimized;
    throw InputError(fmt::format("{}: {} of radix {} cannot join {} leaf switches; raise tiers{}",
                                 fabric_.where, counted(spec_.tiers, "tier"), spec_.radix, leaves,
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
             .latency = fabric_.link_latency,
             .cables = tier.width * tier.uplinks / links});
      }
    }
    return above;
  }

  const FabricSpec& fabric_;
  const ClosSpec& spec_;
  bool pooled_;
  VertexId first_leaf_;
  std::vector<Tier> tiers_;
};

/// One Tree for each plane, and in a rail-only network for each rail as well.
class ClosRouter final : public Router {
 public:
  ClosRouter(NetworkSite& site, const ClosSpec& spec) : fabric_(site.cluster.fabric), spec_(spec) {
    if (spec_.kind == ClosKind::rail_only) {
      plug_by_domain(site.cluster);
    } else {
      plug_in_turn(site.nics);
    }
    std::vector<int> leaves(std::ranges::max(plugs_, {}, &Plug::island).island + 1);
    for (const Plug& plug : plugs_)
      leaves[plug.island] = std::max(leaves[plug.island], plug.leaf + 1);
    for (const int count : leaves) {
      for (int plane = 0; plane < spec_.planes; ++plane)
        trees_.emplace_back(site, spec_, count * spec_.leaves_per_nic);
    }

    first_cable_ = static_cast<LinkId>(site.graph.links.size());
    // A rail's leaf serves many racks.
    const CableReach reach = spec_.kind == ClosKind::fat_tree ? CableReach::rack : CableReach::hall;
    const int sides = spec_.leaves_per_nic;
    for (std::size_t nic = 0; nic < plugs_.size(); ++nic) {
      for (int port = 0; port < spec_.planes * sides; ++port) {
        site.join(site.nics[nic].vertex,
                  tree_of(plugs_[nic], port / sides).leaf(plugs_[nic].leaf * sides + port % sides),
                  site.nics[nic].bandwidth / (spec_.planes * sides), 1, reach);
      }
    }
  }

  [[nodiscard]] int island(NicId nic) const override { return plugs_[nic].island; }

  [[nodiscard]] bool is_pooled_tree() const override { return trees_.front().is_pooled(); }

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    // A hashed connection keeps to one of a NIC's leaves. The NIC picks it, and a spine the
    // other's.
    const int sides = spec_.leaves_per_nic;
    const int ways = fabric_.minimal() == Routing::adaptive ? sides : 1;
    const bool same_leaves = plugs_[from].leaf == plugs_[to].leaf;
    share /= spec_.planes * ways;
    int links = 0;
    for (int way = 0; way < spec_.planes * ways; ++way) {
      const int plane = way / ways;
      std::uint64_t digits = fabric_.routing == Routing::ecmp
                                 ? hash_of(from, to, connection + plane)
                                 : plugs_[to].port;
      const int out = ways == sides ? way % ways : fabric_.choose(digits, sides);
      const int in = ways == sides || same_leaves ? out : fabric_.choose(digits, sides);
      uses.push_back({cable(from, plane, out), share});
      links = tree_of(plugs_[from], plane)
                  .route(plugs_[from].leaf * sides + out, plugs_[to].leaf * sides + in, digits,
                         share, uses);
      uses.push_back({reverse(cable(to, plane, in)), share});
    }
    return fabric_.link_latency * (links + 2);
  }

 private:
  struct Plug {
    int port = 0;
    int leaf = 0;
    int island = 0;
  };

  /// A rail takes the NIC in one position of every NVLink domain that has it.
  void plug_by_domain(const Cluster& cluster) {
    std::vector<int> taken;  // by rail
    for (const NodeRun& run : cluster.node_runs) {
      const int rails = std::min(run.count, run.spec.nodes_per_domain) * run.spec.nics_per_node;
      if (rails > std::ssize(taken)) taken.resize(rails);
      for (int nic = 0; nic < run.count * run.spec.nics_per_node; ++nic) {
        const int port = taken[nic % rails]++;
        plugs_.push_back(
            {.port = port, .leaf = port / spec_.ports_per_leaf, .island = nic % rails});
      }
    }
  }

  /// Ports are numbered leaf by leaf. A rail's leaf takes the same NIC of consecutive nodes.
  void plug_in_turn(std::span<const NicPort> nics) {
    const int ports = spec_.ports_per_leaf;
    const int rails = std::ranges::max(nics, {}, &NicPort::index).index + 1;
    for (int id = 0; const NicPort& nic : nics) {
      const int by_rail = (nic.node / ports * rails + nic.index) * ports + nic.node % ports;
      plugs_.push_back({.port = spec_.kind == ClosKind::rail_optimized ? by_rail : id++});
    }
    // Where nodes lack a rail, its leaf is left out.
    std::vector<int> built(std::ranges::max(plugs_, {}, &Plug::port).port / ports + 1);
    for (const Plug& plug : plugs_) built[plug.port / ports] = 1;
    std::partial_sum(built.begin(), built.end(), built.begin());
    for (Plug& plug : plugs_) plug.leaf = built[plug.port / ports] - 1;
  }

  [[nodiscard]] const Tree& tree_of(const Plug& plug, int plane) const {
    return trees_[plug.island * spec_.planes + plane];
  }
  [[nodiscard]] LinkId cable(NicId nic, int plane, int side) const {
    return first_cable_ + 2 * ((nic * spec_.planes + plane) * spec_.leaves_per_nic + side);
  }

  const FabricSpec& fabric_;
  const ClosSpec& spec_;
  std::vector<Plug> plugs_;
  std::vector<Tree> trees_;
  LinkId first_cable_ = 0;
};

class Clos final : public FabricShape {
 public:
  Clos(ClosSpec spec, const Cluster& cluster)
      : spec_(std::move(spec)),
        splits_domains_(spec_.kind == ClosKind::rail_only &&
                        ports_in_network(cluster, spec_.kind) < cluster.nodes()) {}

  std::unique_ptr<Router> build(NetworkSite& site) const override {
    auto router = std::make_unique<ClosRouter>(site, spec_);
    // Arithmetic spreads traffic over a pool, but not over switches that were built one by one.
    if (site.physical && site.cluster.fabric.minimal() == Routing::adaptive) return nullptr;
    return router;
  }

  [[nodiscard]] std::string switch_name(const Vertex& vertex) const override {
    constexpr std::array names{"leaf", "spine", "core"};
    const std::string tier = vertex.tier < names.size()
                                 ? names.at(vertex.tier)
                                 : fmt::format("tier{}-switch", vertex.tier + 1);
    return fmt::format("{}{}{}", tier, vertex.pooled ? "-group" : "", vertex.index);
  }

  [[nodiscard]] std::string level_name(int level) const override {
    constexpr std::array names{"leaf-spine", "spine-core"};
    return level < std::ssize(names) ? names.at(level) : FabricShape::level_name(level);
  }

  /// A tree is narrowest between whole subtrees, unless the nodes of a domain share no rail.
  [[nodiscard]] Cuts cuts(int /*nodes*/, int /*nics*/) const override {
    return {.exact = !splits_domains_};
  }
  [[nodiscard]] std::optional<int> tree_radix() const override { return spec_.radix; }
  [[nodiscard]] std::optional<int> planes_of_rails() const override {
    return spec_.kind == ClosKind::rail_only ? std::optional(spec_.planes) : std::nullopt;
  }

  [[nodiscard]] std::span<const double> oversubscription() const override {
    return spec_.oversubscription;
  }
  [[nodiscard]] std::vector<std::string_view> changed_keys() const override {
    std::vector<std::string_view> keys;
    if (spec_.planes > 1) keys.push_back(keys_of<ClosKeys>().planes);
    if (spec_.leaves_per_nic > 1) keys.push_back(keys_of<ClosKeys>().leaves_per_nic);
    return keys;
  }

 private:
  ClosSpec spec_;
  bool splits_domains_;
};

template <ClosKind Kind>
std::unique_ptr<FabricShape> read_clos(const Field& section, const Cluster& cluster) {
  return std::make_unique<Clos>(read_clos_spec(section, cluster, Kind), cluster);
}

template <ClosKind Kind>
FabricFamily clos_family(std::string_view name, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .keys = &keys_of<ClosKeys>(),
          .read = read_clos<Kind>,
          .can_reduce = true,
          .can_deadlock = false,  // routes go up and then down
          .is_connected = true,
          .has_separate_rails = Kind == ClosKind::rail_only};
}

}  // namespace

FabricFamily rail_optimized_family() {
  return clos_family<ClosKind::rail_optimized>(
      "rail_optimized", "A Clos network in which the same NIC of consecutive nodes shares a leaf");
}

FabricFamily fat_tree_family() {
  return clos_family<ClosKind::fat_tree>("fat_tree",
                                         "A Clos network in which consecutive NICs share a leaf");
}

FabricFamily rail_only_family() {
  return clos_family<ClosKind::rail_only>("rail_only", "A separate Clos network for each rail");
}

}  // namespace weft::topology
