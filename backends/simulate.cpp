#include "backends/simulate.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "backends/measure/breakdown.hpp"
#include "backends/measure/memory.hpp"
#include "backends/measure/stages.hpp"
#include "backends/measure/transfer_log.hpp"
#include "backends/replay/fold.hpp"
#include "backends/replay/stall.hpp"
#include "backends/trace/critical_path.hpp"
#include "backends/trace/tracer.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

/// About an hour of replay.
constexpr double most_operations = 1e11;
/// Perfetto's viewer has about 2 GB in a browser tab, and needs a few hundred bytes a slice.
constexpr double most_viewable_slices = 5e6;

double count_operations(const Program& program, bool only_slices) {
  double count = 0;
  for_each_op(program, [&](const Op& op, double runs) {
    const auto* repeat = std::get_if<op::Repeat>(&op.action);
    const bool unseen = std::holds_alternative<op::Record>(op.action) ||
                        std::holds_alternative<op::Wait>(op.action) ||
                        (repeat != nullptr && op.name == 0);
    if (only_slices && unseen) return;
    count += repeat != nullptr ? runs * static_cast<double>(repeat->count) : runs;
  });
  return count;
}

/// A scenario made ready to replay.
class Simulation {
 public:
  Simulation(const Scenario& scenario, const RunOptions& options)
      : scenario_(scenario),
        workload_(scenario.workload),
        options_(options),
        fabric_(scenario.cluster, scenario.simulation.seed) {
    warnings_ = workload_.warnings;
    for (const std::string& warning : cluster_warnings(scenario.cluster))
      warnings_.push_back(warning);
    for (const Program& program : workload_.programs) {
      codes_.push_back(compile(program, options.timeline != nullptr));
    }
    wiring_ = wire(scenario, fabric_, codes_, warnings_);
  }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] Result run() const {
    const Folding folding = scenario_.simulation.fold ? Folding(wiring_, codes_) : Folding(wiring_);
    refuse_if_endless(folding.replayed());
    Result result{.warnings = warnings_};
    survey_stages(workload_, fabric_, result);
    replay(folding, result);
    assess_training(workload_, result);
    result.replayed_ranks = static_cast<int>(folding.replayed().ranks.size());
    if (result.replayed_ranks > std::ssize(workload_.programs)) {
      result.folding_limited_by = folding_limits();
    }
    return result;
  }

 private:
  void refuse_if_endless(const Wiring& replayed) const {
    std::vector<double> by_program;
    for (const Program& program : workload_.programs)
      by_program.push_back(count_operations(program, false));
    double total = 0;
    for (const Wiring::Rank& rank : replayed.ranks) total += by_program[rank.program];
    if (total > most_operations) {
      throw InputError(fmt::format(
          "the step has {:.3g} operations on {} that must be replayed; the limit is {:.0e}", total,
          counted(std::ssize(replayed.ranks), "rank"), most_operations));
    }
  }

  std::vector<int> choose_trace_ranks(Result& result) const {
    std::vector<int> ranks = options_.trace_ranks;
    if (ranks.empty()) ranks = default_trace_ranks(workload_, fabric_);
    std::vector<double> by_program;
    for (const Program& program : workload_.programs)
      by_program.push_back(count_operations(program, true));
    double slices = 0;
    for (const int rank : ranks) slices += by_program.at(workload_.program_of_rank.at(rank));
    if (slices > most_viewable_slices && options_.trace_window.to == Time::never()) {
      result.warnings.push_back(
          fmt::format("the trace will have about {:.0f} million slices and samples, which "
                      "Perfetto's viewer may "
                      "not open; narrow it with --trace-ranks or --trace-window",
                      slices / 1e6));
      if (options_.on_early_warning) options_.on_early_warning(result.warnings.back());
    }
    return ranks;
  }

  void replay(const Folding& folding, Result& result) const {
    Replay replay(folding.replayed(), codes_);
    const ReplayState& state = replay.state();
    Breakdown breakdown(state, workload_, folding.replayed_rank(result.busiest_rank));
    MemoryPeaks memory(state);
    TransferLog transfers(state, workload_);
    replay.observe(breakdown);
    replay.observe(memory);
    replay.observe(transfers);

    std::optional<CriticalPath> critical_path;
    std::optional<Tracer> tracer;
    if (options_.timeline != nullptr) {
      replay.observe(critical_path.emplace(state, *options_.timeline));
      replay.observe(tracer.emplace(Tracer::Subject{workload_, fabric_, folding, state},
                                    *options_.timeline, choose_trace_ranks(result)));
    }

    const Time compute = result.stages[workload_.program_of_rank[result.busiest_rank]].compute;
    const auto poll = [&] {
      if (!options_.on_progress) return;
      const Time done = breakdown.exposed()[Part::compute] + breakdown.exposed()[Part::optimizer];
      options_.on_progress({replay.engine().now(), replay.engine().events_run(),
                            compute > Time() ? std::min(1.0, done / compute) : 0});
    };
    result.step_time =
        replay.run(scenario_.simulation.backend, tracer ? &tracer->links() : nullptr, poll);
    if (!replay.complete()) explain_stall(folding, replay, result.step_time);

    result.events = replay.engine().events_run();
    result.breakdown = breakdown.exposed();
    result.hidden = breakdown.hidden();
    memory.report(result.stages);
    transfers.report(fabric_, folding, result);
    if (tracer) {
      tracer->links().flush();
      result.trace_slices = tracer->slices() + critical_path->write();
    }
  }

  [[noreturn]] void explain_stall(const Folding& folding, const Replay& stalled, Time now) const {
    if (!folding.folded()) report_stall(stalled, workload_, now);
    Replay whole(wiring_, codes_);  // to name every rank
    now = whole.run(scenario_.simulation.backend, nullptr, {});
    ensure(!whole.complete(), "a folded run stalls only if the whole does");
    report_stall(whole, workload_, now);
  }

  [[nodiscard]] std::vector<std::string> folding_limits() const {
    if (!scenario_.simulation.fold) return {"the setting fold: false"};
    if (workload_.flow_count > 0) return {"individual flows"};
    std::vector<std::string> causes;
    if (!scenario_.cluster.faults.empty()) causes.emplace_back("faults");
    if (scenario_.cluster.fabric.routing != Routing::adaptive && scenario_.cluster.nodes() > 1) {
      causes.push_back(
          fmt::format("{} routing", name_in(routing_names, scenario_.cluster.fabric.routing)));
    }
    if (causes.empty()) causes.emplace_back("groups that lie differently on the fabric");
    return causes;
  }

  const Scenario& scenario_;
  const Workload& workload_;
  const RunOptions& options_;
  Fabric fabric_;
  std::vector<Code> codes_;
  Wiring wiring_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result simulate(const Scenario& scenario, const RunOptions& options) {
  return Simulation(scenario, options).run();
}

std::vector<std::string> dry_run(const Scenario& scenario) {
  const RunOptions options;
  return Simulation(scenario, options).warnings();
}

}  // namespace weft
