#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/observe/link_meter.hpp"
#include "backends/observe/measures.hpp"
#include "backends/replay/fold.hpp"
#include "backends/replay/replay.hpp"

namespace weft::backends {

/// What every link carried in a run. It is worked out afterwards from how often each transfer ran,
/// and so costs the replay nothing.
class LinkTotals {
 public:
  struct Subject {
    const workload::Workload& workload;
    const topology::Fabric& fabric;
    const Folding& folding;
    const Replay& replay;
    Time step_time;
    /// Null unless it watched every link.
    const LinkMeter* peaks = nullptr;
    /// The data that a link sent. Set only if packets chose their own ways, which no plan knows.
    std::function<Bytes(LinkId)> sent;
  };

  explicit LinkTotals(const Subject& subject);

  /// Those that have any links, from the GPUs outwards.
  [[nodiscard]] std::vector<TierResult> tiers() const;
  [[nodiscard]] LinkResult describe(LinkId link) const;
  [[nodiscard]] double mean_utilisation(LinkId link) const;
  /// Even a message of no bytes, which still takes the link's latency.
  [[nodiscard]] bool carried_traffic(LinkId link) const {
    return crossed_[subject_.folding.replayed_link(link)];
  }

 private:
  /// Calls `visit(family, link, payload bytes, seconds busy)` for every use of a replayed link.
  template <class Visit>
  void for_each_use(Visit visit) const;
  void follow_packets();
  void name_senders(std::vector<TierResult>& tiers, const std::vector<LinkId>& hottest) const;

  Subject subject_;
  std::vector<double> bytes_;  // by replayed link
  std::vector<double> busy_;
  std::vector<bool> crossed_;
};

/// Warns of each fabric setting and fault that no traffic reached.
void warn_of_unreached(const topology::Fabric& fabric, const Wiring& wiring,
                       const LinkTotals& totals, bool by_time, Measures& result);

}  // namespace weft::backends
