// Times a TaskGraph. The runtime loops over the data: each loop takes the next part of every chunk
// through the whole schedule. Times here are in seconds.

#include <algorithm>
#include <vector>

#include "collectives/algorithms/pacing.hpp"
#include "collectives/files/task_graph.hpp"

namespace weft::collectives {
namespace {

/// Enough loops to show the pace at which a program's thread blocks settle.
constexpr int most_loops_run = 32;

/// How the runtime cuts the data, and what a thread block spends on it.
class Slicing {
 public:
  Slicing(const TaskGraph& graph, const Pricing& pricing)
      : halves_(graph.is_program && pricing.simple()),
        // MSCCL's Simple takes four slots in a loop, as two slices. NCCL's pipelines take one.
        slice_(pricing.slot().real() * (halves_ ? 2 : 1)),
        copies_(graph.copies(pricing.call)),
        loops_(std::max(1.0, graph.chunk * pricing.call.collective.size.real() / copies_ / slice_ /
                                 (halves_ ? 2 : 1))),
        size_(pricing.call.collective.size.real() / copies_ / loops_),
        rate_(pricing.profile.channel_rate[pricing.protocol].bytes_per_second()),
        fence_(graph.is_program && pricing.protocol != Protocol::ll
                   ? pricing.profile.hop[pricing.protocol].seconds()
                   : 0) {}

  [[nodiscard]] double loops() const { return loops_; }
  [[nodiscard]] double copies() const { return copies_; }
  /// Of one copy, in one loop.
  [[nodiscard]] double bytes(double share) const { return share * size_; }
  /// Of a message in one loop.
  [[nodiscard]] double slices(double share) const {
    const double least = halves_ ? std::clamp(bytes(share) / (32_KiB).real(), 1.0, 2.0) : 1;
    return std::max(least, bytes(share) / slice_);
  }
  [[nodiscard]] double copying(double bytes) const { return bytes / rate_; }
  /// The part of a hop's latency for which the thread block that sends a slice can do nothing else.
  [[nodiscard]] double fence() const { return fence_; }

 private:
  bool halves_;
  double slice_;
  double copies_;
  double loops_;
  double size_;
  double rate_;
  double fence_;
};

/// Runs loops through the graph, one after another.
class LoopRunner {
 public:
  enum class Links : bool { unshared, shared };

  LoopRunner(const TaskGraph& graph, const Pricing& pricing, const Slicing& slicing, Links links)
      : graph_(graph),
        pricing_(pricing),
        slicing_(slicing),
        efficiency_(pricing.efficiency()),
        links_(links),
        passages_(graph.tasks.size()),
        block_free_(graph.blocks.size()),
        link_free_(graph.links) {
    for (const TaskGraph::Connection& connection : graph.connections) {
      latencies_.push_back(pricing.latency(connection.chain).seconds() - slicing.fence());
    }
  }

  /// Returns when all of it has ended.
  double run() {
    double end = 0;
    for (const int id : graph_.order) {
      passages_[id] = pass(graph_.tasks[id]);
      end = std::max(end, passages_[id].last);
    }
    return end;
  }

 private:
  /// When the first and the last of a task's data are through, and when its thread block is done.
  struct Passage {
    double first = 0;
    double last = 0;
    double done = 0;
  };

  /// Takes data through something that serves one task at a time, and is busy with this one for
  /// `work`. It passes nothing on until it has a whole piece, which takes `piece`.
  static void serve(const Passage& in, double& free, double work, double piece, Passage& out) {
    const double begin = std::max(in.first, free);
    free = begin + work;
    out.first = std::max(out.first, begin + piece);
    out.last = std::max({out.last, free, in.last + piece});
  }

  [[nodiscard]] Passage inputs_of(const TaskGraph::Task& task) const {
    Passage in;
    for (const int input : task.inputs) {
      if (input == TaskGraph::none) continue;
      in.first = std::max(in.first, passages_[input].first);
      in.last = std::max(in.last, passages_[input].last);
    }
    if (task.awaited != TaskGraph::none)
      in.first = std::max(in.first, passages_[task.awaited].done);
    if (graph_.is_program) in.first = std::max(in.first, block_free_[task.block]);
    return in;
  }

