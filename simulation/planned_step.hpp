#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/replay/fold.hpp"
#include "backends/replay/replay.hpp"
#include "simulation/result.hpp"
#include "simulation/run_options.hpp"

namespace weft::backends {
class Breakdown;
class LinkMeter;
class LinkTotals;
}  // namespace weft::backends

namespace weft::simulation {

/// What rules folding out, whatever the symmetry.
std::vector<std::string> obstacles_to_folding(const topology::Cluster& cluster,
                                              const backends::Settings& settings,
                                              const backends::Step& step);

/// A step made ready to replay: compiled, planned and folded. What it is given must outlive it.
class PlannedStep {
 public:
  PlannedStep(const backends::Step& step, const backends::Planning& planning,
              const RunOptions& options, std::vector<std::string> warnings);

  /// Those that it was given, and the planner's.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] const backends::Step& step() const { return step_; }
  [[nodiscard]] const backends::Planning& planning() const { return planning_; }
  /// By link: the seconds that it is busy if each distinct transfer runs once.
  [[nodiscard]] std::vector<double> link_loads() const;
  [[nodiscard]] bool folded() const { return folding_.folded(); }

  // Both give nothing if the step lasts beyond `until`.

  /// Packets are sampled over `fluid_step_time`.
  [[nodiscard]] std::optional<Result> run(Time fluid_step_time, Time until = Time::never()) const;
  /// The step time alone, on a backend of fluids.
  [[nodiscard]] std::optional<Time> time_on(backends::Backend backend,
                                            Time until = Time::never()) const;

  /// The step time on the flow backend with further faults, as backends::fold_with_damage has them.
  [[nodiscard]] std::optional<Time> time_with(std::span<const topology::Fault> damage) const;

 private:
  /// Sets `wiring_`.
  backends::Folding wire_and_fold();
  [[nodiscard]] std::vector<int> trace_ranks(const backends::Wiring& wiring) const;
  [[nodiscard]] backends::Replay::Setting replay_setting(backends::Backend backend,
                                                         Time until) const;
  [[nodiscard]] std::vector<std::string> limits_on_folding() const;
  /// Null unless they may run ahead.
  [[nodiscard]] std::unique_ptr<const backends::Squads> squads_of(const backends::Wiring& wiring,
                                                                  backends::Backend backend) const;
  /// Throws InputError if there is too much.
  void count_work();
  std::vector<int> choose_trace_ranks(Result& result) const;
  // observed_replay.cpp.
  [[nodiscard]] std::function<void()> poll_of(const backends::Replay& replay,
                                              const backends::Breakdown& breakdown,
                                              const Result& result) const;
  Time watch(backends::Replay& replay, backends::Replay::Setting setting,
             backends::LinkMeter& meter, Result& result,
             const backends::LinkTotals* totals = nullptr) const;
  bool replay(Time fluid_step_time, Time until, Result& result) const;
  void report_packets(const backends::PacketMeter& meter, Time fluid_step_time,
                      Result& result) const;
  [[nodiscard]] backends::LinkTotals totals_of(const backends::Replay& replay, Time end,
                                               const backends::LinkMeter* peaks,
                                               const backends::PacketMeter* packets) const;
  void report_links(const backends::LinkTotals& links, Result& result) const;
  [[noreturn]] void explain_stall(const backends::Replay& stalled, Time now) const;

  const backends::Step& step_;
  const workload::Workload& workload_;
  const backends::Planning& planning_;
  const topology::Fabric& fabric_;
  const RunOptions& options_;
  std::vector<std::string> warnings_;
  std::vector<backends::Code> codes_;
  /// Only a sample, if the step is large and nothing is to be done with it after the replay.
  backends::Wiring wiring_;
  backends::Folding folding_;
  double operations_ = 0;  // of the ranks that are replayed
};

}  // namespace weft::simulation
