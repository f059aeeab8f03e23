#pragma once

#include <span>
#include <vector>

#include "core/link_use.hpp"
#include "topology/node_rings.hpp"

namespace weft::topology {

/// Some GPUs of a domain, as the search for rings sees them. GPUs are positions in their list.
struct Wiring {
  struct Hop {
    std::span<const LinkId> links;
    bool nvlink = true;  ///< Whether NVLink joins the two, with no other GPU between them.
  };
  /// The NICs that some of the GPUs share.
  struct Port {
    int head = 0;  ///< The GPU nearest to them.
    Rate rate;
  };

  int gpus = 0;
  /// By sender, then receiver. Empty with an NVSwitch, where any order is as good as another.
  std::vector<Hop> hops;
  std::vector<Rate> capacities;  ///< By link.
  /// Empty if the rings stay inside.
  std::vector<Port> ports;
  std::vector<int> port_of;  ///< By GPU.
  /// By GPU: the one through which it reaches its port, which is itself unless its NICs are dead.
  std::vector<int> lender_of;
  /// How many rings are worth searching for.
  int most_rings = 0;

  [[nodiscard]] Hop hop(int from, int to) const {
    return hops.empty() ? Hop() : hops[from * gpus + to];
  }
};

/// The fewest rings that carry about as much as any that can be found. None if they are to be
/// `relayed` and no NVLink allows it.
DomainRings find_rings(const Wiring& wiring, bool relayed);

/// Whether `rings` are enough of a gain to replace `others`.
bool carry_more(const DomainRings& rings, const DomainRings& others);

}  // namespace weft::topology
