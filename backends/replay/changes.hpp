#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backends/replay/fabric_states.hpp"

namespace weft::backends {

/// When a fault first changes some link of a cluster after time zero, or never.
Time first_link_change(const topology::Cluster& cluster);

/// Applies a cluster's timed faults to a running network. What is left of a transfer in flight goes
/// on by the routes of the new fabric, or waits until it has some. One
/// whose route leads into a part that has just died waits until that is noticed. An idle network
/// follows no changes, so faults that repeat for ever keep no run alive.
class FabricChanges final : private EventHandler {
 public:
  using Subject = FabricStates::Subject;

  FabricChanges(const Subject& subject, Engine& engine, Network& network);

  /// Starts one of the wiring's transfers, as it now runs. Throws topology::Outage if it never can.
  void start(TransferId transfer, int token);
  /// One that was started has been delivered.
  void on_delivered(int token);
  /// The wiring's transfer that one of the network's stands for.
  [[nodiscard]] TransferId original(TransferId id) const { return states_.original(id); }

 private:
  /// What a transfer had left when it was last interrupted, and how often it has had the same.
  struct Standstill {
    Network::Shares left;
    int times = 0;
  };

  void on_event(Ticket ticket) override;
  void on_end_of_instant() override;
  void catch_up();
  Time next_change();
  std::vector<Network::Unfinished> move_to(FabricStates::State& state);
  [[nodiscard]] bool is_swallowed(TransferId id, int from_phase) const {
    return !black_holes_.empty() && states_.crosses(id, from_phase, black_holes_);
  }
  void check_progress(const Network::Unfinished& withdrawn);
  void run_or_hold(const Network::Unfinished& transfer);

  FabricStates states_;
  Network& network_;
  Engine& engine_;
  topology::FaultClock clock_;
  FabricStates::State* state_;
  /// The network has stood as `state_` from the first of these, and is to until the second.
  Time since_;
  Time next_change_;
  /// By link, if there are any.
  std::vector<bool> black_holes_;
  /// In flight or held.
  std::int64_t unfinished_ = 0;
  int changes_held_ = 0;  // in a row, during which nothing could move
  /// Those without a route that works, under the wiring's ids.
  std::vector<Network::Unfinished> held_;
  std::map<int, Standstill> standstills_;  // by token
};

}  // namespace weft::backends
