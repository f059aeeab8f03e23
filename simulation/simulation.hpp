#pragma once

#include <string>
#include <vector>

#include "backends/network/changing.hpp"
#include "backends/replay/fold.hpp"
#include "simulation/simulate.hpp"

namespace weft::backends {
class Replay;
}  // namespace weft::backends

namespace weft::simulation {

/// A scenario made ready to replay: compiled, planned and folded. It refers to the scenario and
/// the options, which must outlive it.
class Simulation {
 public:
  Simulation(const Scenario& scenario, const RunOptions& options);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] Result run() const;
  /// The step time alone, on another backend.
  [[nodiscard]] Time time_on(backends::Backend backend) const;

 private:
  Time preview_packets();
  [[nodiscard]] std::vector<backends::FabricChange> fabric_changes(
      const backends::Replay& replay) const;
  [[nodiscard]] std::vector<std::string> obstacles_to_folding() const;
  [[nodiscard]] std::vector<std::string> limits_on_folding() const;
  void refuse_if_endless() const;
  std::vector<int> choose_trace_ranks(Result& result) const;
  void replay(Result& result) const;
  [[noreturn]] void explain_stall(const backends::Replay& stalled, Time now) const;

  const Scenario& scenario_;
  const workload::Workload& workload_;
  const RunOptions& options_;
  std::vector<std::string> warnings_;
  /// Of the same step as fluids, if this one is of packets.
  Time fluid_step_time_;
  topology::Fabric fabric_;
  std::vector<backends::Code> codes_;
  backends::Wiring wiring_;
  backends::Folding folding_;
};

}  // namespace weft::simulation
