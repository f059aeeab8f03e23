#include "workload/traces/recorded/events.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace weft::workload::recorded {
namespace {

/// Keeps only the dependencies that need a wait: the latest on each other stream, unless the
/// task's stream has already waited for that or a later one.
void drop_implied_dependencies(std::vector<Task>& tasks, std::span<const int> order) {
  std::vector<int> position(tasks.size());
  for (int at = 0; at < std::ssize(order); ++at) position[order[at]] = at;

  std::map<std::pair<int, int>, int> awaited;  // by waiting and awaited stream: a position
  for (const int index : order) {
    Task& task = tasks[index];
    std::ranges::sort(task.after, std::greater(), [&](int before) { return position[before]; });
    std::vector<int> needed;
    for (const int before : task.after) {
      const int stream = tasks[before].op.stream;
      if (stream == task.op.stream) continue;
      int& latest = awaited.try_emplace({task.op.stream, stream}, -1).first->second;
      if (position[before] <= latest) continue;
      latest = position[before];
      needed.push_back(before);
    }
    task.after = std::move(needed);
  }
}

}  // namespace

Program to_program(RankTrace trace, std::span<const int> order) {
  std::vector<Task>& tasks = trace.tasks;
  drop_implied_dependencies(tasks, order);
  std::vector<int> waiters(tasks.size());
  for (const Task& task : tasks) {
    for (const int before : task.after) ++waiters[before];
  }

  Program program{.name = fmt::format("rank {}", trace.rank),
                  .streams = std::move(trace.streams),
                  .names = std::move(trace.names)};
  Block& body = program.blocks.front();
  std::vector<int> event_of(tasks.size());
  // A wait means the latest record before it, so an event is free once its last wait is written.
  std::vector<std::vector<int>> free_events(program.streams.size());
  for (const int index : order) {
    const int stream = tasks[index].op.stream;
    for (const int before : tasks[index].after) {
      body.push_back({op::Wait{event_of[before]}, stream});
      if (--waiters[before] == 0) free_events[tasks[before].op.stream].push_back(event_of[before]);
    }
    body.push_back(tasks[index].op);
    if (waiters[index] == 0) continue;
    if (free_events[stream].empty()) {
      free_events[stream].push_back(static_cast<int>(program.events.size()));
      program.events.push_back(fmt::format("event {}", program.events.size()));
    }
    event_of[index] = free_events[stream].back();
    free_events[stream].pop_back();
    body.push_back({op::Record{event_of[index]}, stream});
  }
  return program;
}

}  // namespace weft::workload::recorded
