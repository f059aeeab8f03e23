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
  [[nodiscard]] TransferId original(TransferId id) const { return originals_[id]; }

 private:
  /// One of the wiring's transfers.
  struct Plan {
    /// A rank that starts it, and by which operation.
    int rank = 0;
    const workload::Op* op = nullptr;
    const Traffic* traffic = nullptr;
    TransferId in_traffic = 0;
    TransferId in_network = 0;
    bool stale = false;
  };

  void on_event(Ticket ticket) override;
  void list_plans();
  void mark_stale(std::span<const LinkCapacity> changes);
  void plan_again(int job);

  Subject subject_;
  Network& network_;
  std::function<bool()> over_;
  std::vector<Time> times_;
  /// Null until the first change.
  std::unique_ptr<topology::Fabric> fabric_;
  std::vector<Plan> plans_;            // empty until then too
  std::vector<TransferId> originals_;  // by the network's transfer
  std::deque<Traffic> traffics_;
};

}  // namespace weft::backends
