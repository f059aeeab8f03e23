#include "simulation/best_saving.hpp"

#include <algorithm>
#include <map>

#include "collectives/bounds/ports.hpp"
#include "collectives/planner.hpp"

namespace weft::simulation {
namespace {

constexpr double worth_telling = 0.05;
/// The estimate is rough, so the step is run again from a little less.
constexpr double worth_running = 0.035;
/// Up to here a second run takes a fraction of a second.
constexpr std::int64_t most_events_to_rerun = 500'000;
constexpr int most_ranks_to_rerun = 2048;
constexpr int most_ranks_to_pair = 256;

/// Times each kind of transfer alone under both libraries, on one group. What it gains counts only
/// as far as its part of the step is not hidden under compute. A hopeful estimate also counts
/// all contention as saved.
class Estimate {
 public:
  Estimate(const Scenario& scenario, const Result& result, collectives::Planner& nccl,
           collectives::Planner& best, bool hopeful)
      : result_(result), hopeful_(hopeful), nccl_(nccl), best_(best) {
    const backends::Step step = step_of(scenario);
    for (const backends::TransferSummary& transfer : result.transfers) {
      if (transfer.algorithm.empty() || transfer.ranks < 2) continue;
      const auto family = std::ranges::find(scenario.workload.groups, transfer.group,
                                            &workload::GroupFamily::title);
      if (family == scenario.workload.groups.end()) continue;
      add(transfer, *family, step);
    }
  }

  /// Zero as soon as it is clear that it is below `least`.
  Time total(Time least) {
    for (Kind& kind : kinds_) {
      if (sum() < least) return {};
      const collectives::Collective& call = kind.collective;
      const Time quicker = best_.plan(kind.group->best, call).time_alone();
      kind.gain = gain(kind, quicker);
    }
    return sum();
  }

 private:
  struct Group {
    collectives::Communicator nccl;
    collectives::Communicator best;
  };
  struct Kind {
    const backends::TransferSummary* transfer;
    workload::Part part;
    Group* group;
    collectives::Collective collective;
    /// At first, the most that the GPUs' ports would allow.
    Time gain;
  };

  void add(const backends::TransferSummary& transfer, const workload::GroupFamily& family,
           const backends::Step& step) {
    if (transfer.time * transfer.count < result_.step_time.scaled(0.002)) return;
    // To choose for a large group takes far longer than the run. An all-to-all has little to
    // choose.
    const bool is_alltoall =
        transfer.slowest.collective.operation == collectives::Operation::alltoall;
    if (transfer.ranks > (is_alltoall ? most_ranks_to_pair : most_ranks_to_rerun)) return;
    const auto members = std::ranges::find_if(family.members, [&](const std::vector<int>& group) {
      return std::ranges::find(group, transfer.first_rank) != group.end();
    });
    auto known = groups_.find(&*members);
    if (known == groups_.end()) {
      std::vector<topology::GpuId> gpus;
      for (const int rank : *members) gpus.push_back(step.gpu_of(rank));
      known = groups_
                  .emplace(&*members,
                           Group{nccl_.open(family.name, gpus), best_.open(family.name, gpus)})
                  .first;
    }
    collectives::Collective call = transfer.slowest.collective;
    if (transfer.ranks != std::ssize(*members)) {
      if (call.operation != collectives::Operation::sendrecv) return;
      call = {call.operation, call.size, 0, 1};
    }
    Kind& kind = kinds_.emplace_back(Kind{&transfer, family.part, &known->second, call});
    kind.gain = gain(kind, collectives::port_bound(known->second.nccl.team, call));
  }

  Time gain(const Kind& kind, Time quicker) {
    const Time usual = nccl_.plan(kind.group->nccl, kind.collective).time_alone();
    if (hopeful_ && kind.transfer->time > usual.scaled(1.05))
      return std::max(Time(), kind.transfer->time - quicker) * kind.transfer->count;
    if (quicker >= usual) return {};
    return (kind.transfer->time * kind.transfer->count).scaled(1 - quicker / usual);
  }

  [[nodiscard]] Time sum() const {
    std::map<workload::Part, Time> gains;
    for (const Kind& kind : kinds_) gains[kind.part] += kind.gain;
    Time all;
    for (const auto& [part, gain] : gains) all += std::min(gain, result_.breakdown[part]);
    // A pipeline's bubble shrinks with its stages.
    const Time bubble = result_.breakdown[workload::Part::pipeline_bubble];
    return bubble < result_.step_time ? all.scaled(1 / (1 - bubble / result_.step_time)) : all;
  }

  const Result& result_;
  bool hopeful_;
  collectives::Planner& nccl_;
  collectives::Planner& best_;
  std::map<const std::vector<int>*, Group> groups_;
  std::vector<Kind> kinds_;
};

}  // namespace

std::optional<Saving> find_saving_of_best(const Scenario& scenario, Session& session,
                                          const Result& result, const RunOptions& options) {
  if (!collectives::is_vendors(scenario.collectives.library)) return std::nullopt;
  collectives::CollectiveSettings library = scenario.collectives;
  library.library = collectives::Library::best;
  collectives::Planner& nccl = session.planner_of_steps();
  collectives::Planner best(nccl.fabric(), library);
  const bool is_cheap = !result.packets && result.events <= most_events_to_rerun &&
                        scenario.workload.ranks() <= most_ranks_to_rerun;
  const Time least = result.step_time.scaled(is_cheap ? worth_running : worth_telling);

  Saving saving{Estimate(scenario, result, nccl, best, is_cheap).total(least), !is_cheap};
  if (saving.time < least || saving.time == Time()) return std::nullopt;
  if (is_cheap) {
    const RunOptions plain = RunOptions::plain(options.on_progress);
    Session other(scenario, scenario.simulation, library);
    saving.time = result.step_time - other.run(step_of(scenario), plain).step_time;
  }
  if (saving.time <= result.step_time.scaled(worth_telling)) return std::nullopt;
  return saving;
}

}  // namespace weft::simulation
