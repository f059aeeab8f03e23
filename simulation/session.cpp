#include "simulation/session.hpp"

#include <algorithm>
#include <utility>

#include "backends/networks.hpp"
#include "backends/packet/advice.hpp"
#include "simulation/circuits.hpp"
#include "simulation/planned_step.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"
#include "topology/reachability.hpp"
#include "topology/unreached.hpp"

namespace weft::simulation {
namespace {

topology::Cluster cluster_before(Time horizon, topology::Cluster cluster) {
  cluster.faults = topology::faults_before(cluster.faults, horizon);
  return cluster;
}

topology::FabricOptions site_options(const backends::Settings& settings, bool at_best) {
  topology::FabricOptions options = backends::fabric_options(settings);
  options.at_best = at_best;
  return options;
}

backends::PacketWork packet_work_in(const Result& fluid, const backends::PacketSpec& spec) {
  double on_cables = 0;
  double between_switches = 0;
  for (const backends::TierResult& tier : fluid.tiers) {
    if (tier.name == "nic") on_cables += tier.bytes;
    if (tier.between_switches) between_switches += tier.bytes;
  }
  return backends::packet_work(on_cables, between_switches, spec);
}

void measure_contention(const PlannedStep& planned, const backends::Step& step,
                        const RunOptions& options, Result& result) {
  if (!options.measure_contention) return;
  const bool cheap = result.events <= cheap_events && step.workload.flow_count == 0;
  if (!result.contended) {
    result.lost_to_contention = Time();
  } else if (options.needs_contention || options.on_link || result.packets || cheap) {
    result.lost_to_contention =
        result.step_time - planned.time_on(backends::Backend::analytical).value();
  }
}

}  // namespace

struct Session::Site {
  Site(const topology::Cluster& cluster, const Session& session, bool at_best = true)
      : fabric(cluster, site_options(session.settings_, at_best)),
        planner(fabric, session.library_),
        planning{planner, session.settings_} {}

  /// Groups are kept from the second step on, so that a single step pays no memory for them.
  const backends::Planning& next_planning(const RunOptions& options) {
    planner.report_to(options.on_progress);
    if (std::exchange(used, true)) planning.known = &known;
    planner.forget_warnings();
    return planning;
  }

