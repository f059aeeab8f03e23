#pragma once

#include <array>
#include <span>
#include <vector>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// One step of an MSCCL thread block. A program lists them in an order in which they can run, and
/// those that send take the Schedule's messages in turn.
struct Instruction {
  /// Numbered over all GPUs.
  int block = 0;
  int chunks = 0;
  bool sends = false;
  /// Earlier instructions, or -1: the one whose message it receives, and one that must have ended.
  int sender = -1;
  int awaited = -1;
};

/// A schedule's work, and what each piece of it waits for. It is the same for every size. Several
/// copies of it may run side by side, and a share is of the bytes that one copy is given.
struct TaskGraph {
  static constexpr int none = -1;

  /// A message, a thread block's local step, or a join, which only waits for its inputs.
  struct Task {
    /// Those whose data it uses as they arrive.
    std::array<int, 2> inputs{none, none};
    /// One that must have ended.
    int awaited = none;
    int block = none;       ///< A join has none.
    int connection = none;  ///< Only a message has one.
    /// The most hops that come before it.
    int depth = 0;
    double share = 0;

    [[nodiscard]] int depth_after() const { return depth + (connection != none ? 1 : 0); }
  };

  struct Crossing {
    /// Numbered from 0 within the graph.
    int link = 0;
    topology::LinkKind kind{};
    /// For one copy, at the nominal rate.
    double seconds_per_byte = 0;
  };

  struct Connection {
    Hop hop;
    int channel = 0;
    double share = 0;
    int messages = 0;
    /// Of this one hop.
    Chain chain;
    /// Those links on which its messages are likeliest to queue.
    std::vector<Crossing> crossings;
  };

  struct Block {
    double copied = 0;
    double sent = 0;
    /// Counted only in a program.
    int messages = 0;
  };

  std::vector<Task> tasks;
  /// The tasks by depth, which is the order in which those that share a link get it.
  std::vector<int> order;
  std::vector<Connection> connections;
  std::vector<Block> blocks;
  int links = 0;
  /// The most ranks that any one sends to or receives from, and the most of those over the network.
  int peers = 0;
  int remote_peers = 0;
  /// The most that any rank sends over the network.
  double remote_share = 0;
  /// How many of a call's channels one copy takes.
  int channels = 1;
  /// The share whose size decides into how many slices everything is cut.
  double chunk = 0;
  /// Whether a thread block runs its tasks in order, all of them for one slice before the next.
  bool is_program = false;

  [[nodiscard]] double copies(const Call& call) const {
    return static_cast<double>(call.channels) / channels;
  }
};

/// Each message waits only for its data. Every channel is a copy, with one thread block on each
/// rank. The messages must be between ranks.
TaskGraph tasks_of(const Call& call, const Schedule& schedule);
/// The same messages as a program sends them. It counts as `own_channels` of the call's channels.
TaskGraph tasks_of(const Call& call, const Schedule& schedule, std::span<const Instruction> program,
                   int own_channels);

/// Runs one slice through the graph, and the rest behind it at the pace of the slowest link,
/// connection or thread block. docs/algorithms.md explains it.
Pace sliced_pace(const TaskGraph& graph, const PhasePattern& phase, const Pricing& pricing);

}  // namespace weft::collectives
