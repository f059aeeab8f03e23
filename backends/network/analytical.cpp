#include "backends/network/fluid_network.hpp"

namespace weft {
namespace {

class AnalyticalNetwork final : public FluidNetwork {
 public:
  using FluidNetwork::FluidNetwork;

 private:
  void move_fluids(int run, const Traffic::Phase& phase) override {
    Engine& engine = parts().engine;
    engine.schedule(engine.now() + transfer_time(phase.bytes, phase.alone.rate), *this,
                    {.subject = run});
    report(phase, 1);
  }

  void on_fluid_event(Ticket ticket) override {
    const Traffic::Phase& phase = phase_of(ticket.subject);
    report(phase, -1);
    finish_phase(ticket.subject, phase.alone.link);
  }

  void report(const Traffic::Phase& phase, double sign) const {
    if (parts().observer == nullptr) return;
    for (int fluid = phase.fluids.first; fluid < phase.fluids.end(); ++fluid) {
      parts().observer->on_load_change(parts().traffic.uses_of(fluid),
                                       sign * phase.alone.rate.bytes_per_second(),
                                       parts().engine.now());
    }
  }
};

}  // namespace

std::unique_ptr<Network> make_analytical_network(const NetworkParts& parts) {
  return std::make_unique<AnalyticalNetwork>(parts);
}

}  // namespace weft
