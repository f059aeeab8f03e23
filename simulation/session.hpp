#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/replay/step.hpp"
#include "simulation/result.hpp"
#include "simulation/run_options.hpp"
#include "simulation/scenario.hpp"

namespace weft::collectives {
class Planner;
}

namespace weft::simulation {

/// A cluster that answers many steps. It owns the fabric and the planner, so that routes, rings and
/// the patterns of groups are worked out once. Each step starts at time zero on an idle network,
/// and its result does not depend on those before. Threads must not share one.
class Session {
 public:
  /// Takes all but the workload from the scenario, which must outlive it. Throws InputError for a
  /// fabric that cannot be built.
  explicit Session(const Scenario& scenario) : Session(scenario, scenario.simulation) {}
  Session(const Scenario& scenario, backends::Settings settings)
      : Session(scenario, std::move(settings), scenario.collectives) {}
  /// With another library than the scenario's, which must outlive it too.
  Session(const Scenario& scenario, backends::Settings settings,
          const collectives::CollectiveSettings& library);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// As it is at time zero.
  [[nodiscard]] const topology::Fabric& fabric();
  [[nodiscard]] collectives::Planner& planner();
  /// On the fabric with every part at the best that its faults ever leave it.
  [[nodiscard]] collectives::Planner& planner_of_steps();

  /// Throws RunError on a deadlock, and InputError for a fault in the input that only shows now.
  Result run(const backends::Step& step, const RunOptions& options = {});
  /// Plans every transfer without replaying any, and returns the warnings. Throws as run does.
  std::vector<std::string> check(const backends::Step& step);

 private:
  struct Site;

  /// What is known of a step before it is planned.
  struct Outlook {
    std::vector<std::string> warnings;
    /// Of the same step as fluids, if this one is of packets.
    Time fluid_step_time;
  };

  Outlook look_ahead(const backends::Step& step, const RunOptions& options);
  std::vector<Time> horizons(const backends::Step& step) const;
  Site& site_until(Time horizon);
  Site& site_at_start();
  std::optional<Result> run_until(Time horizon, const backends::Step& step,
                                  const RunOptions& options, const Outlook& outlook);

  const Scenario& scenario_;
  backends::Settings settings_;
  const collectives::CollectiveSettings& library_;
  /// With every part at its best, which is where steps are planned.
  std::unique_ptr<Site> site_;
  /// As it is at time zero, if that is worse.
  std::unique_ptr<Site> start_;
  /// Without the changes that faults make at some moment or later, by that moment.
  std::map<Time, std::unique_ptr<Site>> earlier_sites_;
  /// The same cluster on the flow backend, if this one is of packets.
  std::unique_ptr<Session> fluid_;
};

/// The scenario's own workload or jobs.
backends::Step step_of(const Scenario& scenario);

}  // namespace weft::simulation
