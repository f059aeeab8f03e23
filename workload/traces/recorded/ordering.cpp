#include "workload/traces/recorded/ordering.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <tuple>

#include "core/errors.hpp"

namespace weft::workload::recorded {
namespace {

Time guess_duration(const Op::Action& action, Rate rate) {
  if (const auto* kernel = std::get_if<op::Compute>(&action)) return kernel->duration;
  if (const auto* delay = std::get_if<op::Delay>(&action)) return delay->duration;
  if (const auto* copy = std::get_if<op::HostCopy>(&action)) return transfer_time(copy->size, rate);
  if (const auto* call = std::get_if<op::Communicate>(&action)) {
    return call->duration.value_or(transfer_time(call->collective.size, rate));
  }
  const auto& message = std::get<op::Message>(action);
  return message.kind == op::Message::Kind::receive ? transfer_time(message.size, rate) : Time();
}

/// The tasks of all ranks as one graph, in which the sides of a collective are one unit.
class JointGraph {
 public:
  JointGraph(const Recording& recording, const Matches& matches) : traces_(recording.traces) {
    for (int trace = 0; trace < std::ssize(traces_); ++trace) {
      unit_of_.emplace_back();
      for (int task = 0; task < std::ssize(traces_[trace].tasks); ++task) {
        unit_of_.back().push_back(static_cast<int>(units_.size()));
        units_.push_back({.tasks = {{trace, task}}});
      }
    }
    for (const std::vector<Side>& sides : matches.collectives) merge(sides);
    for (const auto& [send, receive] : matches.messages) link(unit_of(send), unit_of(receive));
    for (int trace = 0; trace < std::ssize(traces_); ++trace) link_tasks(trace);
  }

  std::vector<std::vector<int>> order(Rate rate) {
    using Entry = std::pair<Time, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    for (int unit = 0; unit < std::ssize(units_); ++unit) {
      if (units_[unit].unmet == 0) ready.emplace(Time(), unit);
    }
    std::vector<std::vector<int>> orders(traces_.size());
    while (!ready.empty()) {
      const Unit& unit = units_[ready.top().second];
      ready.pop();
      for (const auto& [trace, task] : unit.tasks) orders[trace].push_back(task);
      const Time finish = occupy_streams(unit, rate);
      for (const int index : unit.dependents) {
        Unit& dependent = units_[index];
        dependent.ready = std::max(dependent.ready, finish);
        if (--dependent.unmet == 0) ready.emplace(dependent.ready, index);
      }
    }
    check_all_ran();
    return orders;
  }

 private:
  struct Unit {
    std::vector<std::pair<int, int>> tasks;  ///< Each a trace and a task in it.
    std::vector<int> dependents;
    int unmet = 0;
    Time ready;
  };

  int& unit_of(const Side& side) { return unit_of_[side.trace][side.transfer->task]; }

  void merge(const std::vector<Side>& sides) {
    const int joint = unit_of(sides.front());
    for (const Side& side : sides) {
      if (unit_of(side) == joint) continue;
      units_[unit_of(side)].tasks.clear();
      unit_of(side) = joint;
      units_[joint].tasks.emplace_back(side.trace, side.transfer->task);
    }
  }

  void link(int first, int second) {
    units_[first].dependents.push_back(second);
    ++units_[second].unmet;
  }

  void link_tasks(int trace) {
    const std::vector<int>& units = unit_of_[trace];
    for (std::size_t task = 0; task < units.size(); ++task) {
      for (const int before : traces_[trace].tasks[task].after) link(units[before], units[task]);
    }
    // Transfers keep the order in which they were matched.
    std::map<std::tuple<int, std::optional<op::Message::Kind>, std::optional<int>, int>, int> last;
    for (const Transfer& each : traces_[trace].transfers) {
      const auto [previous, first] =
          last.try_emplace({each.group, each.message, each.peer, each.tag}, units[each.task]);
      if (!first) link(std::exchange(previous->second, units[each.task]), units[each.task]);
    }
  }

  /// Returns when the unit finishes.
  Time occupy_streams(const Unit& unit, Rate rate) {
    Time finish;
    for (const auto& [trace, task] : unit.tasks) {
      const Op& op = traces_[trace].tasks[task].op;
      Time& free = stream_free_[{trace, op.stream}];
      free = std::max(free, unit.ready) + guess_duration(op.action, rate);
      finish = std::max(finish, free);
    }
    return finish;
  }

  void check_all_ran() const {
    for (std::size_t trace = 0; trace < traces_.size(); ++trace) {
      for (const Transfer& transfer : traces_[trace].transfers) {
        if (units_[unit_of_[trace][transfer.task]].unmet == 0) continue;
        throw InputError(traces_[trace].where(transfer) +
                         ": this transfer can never start, because the dependencies of several "
                         "ranks form a cycle");
      }
    }
  }

  const std::vector<RankTrace>& traces_;
  std::vector<Unit> units_;
  std::vector<std::vector<int>> unit_of_;  ///< By trace and task.
  std::map<std::pair<int, int>, Time> stream_free_;
};

}  // namespace

std::vector<std::vector<int>> order_by_readiness(const Recording& recording, const Matches& matches,
                                                 Rate rate) {
  return JointGraph(recording, matches).order(rate);
}

}  // namespace weft::workload::recorded
