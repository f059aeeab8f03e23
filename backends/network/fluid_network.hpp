#pragma once

#include "backends/network/network.hpp"
#include "core/pool.hpp"

namespace weft {

/// Takes transfers through their phases. A subclass decides how long the fluids of a phase take.
class FluidNetwork : public Network, protected EventHandler {
 public:
  explicit FluidNetwork(const NetworkParts& parts) : parts_(parts) {}

  void start(TransferId transfer, int token) final;

 protected:
  /// Moves the fluids of a phase, then calls finish_phase.
  virtual void move_fluids(int run, const Traffic::Phase& phase) = 0;
  /// An event that the subclass scheduled, with a subject of zero or more.
  virtual void on_fluid_event(Ticket ticket) = 0;
  void finish_phase(int run, LinkId binding);

  [[nodiscard]] const Traffic::Phase& phase_of(int run) const {
    return parts_.traffic.phases[runs_[run].phase];
  }
  [[nodiscard]] const NetworkParts& parts() const { return parts_; }

 private:
  struct Run {
    int token;
    int phase;
    int end_phase;
    Time phase_began;
    Time longest_phase;
    LinkId binding;  // in the longest phase
  };

  void on_event(Ticket ticket) final;

  NetworkParts parts_;
  Pool<Run> runs_;
};

/// Gives each transfer its links to itself.
std::unique_ptr<Network> make_analytical_network(const NetworkParts& parts);
/// Shares links max-min fairly among everything in flight.
std::unique_ptr<Network> make_flow_network(const NetworkParts& parts);

}  // namespace weft
