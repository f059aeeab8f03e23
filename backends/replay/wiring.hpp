#pragma once

#include <span>
#include <vector>

#include "backends/network/traffic.hpp"
#include "backends/replay/code.hpp"
#include "backends/replay/transfer_planner.hpp"

namespace weft::backends {

/// A workload joined to a fabric: who meets whom at each site of each program, and what they then
/// ask of the links. It is all that the replay knows of either.
struct Wiring {
  using Range = Traffic::Range;

  struct Rank {
    int program = 0;
    /// The workload's rank that this is, or is an example of.
    int original = 0;
    topology::GpuId gpu = 0;
    int job = 0;
    double speed = 1;
    int first_binding = 0;
  };

  /// Where operations meet: a group's collectives, the messages from one rank to another under
  /// one tag, or one rank's host copies.
  struct Meeting {
    /// For messages, the sender and then the receiver. All must arrive.
    Range members;
    Range transfers;
    int family = -1;
    bool messages = false;
    /// The members before folding.
    int ranks = 0;
    /// The number of meetings that this one stands for.
    int copies = 1;
  };

  /// What a site means for one rank.
  struct Binding {
    int meeting = -1;  ///< -1 for a flow.
    /// -1 for a receive, which runs its sender's, and for a collective with a measured time.
    TransferId transfer = -1;
    /// The site's queue, or an earlier one that turned out to lead to the same peer.
    int queue = 0;
  };

  struct Job {
    Time start;
    std::vector<int> after;
  };

  /// A GPU fault that begins during the run.
  struct Slowdown {
    Time at;
    int rank = 0;
    double factor = 1;
  };

  /// As in Cluster and Settings.
  double jitter = 0;
  std::uint64_t seed = 1;
  std::vector<Job> jobs;
  std::vector<Slowdown> slowdowns;
  std::vector<Rank> ranks;
  std::vector<Binding> bindings;
  std::vector<Meeting> meetings;
  std::vector<int> members;
  Traffic traffic;

  [[nodiscard]] const Binding& binding(int rank, int site) const {
    return bindings[ranks[rank].first_binding + site];
  }
  [[nodiscard]] std::span<const int> members_of(const Meeting& meeting) const {
    return std::span(members).subspan(meeting.members.first, meeting.members.count);
  }
};

/// Plans every distinct transfer of every rank. Throws InputError, or RunError if a fault cuts
/// ranks off.
Wiring wire(const Step& step, const Planning& planning, std::span<const Code> codes);

}  // namespace weft::backends
