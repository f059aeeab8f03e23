#pragma once

// A slow simulation of every slice of a schedule, which shares nothing with the way Weft times one.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <utility>
#include <vector>

namespace weft::test {

struct Send {
  int step = 0;
  int from = 0;
  int to = 0;
  int chunk = 0;
  bool reduce = false;
};

/// Each rank has one port each way, which the slices under way share max-min fairly. A connection
/// sends one slice at a time, and a slice goes on only when the whole of it has arrived.
class SliceOracle {
 public:
  struct Setup {
    int ranks = 0;
    int slices = 1;  ///< Of each chunk.
    /// In seconds: one slice through a port, and its way from there.
    double slice_time = 0;
    double latency = 0;
    /// As MSCCL's thread blocks do: a connection sends two slices of each of its chunks in turn,
    /// and those wait until both have come. Otherwise it sends the lowest slice that is ready.
    bool in_order = false;
  };

  /// The sends are in the order of their steps.
  SliceOracle(std::vector<Send> sends, const Setup& setup)
      : sends_(std::move(sends)), setup_(setup), arrivals_(sends_.size()) {
    for (std::size_t id = 0; id < sends_.size(); ++id) {
      connections_[{sends_[id].from, sends_[id].to}].sends.push_back(id);
    }
  }

  double seconds() {
    for (;;) {
      for (auto& [ends, connection] : connections_) start_slice(connection);
      share_ports();
      const double next = next_event();
      if (next == never) return now_;
      for (auto& [ends, connection] : connections_) {
        if (connection.left == 0) continue;
        connection.left -= connection.rate * (next - now_);
        if (connection.left > 1e-9 * setup_.slice_time) continue;
        connection.left = 0;
        arrivals_[connection.sending].push_back(next + setup_.latency);
      }
      now_ = next;
    }
  }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Connection {
    std::vector<std::size_t> sends;
    std::size_t sending = 0;
    double left = 0;
    double rate = 0;
  };

  [[nodiscard]] bool is_ready(std::size_t id) const {
    const std::size_t slice = arrivals_[id].size() | (setup_.in_order ? 1U : 0U);
    for (std::size_t other = 0; sends_[other].step < sends_[id].step; ++other) {
      if (sends_[other].to != sends_[id].from || sends_[other].chunk != sends_[id].chunk) continue;
      if (arrivals_[other].size() <= slice || arrivals_[other][slice] > now_) return false;
    }
    return true;
  }

  void start_slice(Connection& connection) {
    if (connection.left > 0) return;
    std::vector<std::size_t> turn = connection.sends;
    std::ranges::stable_sort(turn, {}, [this](std::size_t id) {
      return arrivals_[id].size() / (setup_.in_order ? 2 : 1);
    });
    for (const std::size_t id : turn) {
      if (std::ssize(arrivals_[id]) < setup_.slices && is_ready(id)) {
        connection.sending = id;
        connection.left = setup_.slice_time;
        return;
      }
      if (setup_.in_order) return;
    }
  }

  /// Raises all rates together, in small steps, each until one of its ports is full.
  void share_ports() {
    constexpr int parts = 840;  // which up to eight connections can share evenly
    std::vector<int> out(setup_.ranks, parts);
    std::vector<int> in(setup_.ranks, parts);
    for (auto& [ends, connection] : connections_) connection.rate = 0;
    for (bool raised = true; std::exchange(raised, false);) {
      for (auto& [ends, connection] : connections_) {
        if (connection.left == 0 || out[ends.first] == 0 || in[ends.second] == 0) continue;
        --out[ends.first];
        --in[ends.second];
        connection.rate += 1.0 / parts;
        raised = true;
      }
    }
  }

  [[nodiscard]] double next_event() const {
    double next = never;
    for (const auto& [ends, connection] : connections_) {
      if (connection.left > 0) next = std::min(next, now_ + connection.left / connection.rate);
    }
    for (const std::vector<double>& times : arrivals_) {
      const auto later = std::ranges::upper_bound(times, now_);
      if (later != times.end()) next = std::min(next, *later);
    }
    return next;
  }

  std::vector<Send> sends_;
  Setup setup_;
  std::vector<std::vector<double>> arrivals_;  // by send and slice
  std::map<std::pair<int, int>, Connection> connections_;
  double now_ = 0;
};

}  // namespace weft::test
