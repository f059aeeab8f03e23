#include "collectives/files/task_graph.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace weft::collectives {
namespace {

/// A path has about this many links. One that is sprayed has more, with little on each.
constexpr std::size_t most_crossings = 8;

class GraphBuilder {
 public:
  GraphBuilder(const Call& call, const Schedule& schedule)
      : call_(call), schedule_(schedule), sized_(call.collective) {
    // Even chunks are the same share of any size, zero included.
    if (!sized_.pair_sizes || sized_.size == Bytes()) {
      sized_ = {.operation = sized_.operation, .size = 1_B};
    }
  }

  TaskGraph by_data() {
    // A thread block sends and receives at once, so each side counts as one.
    graph_.blocks.resize(2 * static_cast<std::size_t>(call_.ranks()));
    std::vector<Message> messages;
    for (int step = 0; step < schedule_.steps; ++step) {
      messages.clear();
      schedule_.generate(step, messages);
      add_step(messages);
    }
    return finish();
  }

  TaskGraph by_program(std::span<const Instruction> program, int own_channels) {
    graph_.is_program = true;
    graph_.channels = own_channels;
    const double sources = call_.operation() == Operation::alltoall ? call_.ranks() : 1;
    graph_.chunk = sources / schedule_.chunks;
    for (const Instruction& instruction : program) {
      graph_.blocks.resize(std::max<std::size_t>(graph_.blocks.size(), instruction.block + 1));
    }
    std::vector<int> latest(graph_.blocks.size(), none);
    const std::vector<Message> messages = all_messages();
    for (std::span unsent(messages); const Instruction& instruction : program) {
      Task task = task_for(instruction, unsent);
      const int previous = std::exchange(latest[task.block], static_cast<int>(graph_.tasks.size()));
      task.depth = depth_after(task.inputs[0]);
      for (const int earlier : {previous, task.awaited}) {
        if (earlier != none) task.depth = std::max(task.depth, graph_.tasks[earlier].depth);
      }
      graph_.tasks.push_back(task);
    }
    return finish();
  }

 private:
  using Task = TaskGraph::Task;
  static constexpr int none = TaskGraph::none;

  [[nodiscard]] double share_of(const Message& message) const {
    return chunk_bytes({call_.team, sized_}, schedule_, message.chunk) / sized_.size.real();
  }

  [[nodiscard]] int depth_after(int task) const {
    return task == none ? 0 : graph_.tasks[task].depth_after();
  }

  int connection_of(const Message& message) {
    const auto [entry, added] = connections_.try_emplace(
        {message.hop.from, message.hop.to, message.hop.gateway, message.hop.path, message.channel},
        graph_.connections.size());
    if (added) graph_.connections.push_back({.hop = message.hop, .channel = message.channel});
    return entry->second;
  }

  int add(const Task& task) {
    graph_.tasks.push_back(task);
    return static_cast<int>(graph_.tasks.size()) - 1;
  }

  int join(int a, int b) {
    int& joined = joins_.try_emplace({a, b}, none).first->second;
    if (joined == none)
      joined = add({.inputs = {a, b}, .depth = std::max(depth_after(a), depth_after(b))});
    return joined;
  }

  /// The task after which a rank holds what it now has of a chunk.
  int& origin(int rank, int chunk) {
    return origins_.try_emplace(std::int64_t{rank} * schedule_.chunks + chunk, none).first->second;
  }

  /// Chunks that take one hop in one step are one message. Those of them that came together are one
  /// task, so that none waits for another's data.
  void add_step(const std::vector<Message>& messages) {
    std::map<std::pair<int, int>, int> batches;  // by connection and input
    std::map<int, double> shares;                // by connection
    std::vector<std::pair<const Message*, int>> carried;
    for (const Message& message : messages) {
      const double share = share_of(message);
      if (share == 0) continue;
      const int input = origin(message.hop.from, message.chunk);
      const int connection = connection_of(message);
      int& batch = batches.try_emplace({connection, input}, none).first->second;
      if (batch == none) {
        batch = add({.inputs = {input, none},
                     .block = message.hop.from,
                     .connection = connection,
                     .depth = depth_after(input)});
      }
      graph_.tasks[batch].share += share;
      graph_.blocks[call_.ranks() + message.hop.to].copied += share;
      shares[connection] += share;
      carried.emplace_back(&message, batch);
    }
    for (const auto& [connection, share] : shares) {
      ++graph_.connections[connection].messages;
      graph_.chunk = std::max(graph_.chunk, share);
    }
    joins_.clear();
    for (const auto& [message, batch] : carried) {
      int& held = origin(message->hop.to, message->chunk);
      held = message->reduce && held != none ? join(held, batch) : batch;
    }
  }

  [[nodiscard]] std::vector<Message> all_messages() const {
    std::vector<Message> all;
    std::vector<Message> messages;
    for (int step = 0; step < schedule_.steps; ++step) {
      messages.clear();
      schedule_.generate(step, messages);
      all.insert(all.end(), messages.begin(), messages.end());
    }
    return all;
  }

