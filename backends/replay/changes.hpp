#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backends/network/network.hpp"
#include "backends/replay/wiring.hpp"

namespace weft::backends {

/// The moments at which faults change some link of a cluster, in order.
std::vector<Time> times_of_change(const topology::Cluster& cluster);

/// Applies a cluster's timed faults to a running network. Only the transfers that cross a changed
/// link are planned again, and only once one of their job's is needed. What is left of those in
/// flight goes on by the new routes.
class FabricChanges final : private EventHandler {
 public:
  /// All of it must outlive this. The wiring must be unfolded.
  struct Subject {
    const Step& step;
    const Planning& planning;
    const Wiring& wiring;
    std::span<const Code> codes;
  };

  /// Once `over` is true, changes are left out.
  FabricChanges(const Subject& subject, Engine& engine, Network& network,
                std::function<bool()> over);

  /// Starts one of the wiring's transfers, as it now runs.
  void start(TransferId transfer, int token, const Network::Portion& portion);
  /// The wiring's transfer that one of the network's stands for.
  [[nodiscard]] TransferId original(TransferId id) const {
    return plans_.empty() ? id : plans_[id].original;
  }

 private:
  /// One of the wiring's transfers.
  struct Transfer {
    /// A rank that starts it, by which operation, and whom it meets there.
    int rank = 0;
    const workload::Op* op = nullptr;
    int meeting = -1;
    /// The network's transfer that now runs for it, unless that crosses a link which has changed.
    TransferId latest = 0;
    bool stale = false;
  };
  /// One of the network's transfers.
  struct Plan {
    TransferId original;
    const Traffic* traffic;
    TransferId in_traffic;
  };

  void on_event(Ticket ticket) override;
  void on_end_of_instant() override;
  void list_transfers();
  [[nodiscard]] bool crosses(TransferId id, int from_phase, const std::vector<bool>& links) const;
  [[nodiscard]] bool can_run(const Transfer& transfer, const std::vector<int>& islands) const;
  void plan_again(const Transfer& needed);

  Subject subject_;
  Network& network_;
  std::function<bool()> over_;
  Engine& engine_;
  // These are empty until the first change.
  std::unique_ptr<topology::Fabric> fabric_;
  std::vector<Transfer> transfers_;
  std::vector<Plan> plans_;
  std::deque<Traffic> traffics_;
};

}  // namespace weft::backends
