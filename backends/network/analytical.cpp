#include "backends/network/fluid_network.hpp"

namespace weft::backends {
namespace {

class AnalyticalNetwork final : public FluidNetwork {
 public:
  using FluidNetwork::FluidNetwork;

 private:
  void move_fluids(int run, double bytes) override {
    Engine& engine = parts().engine;
    if (run >= std::ssize(finish_)) finish_.resize(run + 1, Time::never());
    finish_[run] = engine.now() + transfer_time(bytes, phase_of(run).alone.rate);
    engine.schedule(finish_[run], *this, {.subject = run});
    report(phase_of(run), 1);
  }

  void on_fluid_event(Ticket ticket) override {
    const Traffic::Phase& phase = phase_of(ticket.subject);
    finish_[ticket.subject] = Time::never();
    report(phase, -1);
    finish_phase(ticket.subject, phase.alone.link);
  }

  void drop_fluids(std::vector<double>& left) override {
    for (int run = 0; run < std::ssize(finish_); ++run) {
      if (finish_[run] == Time::never()) continue;
      left[run] = (finish_[run] - parts().engine.now()).seconds() *
                  phase_of(run).alone.rate.bytes_per_second();
      report(phase_of(run), -1);
    }
  }

  void report(const Traffic::Phase& phase, double sign) const {
    if (parts().observer == nullptr) return;
    for (int fluid = phase.fluids.first; fluid < phase.fluids.end(); ++fluid) {
      parts().observer->on_load_change(parts().traffic.uses_of(fluid),
                                       sign * phase.alone.rate.bytes_per_second(),
                                       parts().engine.now());
    }
  }

  std::vector<Time> finish_;  // by run, while it moves
};

}  // namespace

std::unique_ptr<Network> make_analytical_network(const NetworkParts& parts) {
  return std::make_unique<AnalyticalNetwork>(parts);
}

}  // namespace weft::backends