  Passage pass(const TaskGraph::Task& task) {
    Passage in = inputs_of(task);
    if (task.block == TaskGraph::none) return in;
    const bool sends = task.connection != TaskGraph::none;
    // Where slices cost nothing, they are too small to take any time.
    const double bytes = pricing_.ideal() ? 0 : slicing_.bytes(task.share);
    const double slices = slicing_.slices(task.share);
    const double fence = sends ? slicing_.fence() : 0;
    const double copy = slicing_.copying(bytes);
    // Simple waits for a whole slice, and the others only for a line of it.
    const double piece = pricing_.simple() ? 1 / slices : 0;

    Passage out;
    serve(in, block_free_[task.block], copy + fence * slices, copy * piece + fence, out);
    out.done = out.last;
    if (graph_.is_program) block_free_[task.block] = out.done;
    if (!sends) return out;

    const TaskGraph::Connection& connection = graph_.connections[task.connection];
    // A NIC sends only whole slices. On NVLink, one copy's slice goes on without the others'.
    const double on_link =
        connection.chain.network_hops > 0 ? 1 / slices : piece / std::max(1.0, slicing_.copies());
    in.first += fence;
    in.last += fence;
    for (const TaskGraph::Crossing& crossing : connection.crossings) {
      const double work =
          bytes * slicing_.copies() * crossing.seconds_per_byte / efficiency_[crossing.kind];
      if (links_ == Links::unshared) link_free_[crossing.link] = 0;
      serve(in, link_free_[crossing.link], work, work * on_link, out);
    }
    const double latency =
        latencies_[task.connection] + pricing_.rendezvous(connection.chain, bytes).seconds();
    out.first += latency;
    out.last += latency;
    return out;
  }

  const TaskGraph& graph_;
  const Pricing& pricing_;
  const Slicing& slicing_;
  Efficiency efficiency_;
  Links links_;
  std::vector<double> latencies_;  // by connection
  std::vector<Passage> passages_;  // by task
  std::vector<double> block_free_;
  std::vector<double> link_free_;
};

/// A thread block starts a loop only when it has ended the last, so one that waits for an answer to
/// what it sent waits in every loop. This is how far apart that keeps the loops.
double turnaround(const TaskGraph& graph, const Pricing& pricing, const Slicing& slicing) {
  if (!graph.is_program || slicing.loops() == 1) return 0;
  LoopRunner runner(graph, pricing, slicing, LoopRunner::Links::unshared);
  const int more = static_cast<int>(std::clamp<double>(slicing.loops(), 2, most_loops_run)) - 1;
  const double first = runner.run();
  double last = first;
  for (int loop = 0; loop < more; ++loop) last = runner.run();
  return (last - first) / more;
}

/// What the busiest thread block does in one loop.
double block_work(const TaskGraph& graph, const Slicing& slicing) {
  double most = 0;
  for (const TaskGraph::Block& block : graph.blocks) {
    const double slices =
        block.messages > 0 ? block.messages * slicing.slices(block.sent / block.messages) : 0;
    most = std::max(most, slicing.copying(slicing.bytes(block.copied)) + slices * slicing.fence());
  }
  return most;
}

/// What the busiest network connection's proxy does in one loop.
double proxy_work(const TaskGraph& graph, const PhasePattern& phase, const Pricing& pricing,
                  const Slicing& slicing) {
  double most = 0;
  for (const TaskGraph::Connection& connection : graph.connections) {
    if (connection.chain.network_hops == 0) continue;
    const double slices =
        connection.messages * slicing.slices(connection.share / connection.messages);
    const Time all = pricing.through_proxy(phase, slicing.bytes(connection.share) * slicing.loops(),
                                           slices * slicing.loops());
    most = std::max(most, all.seconds() / slicing.loops());
  }
  return most;
}

/// What an all-to-all was measured to pay for each peer: a thread block turns to one after another,
/// and so does the proxy. A program has a thread block for each.
Time for_peers(const TaskGraph& graph, const Profile& profile) {
  return profile.p2p_peer * (graph.is_program ? 0 : std::max(0, graph.peers - 1)) +
         profile.network.peer * std::max(0, graph.remote_peers - 1);
}

}  // namespace

Pace sliced_pace(const TaskGraph& graph, const PhasePattern& phase, const Pricing& pricing) {
  const Slicing slicing(graph, pricing);
  const double loops = slicing.loops();
  const double blocks = block_work(graph, slicing);
  const double proxy = proxy_work(graph, phase, pricing, slicing);
  const double waits = turnaround(graph, pricing, slicing) * (loops - 1);
  Pace pace{.efficiency = pricing.efficiency(),
            .chain = Time::from_seconds(std::max(std::max(blocks, proxy) * loops, waits))};
  const double first = LoopRunner(graph, pricing, slicing, LoopRunner::Links::shared).run();
  if (pricing.ideal()) {
    pace.delay = Time::from_seconds(first);
    return pace;
  }

  const Time links = pricing.on_links(phase, pace.efficiency);
  const double moving = std::max(links.seconds() / loops, blocks);
  const double period = std::max(moving, proxy);
  // As in a built-in pipeline, the proxy's first message comes on top of the first loop. Those to
  // its other peers are counted in for_peers.
  const double posted = std::min(proxy, moving + pricing.message().seconds() * slicing.copies());
  const double least_first = pricing.latency(phase.chain).seconds() + posted;
  const double all = std::max(first, least_first) + std::max(period * (loops - 1), waits);
  pace.chain = std::max(
      pace.chain,
      algorithms::through_host(graph.remote_share * pricing.call.collective.size.real(), pricing));
  pace.delay = std::max(Time(), Time::from_seconds(all) - std::max(links, pace.chain)) +
               pricing.drift(links, pace.chain) + for_peers(graph, pricing.profile);
  return pace;
}

}  // namespace weft::collectives
