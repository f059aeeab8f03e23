#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/errors.hpp"
#include "core/hash.hpp"
#include "topology/fabrics/network.hpp"

namespace weft::topology {
namespace {

/// Groups of routers, joined each to each within a group, with the groups joined each to each by
/// global cables. A router has twice as many local ports as NIC ports, and as many global ones
/// before oversubscription: the balance of Kim, Dally, Scott and Abts (2008).
class Dragonfly final : public Router {
 public:
  explicit Dragonfly(NetworkSite& site)
      : spec_(site.cluster.fabric),
        size_(spec_.routers_per_group),
        groups_(
            divide_up(divide_up(static_cast<int>(site.nics.size()), spec_.ports_per_leaf), size_)),
        first_router_(site.add_switches(groups_ * size_, 0)) {
    first_nic_link_ = static_cast<LinkId>(site.graph.links.size());
    for (int nic = 0; nic < std::ssize(site.nics); ++nic) {
      site.graph.connect({.from = site.nics[nic].vertex,
                          .to = first_router_ + nic / spec_.ports_per_leaf,
                          .capacity = site.nics[nic].bandwidth,
                          .latency = spec_.link_latency});
    }
    add_local_links(site);
    if (groups_ > 1) add_global_links(site);
  }

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    uses.push_back({first_nic_link_ + 2 * from, share});
    uses.push_back({reverse(first_nic_link_ + 2 * to), share});
    const Place source = place_of(from);
    const Place target = place_of(to);
    int longest = 0;
    if (source.group == target.group) {
      longest = cross_group(source, target.router, share, uses);
    } else if (spec_.routing == Routing::valiant) {
      // Evenly over every other group, the direct way included.
      for (int via = 0; via < groups_; ++via) {
        for (int cable = 0; cable < cables_ && via != source.group; ++cable) {
          const double part = share / cables_ / (groups_ - 1);
          longest = std::max(longest, travel(source, via, target, cable, part, uses));
        }
      }
    } else if (spec_.routing == Routing::adaptive) {
      for (int cable = 0; cable < cables_; ++cable) {
        longest =
            std::max(longest, travel(source, target.group, target, cable, share / cables_, uses));
      }
    } else {
      const std::uint64_t pick =
          spec_.routing == Routing::ecmp ? hash_of(from, to, connection) : to;
      longest = travel(source, target.group, target, static_cast<int>(pick % cables_), share, uses);
    }
    return spec_.link_latency * (longest + 2);
  }

 private:
  struct Place {
    int group;
    int router;
  };

  [[nodiscard]] Place place_of(NicId nic) const {
    return {nic / spec_.ports_per_leaf / size_, nic / spec_.ports_per_leaf % size_};
  }

  /// Pairs are numbered (1, 0), (2, 0), (2, 1), ..., and the link runs from the larger.
  static LinkId pair_link(LinkId first, int a, int b, int links_per_pair, int which) {
    const int high = std::max(a, b);
    const LinkId link =
        first + 2 * ((high * (high - 1) / 2 + std::min(a, b)) * links_per_pair + which);
    return a > b ? link : reverse(link);
  }

  /// A group deals its global cables out to its routers in turn.
  [[nodiscard]] int gateway(int group, int toward, int cable) const {
    return ((toward - group - 1 + groups_) % groups_ * cables_ + cable) % size_;
  }

  void add_local_links(NetworkSite& site) {
    first_local_link_ = static_cast<LinkId>(site.graph.links.size());
    for (int router = 0; router < groups_ * size_; ++router) {
      for (int peer = router - router % size_; peer < router; ++peer) {
        const int cables = 2 * spec_.ports_per_leaf / (size_ - 1);
        site.graph.connect({.from = first_router_ + router,
                            .to = first_router_ + peer,
                            .capacity = site.port_rate() * cables,
                            .latency = spec_.link_latency,
                            .cables = cables});
      }
    }
  }

  void add_global_links(NetworkSite& site) {
    const int ports =
        size_ * static_cast<int>(std::ceil(spec_.ports_per_leaf / spec_.oversubscription_at(0)));
    cables_ = ports / (groups_ - 1);
    if (cables_ == 0) {
      throw InputError(fmt::format(
          "{}: a group's {} global ports cannot reach {} other groups; raise routers_per_group or "
          "ports_per_leaf, or lower oversubscription",
          spec_.where, ports, groups_ - 1));
    }
    first_global_link_ = static_cast<LinkId>(site.graph.links.size());
    for (int group = 0; group < groups_; ++group) {
      for (int other = 0; other < group; ++other) {
        for (int cable = 0; cable < cables_; ++cable) {
          site.graph.connect({.from = first_router_ + group * size_ + gateway(group, other, cable),
                              .to = first_router_ + other * size_ + gateway(other, group, cable),
                              .capacity = site.port_rate(),
                              .latency = spec_.link_latency});
        }
      }
    }
  }

  /// These return the number of links crossed.
  int cross_group(Place from, int to_router, double share, std::vector<LinkUse>& uses) const {
    if (from.router == to_router) return 0;
    const LinkId first = first_local_link_ + from.group * size_ * (size_ - 1);
    uses.push_back({pair_link(first, from.router, to_router, 1, 0), share});
    return 1;
  }

  int travel(Place at, int via, Place target, int cable, double share,
             std::vector<LinkUse>& uses) const {
    int links = 0;
    for (const int next : {via, target.group}) {
      if (next == at.group) continue;
      links += cross_group(at, gateway(at.group, next, cable), share, uses) + 1;
      uses.push_back({pair_link(first_global_link_, at.group, next, cables_, cable), share});
      at = {next, gateway(next, at.group, cable)};
    }
    return links + cross_group(at, target.router, share, uses);
  }

  const FabricSpec& spec_;
  int size_;  // routers in a group
  int groups_;
  VertexId first_router_;
  int cables_ = 0;  // between two groups
  LinkId first_nic_link_ = 0;
  LinkId first_local_link_ = 0;
  LinkId first_global_link_ = 0;
};

}  // namespace

std::unique_ptr<Router> build_dragonfly(NetworkSite& site) {
  return std::make_unique<Dragonfly>(site);
}

}  // namespace weft::topology