  /// Takes what it sends from the front of `unsent`.
  Task task_for(const Instruction& instruction, std::span<const Message>& unsent) {
    Task task{.inputs = {instruction.sender, none},
              .awaited = instruction.awaited,
              .block = instruction.block};
    if (!instruction.sends) {
      task.share = instruction.sender != none ? graph_.tasks[instruction.sender].share
                                              : instruction.chunks * graph_.chunk;
      return task;
    }
    task.connection = connection_of(unsent.front());
    ++graph_.connections[task.connection].messages;
    ++graph_.blocks[task.block].messages;
    for (const Message& message : unsent.first(instruction.chunks)) task.share += share_of(message);
    unsent = unsent.subspan(instruction.chunks);
    return task;
  }

  /// The mean over the copies.
  [[nodiscard]] topology::Route route_of(const TaskGraph::Connection& connection) const {
    const bool alike =
        graph_.is_program || connection.hop.path >= 0 || call_.team.pair_period() == 1;
    const int routes = alike ? 1 : call_.channels;
    std::map<LinkId, double> weights;
    topology::Route all;
    for (int i = 0; i < routes; ++i) {
      topology::Route one;
      call_.team.route(connection.hop, connection.channel + i, one);
      for (const LinkUse& use : one.uses) weights[use.link] += use.weight / routes;
      all.latency = std::max(all.latency, one.latency);
    }
    for (const auto& [link, weight] : weights) all.uses.push_back({link, weight});
    return all;
  }

  void find_crossings(TaskGraph::Connection& connection) {
    const topology::Route route = route_of(connection);
    connection.chain.extend(call_.team.crosses_network(connection.hop), route.latency);
    std::vector<TaskGraph::Crossing> all;
    for (const LinkUse& use : route.uses) {
      const topology::Link& link = call_.team.fabric().link(use.link);
      const double capacity = link.capacity.bytes_per_second();
      // A link that is down holds up the load itself.
      if (capacity > 0) all.push_back({use.link, link.kind, use.weight / capacity});
    }
    std::ranges::stable_sort(all, std::greater(), &TaskGraph::Crossing::seconds_per_byte);
    all.resize(std::min(all.size(), most_crossings));
    for (TaskGraph::Crossing& crossing : all) {
      crossing.link = links_.try_emplace(crossing.link, links_.size()).first->second;
    }
    connection.crossings.assign(all.begin(), all.end());
  }

  void count_peers() {
    // By rank, as a sender and then as a receiver.
    std::vector<int> all(2 * static_cast<std::size_t>(call_.ranks()));
    std::vector<int> remote(all.size());
    std::vector<double> shares(call_.ranks());
    std::pair last(none, none);
    for (const auto& [key, index] : connections_) {
      const TaskGraph::Connection& connection = graph_.connections[index];
      const Hop& hop = connection.hop;
      const bool is_remote = connection.chain.network_hops > 0;
      if (is_remote) shares[hop.from] += connection.share;
      if (std::exchange(last, {hop.from, hop.to}) == std::pair(hop.from, hop.to)) continue;
      for (const int end : {hop.from, call_.ranks() + hop.to}) {
        ++all[end];
        remote[end] += is_remote ? 1 : 0;
      }
    }
    graph_.peers = std::ranges::max(all);
    graph_.remote_peers = std::ranges::max(remote);
    graph_.remote_share = std::ranges::max(shares);
  }

  TaskGraph finish() {
    for (const Task& task : graph_.tasks) {
      if (task.block == none) continue;
      TaskGraph::Block& block = graph_.blocks[task.block];
      block.copied += task.share;
      if (task.connection == none) continue;
      block.sent += task.share;
      graph_.connections[task.connection].share += task.share;
    }
    for (TaskGraph::Connection& connection : graph_.connections) find_crossings(connection);
    count_peers();
    graph_.links = static_cast<int>(links_.size());
    graph_.order.resize(graph_.tasks.size());
    std::iota(graph_.order.begin(), graph_.order.end(), 0);
    std::ranges::stable_sort(graph_.order, {}, [this](int id) { return graph_.tasks[id].depth; });
    return std::move(graph_);
  }

  const Call& call_;
  const Schedule& schedule_;
  Collective sized_;
  TaskGraph graph_;
  std::map<std::array<int, 5>, int> connections_;  // by hop and channel
  std::unordered_map<std::int64_t, int> origins_;  // by rank and chunk
  std::map<std::pair<int, int>, int> joins_;       // made in this step, by their inputs
  std::unordered_map<LinkId, int> links_;
};

}  // namespace

TaskGraph tasks_of(const Call& call, const Schedule& schedule) {
  return GraphBuilder(call, schedule).by_data();
}

TaskGraph tasks_of(const Call& call, const Schedule& schedule, std::span<const Instruction> program,
                   int own_channels) {
  return GraphBuilder(call, schedule).by_program(program, own_channels);
}

}  // namespace weft::collectives
