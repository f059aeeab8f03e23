#pragma once

#include <algorithm>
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
    /// Its GPU's entry in `gpu_faults`, or -1 if it is healthy.
    int faults = -1;
    /// Only in a sample may it have none.
    int first_binding = -1;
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
    /// The first meeting that uses its connections. A pair's messages share them, whatever the tag.
    int connections = 0;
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

  /// As in Cluster and Settings.
  double jitter = 0;
  std::uint64_t seed = 1;
  std::vector<Job> jobs;
  /// The faults on a GPU and on its node.
  std::vector<std::vector<topology::Fault>> gpu_faults;
  std::vector<Rank> ranks;
  std::vector<Binding> bindings;
  std::vector<Meeting> meetings;
  std::vector<int> members;
  Traffic traffic;

  [[nodiscard]] std::span<const topology::Fault> faults_of(int rank) const {
    if (ranks[rank].faults < 0) return {};
    return gpu_faults[ranks[rank].faults];
  }
  [[nodiscard]] const Binding& binding(int rank, int site) const {
    return bindings[ranks[rank].first_binding + site];
  }
  [[nodiscard]] std::span<const int> members_of(const Meeting& meeting) const {
    return std::span(members).subspan(meeting.members.first, meeting.members.count);
  }
  /// Among its members, as the workload numbers them.
  [[nodiscard]] int lowest_rank(const Meeting& meeting) const {
    const auto original = [this](int rank) { return ranks[rank].original; };
    return original(std::ranges::min(members_of(meeting), {}, original));
  }
};

/// Plans every distinct transfer of every rank. Throws InputError, or topology::Outage if a fault
/// kills ranks or cuts them off.
Wiring wire(const Step& step, const Planning& planning, std::span<const Code> codes);

}  // namespace weft::backends
