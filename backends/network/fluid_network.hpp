#pragma once

#include "backends/network/network.hpp"
#include "core/pool.hpp"

namespace weft::backends {

/// Takes transfers through their phases. A subclass decides how long the fluids of a phase take.
class FluidNetwork : public Network, protected EventHandler {
 public:
  explicit FluidNetwork(const NetworkParts& parts)
      : parts_(parts), carried_(parts.traffic.transfers.size()) {}

  void start(TransferId transfer, int token, const Portion& portion) final;
  std::vector<Unfinished> stop() final;
  void for_each_carried(const CarriedVisitor& visit) const override;

 protected:
  /// Moves `bytes` on each connection of the run's phase, then calls finish_phase.
  virtual void move_fluids(int run, double bytes) = 0;
  /// Drops every fluid, and sets `left[run]` to the most bytes that one of that run has left.
  virtual void drop_fluids(std::vector<double>& left) = 0;
  /// An event that the subclass scheduled, with a subject of zero or more.
  virtual void on_fluid_event(Ticket ticket) = 0;
  void finish_phase(int run, LinkId binding);

  [[nodiscard]] const Traffic::Phase& phase_of(int run) const {
    return parts_.traffic.phases[runs_[run].phase];
  }
  [[nodiscard]] const NetworkParts& parts() const { return parts_; }

 private:
  struct Run {
    TransferId transfer;
    int token;
    int phase;
    int end_phase;  // equal to `phase` once it is over
    Portion portion;
    bool moving;
    Time phase_began;  // its delay, and then its movement
    Time longest_phase;
    LinkId binding;  // in the longest phase
  };

  void on_event(Ticket ticket) final;
  void begin_phase(int run);
  [[nodiscard]] Portion left_of(const Run& run, double bytes_left) const;

  NetworkParts parts_;
  Pool<Run> runs_;
  std::vector<double> carried_;  // by transfer
  bool stopped_ = false;
};

/// Gives each transfer its links to itself.
std::unique_ptr<Network> make_analytical_network(const NetworkParts& parts);

}  // namespace weft::backends
