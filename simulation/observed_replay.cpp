// How a PlannedStep is replayed with its observers, and what they report.

#include <algorithm>

#include <fmt/core.h>

#include "backends/observe/bottleneck.hpp"
#include "backends/observe/breakdown.hpp"
#include "backends/observe/busiest_links.hpp"
#include "backends/observe/critical_path.hpp"
#include "backends/observe/fault_tracks.hpp"
#include "backends/observe/link_totals.hpp"
#include "backends/observe/memory.hpp"
#include "backends/observe/tracer.hpp"
#include "backends/observe/transfer_log.hpp"
#include "backends/packet/advice.hpp"
#include "backends/packet/meter/meter.hpp"
#include "backends/packet/packet_network.hpp"
#include "backends/replay/stall.hpp"
#include "core/text.hpp"
#include "simulation/planned_step.hpp"

namespace weft::simulation {
namespace {

backends::BusiestLinks::Load load_in(const backends::LinkTotals& totals) {
  return [&totals](LinkId link) { return totals.mean_utilisation(link); };
}

}  // namespace

std::function<void()> PlannedStep::poll_of(const backends::Replay& replay,
                                           const backends::Breakdown& breakdown,
                                           const Result& result) const {
  if (!options_.on_progress) return {};
  const Time compute = result.stages[workload_.program_of_rank[result.busiest_rank]].compute;
  return [this, &replay, &breakdown, compute] {
    const Time done = breakdown.exposed()[workload::Part::compute] +
                      breakdown.exposed()[workload::Part::optimizer];
    const double fraction = compute > Time() ? std::min(1.0, done / compute) : 0;
    options_.on_progress({fraction,
                          [&] {
                            return fmt::format("{:3.0f}%  {} simulated, {}", 100 * fraction,
                                               to_string(replay.latest()),
                                               counted(replay.events_run(), "event"));
                          },
                          replay.events_run()});
  };
}

/// Runs a replay without short cuts, and tells the timeline and the meter of all that happens.
Time PlannedStep::watch(backends::Replay& replay, backends::Replay::Setting setting,
                        backends::LinkMeter& meter, Result& result,
                        const backends::LinkTotals* totals) const {
  if (options_.on_link) meter.watch_all();
  std::optional<backends::CriticalPath> critical_path;
  std::optional<backends::Tracer> tracer;
  if (options_.timeline != nullptr) {
    replay.observe(critical_path.emplace(replay.state(), workload_, *options_.timeline));
    replay.observe(
        tracer.emplace(backends::Tracer::Subject{workload_, fabric_, folding_, replay.state()},
                       *options_.timeline, meter, choose_trace_ranks(result)));
  }
  std::optional<backends::BusiestLinks> busiest_links;
  if (tracer)
    busiest_links.emplace(fabric_, folding_, meter, totals != nullptr ? load_in(*totals) : nullptr);
  if (!meter.idle()) setting.load_observer = &meter;
  const Time end = replay.run(setting);
  if (!replay.complete()) return end;
  meter.flush();
  if (busiest_links) {
    const backends::LinkTotals own = totals_of(replay, end, nullptr, setting.packet_meter);
    busiest_links->write(*options_.timeline, load_in(own));
  }
  if (critical_path) {
    result.trace_slices = tracer->slices() + critical_path->write();
    result.trace_slices +=
        backends::write_fault_tracks(fabric_.cluster().faults, end, *options_.timeline);
  }
  if (!options_.timeline_is_trace) result.trace_slices = 0;
  return end;
}

/// Returns whether it ended by `until`.
bool PlannedStep::replay(Time fluid_step_time, Time until, Result& result) const {
  const backends::Backend backend = planning_.settings.backend;
  const auto squads = squads_of(folding_.replayed(), backend);
  backends::Replay replay(folding_.replayed(), codes_, squads.get());
  const backends::ReplayState& state = replay.state();
  const int busiest = folding_.replayed_rank(result.busiest_rank);
  backends::Breakdown breakdown(state, workload_, busiest);
  backends::MemoryPeaks memory(state);
  backends::TransferLog transfers(state, workload_);
  replay.observe(breakdown);
  replay.observe(memory);
  replay.observe(transfers);
  const backends::Suspects suspects(step_, fabric_, folding_);
  const backends::PathTallies& paths = replay.tally_paths(workload_, suspects);

  backends::LinkMeter meter(state.wiring.traffic, options_.timeline);
  backends::Replay::Setting setting = replay_setting(backend, until);
  setting.poll = poll_of(replay, breakdown, result);
  std::optional<backends::PacketMeter> packets;
  if (state.wiring.traffic.packets)
    setting.packet_meter = &packets.emplace(fabric_, options_.timeline, fluid_step_time);
  result.step_time = squads ? replay.run(setting) : watch(replay, setting, meter, result);
  if (packets) backends::check_for_deadlock(replay.network(), fabric_, *planning_.settings.packets);
  if (!replay.complete() && until != Time::never()) return false;
  if (!replay.complete()) explain_stall(replay, result.step_time);

  // A trace gets a replay of its own, so that asking for one changes no result.
  if (squads && (options_.timeline != nullptr || options_.on_link)) {
    backends::Replay again(folding_.replayed(), codes_);
    backends::Breakdown progress(again.state(), workload_, busiest);
    again.observe(progress);
    backends::Replay::Setting plain = replay_setting(backend, Time::never());
    plain.poll = poll_of(again, progress, result);
    const backends::LinkTotals totals = totals_of(replay, result.step_time, nullptr, nullptr);
    watch(again, plain, meter, result, &totals);
  }

  result.events = replay.events_run();
  if (packets) report_packets(*packets, fluid_step_time, result);
  backends::report_critical_path({step_, fabric_, folding_, state, suspects}, paths.critical(),
                                 result);
  result.breakdown = breakdown.exposed();
  result.hidden = breakdown.hidden();
  memory.report(result.stages);
  transfers.report(fabric_, folding_, result);
  for (std::size_t job = 0; job < step_.jobs.size(); ++job) {
    result.jobs.push_back({step_.jobs[job].name, state.jobs[job].start, state.jobs[job].end});
  }
  report_links(totals_of(replay, result.step_time, options_.on_link ? &meter : nullptr,
                         setting.packet_meter),
               result);
  return true;
}

void PlannedStep::report_packets(const backends::PacketMeter& meter, Time fluid_step_time,
                                 Result& result) const {
  result.events -= meter.samples();
  result.packets = meter.result();
  result.packets->fluid_step_time = fluid_step_time;
  if (auto warning = backends::warn_if_uncongested(*result.packets, *planning_.settings.packets)) {
    result.warnings.push_back(std::move(*warning));
  }
}

backends::LinkTotals PlannedStep::totals_of(const backends::Replay& replay, Time end,
                                            const backends::LinkMeter* peaks,
                                            const backends::PacketMeter* packets) const {
  backends::LinkTotals::Subject subject{workload_, fabric_, folding_, replay, end, peaks};
  if (packets != nullptr &&
      planning_.settings.packets->load_balancing != backends::LoadBalancing::ecmp)
    subject.sent = [packets](LinkId link) { return packets->port(link).data; };
  return backends::LinkTotals(subject);
}

void PlannedStep::report_links(const backends::LinkTotals& links, Result& result) const {
  result.tiers = links.tiers();
  backends::warn_of_unreached(fabric_, wiring_, links, planning_.planner.may_choose_by_time(),
                              result);
  for (LinkId link = 0; options_.on_link && link < std::ssize(fabric_.graph().links); ++link) {
    options_.on_link(links.describe(link));
  }
}

void PlannedStep::explain_stall(const backends::Replay& stalled, Time now) const {
  if (!folding_.folded() && !stalled.has_squads()) backends::report_stall(stalled, workload_, now);
  const backends::Wiring all = backends::wire(step_, planning_, codes_);
  backends::Replay whole(all, codes_);  // to name every rank
  now = whole.run(replay_setting(planning_.settings.backend, Time::never()));
  ensure(!whole.complete(), "a folded run stalls only if the whole does");
  backends::report_stall(whole, workload_, now);
}

}  // namespace weft::simulation
