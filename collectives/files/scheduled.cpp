#include "collectives/files/scheduled.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives {
namespace {

/// As many hops as the deepest path has, with as much of the network as any path has.
Chain longest_chain(const TaskGraph& graph) {
  std::vector<Chain> after(graph.tasks.size());
  Chain longest;
  int depth = 0;
  for (std::size_t id = 0; const TaskGraph::Task& task : graph.tasks) {
    Chain& chain = after[id++];
    for (const int input : task.inputs) {
      if (input != TaskGraph::none) chain.keep_longer(after[input]);
    }
    if (task.awaited != TaskGraph::none) chain.keep_longer(after[task.awaited]);
    if (task.connection == TaskGraph::none) continue;
    const Chain& hop = graph.connections[task.connection].chain;
    chain.extend(hop.network_hops > 0, hop.wire);
    longest.keep_longer(chain);
    depth = std::max(depth, task.depth_after());
  }
  longest.local_hops = depth - longest.network_hops;
  return longest;
}

double remote_share(const TaskGraph::Connection& connection) {
  return connection.chain.network_hops > 0 ? connection.share : 0;
}

/// Whether it works as NCCL's ring kernel does: it has a ring's steps, every connection carries the
/// same in each, and a thread block copies only what it sends, and once more at the end.
bool runs_as_rings(const Call& call, const TaskGraph& graph, double volume) {
  if (!is_sharded(call.operation())) return false;
  constexpr double rounding = 1e-6;
  const int steps = (call.operation() == Operation::all_reduce ? 2 : 1) * (call.ranks() - 1);
  const double most_copied = volume * (steps + 1 + rounding) / steps;
  if (std::ranges::max(graph.blocks, {}, &TaskGraph::Block::copied).copied > most_copied) {
    return false;
  }
  std::vector<double> carried(graph.connections.size());
  auto next = graph.order.begin();
  for (int step = 0; step < steps; ++step) {
    for (; next != graph.order.end() && graph.tasks[*next].depth == step; ++next) {
      const TaskGraph::Task& task = graph.tasks[*next];
      if (task.connection != TaskGraph::none) carried[task.connection] += task.share;
    }
    for (std::size_t i = 0; const TaskGraph::Connection& connection : graph.connections) {
      const double in_step = std::exchange(carried[i++], 0);
      if (std::abs(in_step * steps - connection.share) > rounding * connection.share) return false;
    }
  }
  return true;
}

}  // namespace

int ScheduledAlgorithm::channels(const Team& team, const Collective& collective, Protocol protocol,
                                 const Profile& profile) const {
  return algorithms::ring().channels(team, collective, protocol, profile);
}

void ScheduledAlgorithm::lay_out(const Call& call, PatternBuilder& pattern) const {
  const std::shared_ptr<const TaskGraph> graph = tasks(call);
  const double volume = std::ranges::max(graph->blocks, {}, &TaskGraph::Block::sent).sent;
  PhasePattern& phase = pattern.start_phase(volume / graph->copies(call));
  phase.chain = longest_chain(*graph);
  if (!runs_as_rings(call, *graph, volume)) phase.tasks = graph;

  const auto lay = [&](int channel, double copies) {
    for (const TaskGraph::Connection& connection : graph->connections) {
      if (connection.share == 0) continue;
      pattern.add(call.team, connection.hop, connection.channel + channel, copies,
                  connection.share / volume);
    }
  };
  if (graph->is_program) {
    lay(0, graph->copies(call));
  } else {
    pattern.for_each_fluid(call.channels, call.team.pair_period(), lay);
  }
  if (phase.tasks) return;
  // The ring's equation gives a thread block one stream, of which each of its rings is a part.
  phase.proxy_connections *= std::ranges::max(graph->connections, {}, remote_share).share / volume;
}

Pace ScheduledAlgorithm::pace(const PhasePattern& phase, const Pricing& pricing) const {
  // The ring's own equation has been fitted to measurements.
  if (!phase.tasks) return algorithms::ring_pace(phase, pricing);
  return sliced_pace(*phase.tasks, phase, pricing);
}

}  // namespace weft::collectives