  topology::Fabric fabric;
  collectives::Planner planner;
  backends::KnownGroups known;
  backends::Planning planning;
  bool used = false;
};

Session::Session(const Scenario& scenario, backends::Settings settings,
                 const collectives::CollectiveSettings& library)
    : scenario_(scenario),
      settings_(std::move(settings)),
      library_(library),
      site_(std::make_unique<Site>(scenario.cluster, *this)) {}

Session::~Session() = default;

Session::Site& Session::site_at_start() {
  const topology::Cluster& cluster = scenario_.cluster;
  if (start_) return *start_;
  if (std::ranges::equal(topology::in_force(cluster.faults, Time()),
                         site_->fabric.faults_applied()))
    return *site_;
  start_ = std::make_unique<Site>(cluster, *this, false);
  return *start_;
}

const topology::Fabric& Session::fabric() {
  return site_at_start().fabric;
}

collectives::Planner& Session::planner() {
  return site_at_start().planner;
}

collectives::Planner& Session::planner_of_steps() {
  return site_->planner;
}

Session::Outlook Session::look_ahead(const backends::Step& step, const RunOptions& options) {
  Outlook outlook{.warnings = topology::cluster_warnings(scenario_.cluster)};
  for (const auto* more : {&scenario_.warnings, &step.workload.warnings}) {
    outlook.warnings.insert(outlook.warnings.end(), more->begin(), more->end());
  }
  if (settings_.backend != backends::Backend::packet) return outlook;

  // The flow backend finds out at once how many packets there will be.
  if (!fluid_) {
    backends::Settings as_fluids = settings_;
    as_fluids.backend = backends::Backend::flow;
    as_fluids.packets.reset();
    fluid_ = std::make_unique<Session>(scenario_, as_fluids, library_);
  }
  const Result fluid = fluid_->run(step, RunOptions::plain(options.on_progress));
  for (const backends::TransferSummary& transfer : fluid.transfers) {
    if (transfer.operation == to_string(collectives::Operation::alltoall)) {
      backends::check_alltoall(transfer.ranks);
    }
  }
  if (const auto warning = backends::warn_if_long(packet_work_in(fluid, *settings_.packets))) {
    outlook.warnings.push_back(*warning);
    if (options.on_early_warning) options.on_early_warning(*warning);
  }
  outlook.fluid_step_time = fluid.step_time;
  return outlook;
}

/// The moments before which the step might fold better than it can with all its faults: that of the
/// first change that they make, and that of the first to a link.
std::vector<Time> Session::horizons(const backends::Step& step) const {
  const topology::Cluster& cluster = scenario_.cluster;
  const Time first = topology::next_change(cluster.faults, Time());
  if (first == Time::never()) return {};
  if (!obstacles_to_folding(cluster_before(first, cluster), settings_, step).empty()) return {};
  const Time on_links = backends::first_link_change(cluster);
  if (on_links == Time::never() || on_links == first) return {first};
  return {first, on_links};
}

Session::Site& Session::site_until(Time horizon) {
  std::unique_ptr<Site>& site = earlier_sites_[horizon];
  if (!site) site = std::make_unique<Site>(cluster_before(horizon, scenario_.cluster), *this);
  return *site;
}

/// Gives nothing unless the step folds and ends by then.
std::optional<Result> Session::run_until(Time horizon, const backends::Step& step,
                                         const RunOptions& options, const Outlook& outlook) try {
  const PlannedStep planned(step, site_until(horizon).next_planning(options), options,
                            outlook.warnings);
  // What a timeline has been told cannot be taken back.
  const bool worth_trying = planned.folded() && (options.timeline == nullptr ||
                                                 planned.time_on(settings_.backend, horizon));
  auto result = worth_trying ? planned.run(outlook.fluid_step_time, horizon) : std::nullopt;
  if (!result) return result;
  for (const topology::Fault& fault : scenario_.cluster.faults) {
    if (fault.at >= horizon && topology::is_failure(fault))
      result->warnings.push_back(topology::warn_of_late(fault));
  }
  measure_contention(planned, step, options, *result);
  if (options.after_replay) options.after_replay(planned, *result);
  return result;
} catch (const topology::Outage&) {  // which may end after the horizon
  return std::nullopt;
}

Result Session::run(const backends::Step& step, const RunOptions& options) {
  if (scenario_.cluster.fabric.shape->awaits_traffic()) {
    const Scenario laid = lay_circuits(scenario_, step, library_, options.on_progress);
    return Session(laid, settings_, library_).run(step, options);
  }
  const Outlook outlook = look_ahead(step, options);
  // A change breaks the symmetry, but only if the step lasts until then. So the step is first run
  // without, as far as that moment.
  for (const Time horizon : horizons(step)) {
    if (auto result = run_until(horizon, step, options, outlook)) return std::move(*result);
  }
  const PlannedStep planned(step, site_->next_planning(options), options, outlook.warnings);
  Result result = planned.run(outlook.fluid_step_time).value();
  measure_contention(planned, step, options, result);
  if (options.after_replay) options.after_replay(planned, result);
  return result;
}

std::vector<std::string> Session::check(const backends::Step& step) {
  const RunOptions options;
  const std::vector<Time> moments = horizons(step);
  // A horizon that hid a repair would make an outage seem endless.
  const bool folds_at_first = !moments.empty() && &site_at_start() == site_.get();
  Site& site = folds_at_first ? site_until(moments.front()) : *site_;
  return PlannedStep(step, site.next_planning(options), options, look_ahead(step, options).warnings)
      .warnings();
}

backends::Step step_of(const Scenario& scenario) {
  if (scenario.workload.serving)
    throw InputError("this needs one step, which a workload of kind 'serving' is not");
  backends::Step step{scenario.workload, scenario.placement};
  for (const Job& job : scenario.jobs) {
    step.jobs.push_back({job.name, static_cast<int>(job.gpus.size()), job.start, job.after});
  }
  return step;
}

}  // namespace weft::simulation
