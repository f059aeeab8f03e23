#include "simulation/planned_step.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>

#include "backends/observe/shortfalls.hpp"
#include "backends/observe/stages.hpp"
#include "backends/observe/tracer.hpp"
#include "backends/replay/cut_off.hpp"
#include "backends/replay/folded_damage.hpp"
#include "backends/replay/sample.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::simulation {
namespace {

/// Some hours of replay.
constexpr double most_operations = 1e11;
/// Smaller steps are too quick to gain from these short cuts.
constexpr double least_operations_for_squads = 2e6;
constexpr int least_ranks_to_sample = 4096;
/// Perfetto's viewer has about 2 GB in a browser tab, and needs a few hundred bytes a slice.
constexpr double most_viewable_slices = 5e6;

std::vector<backends::Code> compile_all(const workload::Workload& workload, bool tracing) {
  std::vector<backends::Code> codes;
  codes.reserve(workload.programs.size());
  for (const workload::Program& program : workload.programs)
    codes.push_back(backends::compile(program, tracing));
  return codes;
}

/// For each program, how many operations it runs, or how many of them a trace shows.
std::vector<double> count_operations(const workload::Workload& workload, bool only_shown) {
  std::vector<double> counts;
  for (const workload::Program& program : workload.programs) {
    double& count = counts.emplace_back();
    workload::for_each_op(program, [&](const workload::Op& op, double runs) {
      const auto* repeat = std::get_if<workload::op::Repeat>(&op.action);
      const bool unseen = std::holds_alternative<workload::op::Record>(op.action) ||
                          std::holds_alternative<workload::op::Wait>(op.action) ||
                          (repeat != nullptr && op.name == 0);
      if (only_shown && unseen) return;
      count += repeat != nullptr ? runs * static_cast<double>(repeat->count) : runs;
    });
  }
  return counts;
}

}  // namespace

std::vector<std::string> obstacles_to_folding(const topology::Cluster& cluster,
                                              const backends::Settings& settings,
                                              const backends::Step& step) {
  std::vector<std::string> causes;
  if (!settings.fold) causes.emplace_back("the setting fold: false");
  if (settings.backend == backends::Backend::packet) causes.emplace_back("the use of packets");
  if (step.workload.flow_count > 0) causes.emplace_back("individual flows");
  if (cluster.jitter > 0) causes.emplace_back("jitter");
  if (backends::first_link_change(cluster) != Time::never())
    causes.emplace_back("a fabric that changes during the run");
  return causes;
}

PlannedStep::PlannedStep(const backends::Step& step, const backends::Planning& planning,
                         const RunOptions& options, std::vector<std::string> warnings)
    : step_(step),
      workload_(step.workload),
      planning_(planning),
      fabric_(planning.planner.fabric()),
      options_(options),
      warnings_(std::move(warnings)),
      codes_(compile_all(workload_, options.timeline != nullptr)),
      folding_(wire_and_fold()) {
  std::ranges::move(planning.planner.warnings(), std::back_inserter(warnings_));
  if (auto warning = planning.planner.beyond_calibration(); warning && !workload_.training)
    warnings_.push_back(std::move(*warning));
  count_work();
}

backends::Folding PlannedStep::wire_and_fold() {
  const backends::Settings& settings = planning_.settings;
  const bool may_fold = obstacles_to_folding(fabric_.cluster(), settings, step_).empty();
  const bool is_large = settings.eager || workload_.ranks() >= least_ranks_to_sample;
  if (may_fold && is_large && !settings.exact && !options_.after_replay) {
    const auto traced = [this](const backends::Wiring& wiring) {
      return options_.timeline != nullptr ? trace_ranks(wiring) : std::vector<int>();
    };
    if (auto sample = backends::wire_sample(step_, planning_, codes_, traced)) {
      wiring_ = std::move(sample->wiring);
      return {wiring_, std::move(sample->symmetry), codes_};
    }
  }
  wiring_ = backends::wire(step_, planning_, codes_);
  return may_fold ? backends::Folding(wiring_, codes_) : backends::Folding(wiring_);
}

std::vector<int> PlannedStep::trace_ranks(const backends::Wiring& wiring) const {
  if (!options_.trace_ranks.empty()) return options_.trace_ranks;
  return backends::default_trace_ranks(wiring, fabric_);
}

std::vector<std::string> PlannedStep::limits_on_folding() const {
  const topology::Cluster& cluster = fabric_.cluster();
  std::vector<std::string> causes = obstacles_to_folding(cluster, planning_.settings, step_);
  if (!causes.empty()) return causes;
  if (!cluster.faults.empty()) causes.emplace_back("faults");
  if (cluster.fabric.routing != topology::Routing::adaptive && cluster.nodes() > 1) {
    causes.push_back(
        fmt::format("{} routing", name_in(topology::routing_names, cluster.fabric.routing)));
  }
  if (causes.empty()) causes.emplace_back("groups that lie differently on the fabric");
  return causes;
}

