#include <algorithm>
#include <utility>

#include "backends/network/constraints.hpp"
#include "backends/network/fluid_network.hpp"
#include "core/fair_share.hpp"

namespace weft {
namespace {

class FlowNetwork final : public FluidNetwork {
 public:
  explicit FlowNetwork(const NetworkParts& parts)
      : FluidNetwork(parts),
        engine_(parts.engine),
        constraints_(parts.traffic),
        share_(constraints_.capacities()) {}

 private:
  struct Fluid {
    int run = -1;   // once it has ended
    int index = 0;  // in the Traffic
    double remaining = 0;
    double rate = 0;
    Time updated;
    Time finish;
    Time alarm;  // of its live event
    std::uint32_t version = 0;
    LinkId binding = no_link;  // when it was slowest
    double slowest = 0;
  };

  template <class T>
  static T& grow_to(std::vector<T>& items, int index) {
    if (index >= std::ssize(items)) items.resize(index + 1);
    return items[index];
  }

  void move_fluids(int run, double bytes) override {
    const Traffic::Phase& phase = phase_of(run);
    grow_to(unfinished_, run) = phase.fluids.count;
    for (int index = phase.fluids.first; index < phase.fluids.end(); ++index) {
      const int id = share_.add(constraints_.uses_of(index), phase.cap.bytes_per_second());
      Fluid& fluid = grow_to(fluids_, id);
      fluid = {.run = run,
               .index = index,
               .remaining = bytes,
               .updated = engine_.now(),
               .alarm = Time::never(),
               .version = fluid.version + 1,
               .slowest = Rate::unlimited().bytes_per_second()};
    }
    settle_later();
  }

  [[nodiscard]] double remaining(const Fluid& fluid) const {
    return std::max(0.0, fluid.remaining - fluid.rate * (engine_.now() - fluid.updated).seconds());
  }

  /// Returns its run.
  int remove(int id) {
    set_rate(fluids_[id], 0);
    share_.remove(id);
    return std::exchange(fluids_[id].run, -1);
  }

  void drop_fluids(std::vector<double>& left) override {
    for (int id = 0; id < std::ssize(fluids_); ++id) {
      if (fluids_[id].run < 0) continue;
      const double bytes = remaining(fluids_[id]);
      double& most = left[remove(id)];
      most = std::max(most, bytes);
    }
  }

  void settle_later() {
    if (!unsettled_) engine_.at_end_of_instant(*this);
    unsettled_ = true;
  }

  void on_end_of_instant() override {
    unsettled_ = false;
    const Time now = engine_.now();
    for (const int id : share_.solve()) {
      Fluid& fluid = fluids_[id];
      fluid.remaining = remaining(fluid);
      fluid.updated = now;
      set_rate(fluid, share_.rate(id));
      if (fluid.rate < fluid.slowest) {
        fluid.slowest = fluid.rate;
        fluid.binding = constraints_.link_of(share_.bottleneck(id));
      }
      fluid.finish = now + transfer_time(fluid.remaining, Rate(fluid.rate));
      // A fluid that has slowed keeps its event and sets another when that comes, which spares
      // the queue most cancellations.
      if (fluid.finish < fluid.alarm) set_alarm(id);
    }
  }

  void set_rate(Fluid& fluid, double rate) const {
    if (parts().observer != nullptr) {
      parts().observer->on_load_change(parts().traffic.uses_of(fluid.index), rate - fluid.rate,
                                       engine_.now());
    }
    fluid.rate = rate;
  }

  void set_alarm(int id) {
    Fluid& fluid = fluids_[id];
    fluid.alarm = fluid.finish;
    engine_.schedule(fluid.alarm, *this, {id, ++fluid.version});
  }

  void on_fluid_event(Ticket ticket) override {
    Fluid& fluid = fluids_[ticket.subject];
    if (ticket.version != fluid.version) return;
    if (fluid.finish > engine_.now()) {
      set_alarm(ticket.subject);
      return;
    }
    const int run = remove(ticket.subject);
    settle_later();
    if (--unfinished_[run] == 0) finish_phase(run, fluid.binding);
  }

  Engine& engine_;
  Constraints constraints_;
  FairShare share_;
  std::vector<Fluid> fluids_;    // by the solver's id
  std::vector<int> unfinished_;  // fluids, by run
  bool unsettled_ = false;
};

}  // namespace

std::unique_ptr<Network> make_flow_network(const NetworkParts& parts) {
  return std::make_unique<FlowNetwork>(parts);
}

}  // namespace weft
