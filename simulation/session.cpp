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

bool begins_later(const topology::Fault& fault) {
  return fault.at > Time();
}

Time first_fault(const topology::Cluster& cluster) {
  Time first = Time::never();
  for (const topology::Fault& fault : cluster.faults) {
    if (begins_later(fault)) first = std::min(first, fault.at);
  }
  return first;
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

/// Null unless faults that begin later may be all that keeps the step from folding.
Session::Site* Session::steady_site_for(const backends::Step& step) {
  if (first_fault(scenario_.cluster) == Time::never()) return nullptr;
  topology::Cluster steady = scenario_.cluster;
  std::erase_if(steady.faults, begins_later);
  if (!obstacles_to_folding(steady, settings_, step).empty()) return nullptr;
  if (!steady_site_) steady_site_ = std::make_unique<Site>(steady, *this);
  return steady_site_.get();
}

Result Session::run(const backends::Step& step, const RunOptions& options) {
  const auto [warnings, fluid_step_time] = look_ahead(step, options);
  // A fault breaks the symmetry, but only if the step lasts until it begins. So the step is first
  // run without, as far as that moment.
  if (Site* steady = steady_site_for(step)) {
    const PlannedStep planned(step, steady->next_planning(), options, warnings);
    const Time until = first_fault(scenario_.cluster);
    // What a timeline has been told cannot be taken back.
    const bool worth_trying = planned.folded() && (options.timeline == nullptr ||
                                                   planned.time_on(settings_.backend, until));
    if (auto result = worth_trying ? planned.run(fluid_step_time, until) : std::nullopt) {
      for (const topology::Fault& fault : scenario_.cluster.faults) {
        if (begins_later(fault)) result->warnings.push_back(topology::warn_of_late(fault));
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
  Site* steady = steady_site_for(step);
  Site& site = steady != nullptr ? *steady : *site_;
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