std::unique_ptr<const backends::Squads> PlannedStep::squads_of(const backends::Wiring& wiring,
                                                               backends::Backend backend) const {
  const backends::Settings& settings = planning_.settings;
  if (settings.exact || (operations_ < least_operations_for_squads && !settings.eager) ||
      backend == backends::Backend::packet || workload_.flow_count > 0 ||
      backends::first_link_change(fabric_.cluster()) != Time::never())
    return nullptr;
  return std::make_unique<backends::Squads>(wiring, codes_, backend == backends::Backend::flow);
}

void PlannedStep::count_work() {
  const std::vector<double> counts = count_operations(workload_, false);
  const std::vector<backends::Wiring::Rank>& ranks = folding_.replayed().ranks;
  for (const backends::Wiring::Rank& rank : ranks) operations_ += counts[rank.program];
  if (operations_ > most_operations) {
    throw InputError(fmt::format(
        "the step has {:.3g} operations on {} that must be replayed; the limit is {:.0e}",
        operations_, counted(std::ssize(ranks), "rank"), most_operations));
  }
}

std::vector<int> PlannedStep::choose_trace_ranks(Result& result) const {
  std::vector<int> ranks = trace_ranks(wiring_);
  if (!options_.timeline_is_trace) return ranks;
  const std::vector<double> counts = count_operations(workload_, true);
  double slices = 0;
  for (const int rank : ranks) slices += counts.at(workload_.program_of_rank.at(rank));
  if (slices > most_viewable_slices && options_.trace_window.to == Time::never()) {
    result.warnings.push_back(
        fmt::format("the trace will have about {:.0f} million slices and samples, which Perfetto's "
                    "viewer may not open; narrow it with --trace-ranks or --trace-window",
                    slices / 1e6));
    if (options_.on_early_warning) options_.on_early_warning(result.warnings.back());
  }
  return ranks;
}

std::optional<Result> PlannedStep::run(Time fluid_step_time, Time until) const {
  Result result;
  result.warnings = warnings_;
  backends::survey_stages(workload_, wiring_, result);
  if (!replay(fluid_step_time, until, result)) return std::nullopt;
  backends::assess_training(workload_, result);
  // A fabric that changes has no one bound.
  if (options_.explain_shortfalls &&
      backends::first_link_change(fabric_.cluster()) == Time::never())
    backends::explain_shortfalls(step_, planning_.planner, wiring_, "contention", result);
  result.replayed_ranks = static_cast<int>(folding_.replayed().ranks.size());
  if (result.replayed_ranks > std::ssize(workload_.programs)) {
    result.folding_limited_by = limits_on_folding();
  }
  return result;
}

backends::Replay::Setting PlannedStep::replay_setting(backends::Backend backend, Time until) const {
  backends::Replay::Setting setting{
      .backend = backend,
      .until = until,
      .batches_bursts = backend == backends::Backend::flow && !planning_.settings.exact};
  setting.refuse_dead = [this](int rank, Time from) {
    const topology::Fabric then(fabric_.cluster(), {.at = from, .at_best = true});
    backends::refuse_stuck_ranks(topology::Reachability(then), wiring_, codes_, std::array{rank});
  };
  if (backends::first_link_change(fabric_.cluster()) != Time::never()) {
    setting.changes.emplace(backends::FabricChanges::Subject{step_, planning_, wiring_, codes_});
  }
  return setting;
}

std::optional<Time> PlannedStep::time_on(backends::Backend backend, Time until) const {
  const auto squads = squads_of(folding_.replayed(), backend);
  backends::Replay replay(folding_.replayed(), codes_, squads.get());
  const Time time = replay.run(replay_setting(backend, until));
  return replay.complete() ? std::optional(time) : std::nullopt;
}

std::optional<Time> PlannedStep::time_with(std::span<const topology::Fault> damage) const {
  const auto damaged =
      backends::fold_with_damage({step_, planning_, wiring_, codes_}, folding_, damage);
  if (!damaged) return std::nullopt;
  return backends::Replay(*damaged, codes_, squads_of(*damaged, backends::Backend::flow).get())
      .run(replay_setting(backends::Backend::flow, Time::never()));
}

std::vector<double> PlannedStep::link_loads() const {
  const backends::Traffic& traffic = folding_.replayed().traffic;
  std::vector<double> replayed(traffic.capacities.size());
  for (const backends::Traffic::Phase& phase : traffic.phases) {
    for (const LinkUse& use : traffic.uses_of(phase))
      replayed[use.link] += use.weight * phase.bytes / traffic.capacities[use.link];
  }
  std::vector<double> loads(wiring_.traffic.capacities.size());
  for (LinkId link = 0; link < std::ssize(loads); ++link)
    loads[link] = replayed[folding_.replayed_link(link)];
  return loads;
}

}  // namespace weft::simulation
