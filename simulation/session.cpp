#include "simulation/session.hpp"

#include <algorithm>
#include <utility>

#include "backends/networks.hpp"
#include "backends/packet/advice.hpp"
#include "simulation/planned_step.hpp"
#include "topology/unreached.hpp"

namespace weft::simulation {
namespace {

/// Up to here a second replay is too quick to notice.
constexpr std::int64_t cheap_events = 2'000'000;

topology::Cluster without_faults_from(Time horizon, topology::Cluster cluster) {
  std::erase_if(cluster.faults, [&](const topology::Fault& fault) { return fault.at >= horizon; });
  return cluster;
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
  } else if (options.on_link || result.packets || cheap) {
    result.lost_to_contention =
        result.step_time - planned.time_on(backends::Backend::analytical).value();
  }
}

}  // namespace

struct Session::Site {
  Site(const topology::Cluster& cluster, const Session& session)
      : fabric(cluster, backends::fabric_options(session.settings_)),
        planner(fabric, session.scenario_.collectives),
        planning{planner, session.settings_} {}

  /// Groups are kept from the second step on, so that a single step pays no memory for them.
  const backends::Planning& next_planning() {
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

Session::Session(const Scenario& scenario, backends::Settings settings)
    : scenario_(scenario),
      settings_(std::move(settings)),
      site_(std::make_unique<Site>(scenario.cluster, *this)) {}

Session::~Session() = default;

const topology::Fabric& Session::fabric() const {
  return site_->fabric;
}

collectives::Planner& Session::planner() {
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
    fluid_ = std::make_unique<Session>(
        scenario_, backends::Settings{.fold = settings_.fold, .seed = settings_.seed});
  }
  const Result fluid =
      fluid_->run(step, {.on_progress = options.on_progress, .measure_contention = false});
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
/// first timed fault, and that of the first which changes a link.
std::vector<Time> Session::horizons(const backends::Step& step) const {
  const topology::Cluster& cluster = scenario_.cluster;
  Time first = Time::never();
  for (const topology::Fault& fault : cluster.faults) {
    if (fault.at > Time()) first = std::min(first, fault.at);
  }
  if (first == Time::never()) return {};
  if (!obstacles_to_folding(without_faults_from(first, cluster), settings_, step).empty())
    return {};
  const std::vector<Time> changes = backends::times_of_change(cluster);
  if (changes.empty() || changes.front() == first) return {first};
  return {first, changes.front()};
}

Session::Site& Session::site_until(Time horizon) {
  std::unique_ptr<Site>& site = earlier_sites_[horizon];
  if (!site) site = std::make_unique<Site>(without_faults_from(horizon, scenario_.cluster), *this);
  return *site;
}

Result Session::run(const backends::Step& step, const RunOptions& options) {
  const auto [warnings, fluid_step_time] = look_ahead(step, options);
  // A fault breaks the symmetry, but only if the step lasts until it begins. So the step is first
  // run without, as far as that moment.
  for (const Time until : horizons(step)) {
    const PlannedStep planned(step, site_until(until).next_planning(), options, warnings);
    // What a timeline has been told cannot be taken back.
    const bool worth_trying = planned.folded() && (options.timeline == nullptr ||
                                                   planned.time_on(settings_.backend, until));
    if (auto result = worth_trying ? planned.run(fluid_step_time, until) : std::nullopt) {
      for (const topology::Fault& fault : scenario_.cluster.faults) {
        if (fault.at >= until) result->warnings.push_back(topology::warn_of_late(fault));
      }
      measure_contention(planned, step, options, *result);
      return std::move(*result);
    }
  }
  const PlannedStep planned(step, site_->next_planning(), options, warnings);
  Result result = planned.run(fluid_step_time).value();
  measure_contention(planned, step, options, result);
  return result;
}

std::vector<std::string> Session::check(const backends::Step& step) {
  const RunOptions options;
  const std::vector<Time> moments = horizons(step);
  Site& site = moments.empty() ? *site_ : site_until(moments.front());
  return PlannedStep(step, site.next_planning(), options, look_ahead(step, options).warnings)
      .warnings();
}

backends::Step step_of(const Scenario& scenario) {
  backends::Step step{scenario.workload, scenario.placement};
  for (const Job& job : scenario.jobs) {
    step.jobs.push_back({job.name, static_cast<int>(job.gpus.size()), job.start, job.after});
  }
  return step;
}

}  // namespace weft::simulation
