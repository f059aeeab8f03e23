#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "topology/fabric.hpp"

namespace weft::collectives {

/// One direction of a connection between two ranks, or between a rank and a reducing switch.
struct Hop {
  static constexpr int nvswitch = -1;        ///< Of the other end's domain.
  static constexpr int network_switch = -2;  ///< The network's, acting as one.

  int from = 0;
  int to = 0;
  /// The rank whose NIC sends, reached over NVLink (PXN); -1 for the sender's own.
  int gateway = -1;
};

/// The ranks of a group as they lie on the fabric. A rank here is a position in the group.
class Team {
 public:
  /// The ranks that share an NVLink domain, which algorithms treat as one node.
  struct Domain {
    std::vector<int> ranks;
    /// Positions in `ranks`: one GPU for each set of NICs that the team can use.
    std::vector<int> heads;
    /// Orders of those positions that follow the wiring. Empty if any order does.
    std::span<const topology::GpuRing> rings;

    [[nodiscard]] int size() const { return static_cast<int>(ranks.size()); }
    /// The ranks in the order that a channel visits them, starting at its head.
    [[nodiscard]] int visit(int channel, int step) const {
      const int head = heads[channel % heads.size()];
      if (rings.empty()) return ranks[(head + step) % ranks.size()];
      const topology::GpuRing& ring = rings[channel % rings.size()];
      return ranks[ring[(std::ranges::find(ring, head) - ring.begin() + step) % ring.size()]];
    }
  };

  Team(const topology::Fabric& fabric, std::vector<topology::GpuId> gpus, bool pxn);

  [[nodiscard]] const topology::Fabric& fabric() const { return *fabric_; }
  [[nodiscard]] bool pxn() const { return pxn_; }
  [[nodiscard]] int size() const { return static_cast<int>(gpus_.size()); }
  [[nodiscard]] topology::GpuId gpu(int rank) const { return gpus_[rank]; }

  [[nodiscard]] const std::vector<Domain>& domains() const { return domains_; }
  [[nodiscard]] int domain_count() const { return static_cast<int>(domains_.size()); }
  [[nodiscard]] int domain_of(int rank) const { return domain_of_[rank]; }
  /// The fewest heads in any domain.
  [[nodiscard]] int rails() const { return rails_; }
  /// What the NICs of one head can send together.
  [[nodiscard]] Rate rail_bandwidth() const { return rail_bandwidth_; }
  /// In ranks.
  [[nodiscard]] int smallest_domain() const { return smallest_domain_; }
  [[nodiscard]] int largest_domain() const { return largest_domain_; }
  /// Channels this far apart take the same links; zero if none can be assumed to.
  [[nodiscard]] int channel_period() const { return channel_period_; }
  /// The same for channels that all join the same ranks.
  [[nodiscard]] int pair_period() const {
    return domain_count() > 1 && fabric_->hashes_routes() ? 0 : 1;
  }

  [[nodiscard]] bool crosses_network(const Hop& hop) const;
  /// A hop that stays on the destination's rail where PXN allows it.
  [[nodiscard]] Hop hop_by_rail(int from, int to) const;
  void route(const Hop& hop, int channel, topology::Route& route) const;

 private:
  const topology::Fabric* fabric_;
  std::vector<topology::GpuId> gpus_;
  bool pxn_;
  std::vector<Domain> domains_;
  std::vector<int> domain_of_;
  int rails_ = 0;
  Rate rail_bandwidth_;
  int smallest_domain_ = 0;
  int largest_domain_ = 0;
  int channel_period_ = 0;
};

}  // namespace weft::collectives
