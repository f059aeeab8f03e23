#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/replay/code.hpp"
#include "backends/replay/wiring.hpp"
#include "core/pool.hpp"

namespace weft::backends {

using StreamId = int;

/// One rank's part of an array in which the ranks of one program and squad are interleaved.
/// Neighbouring ranks tend to do the same thing at the same time, and this way they share cache
/// lines.
template <class T>
struct Interleaved {
  T* first = nullptr;
  std::size_t stride = 0;

  T& operator[](std::size_t index) const { return first[index * stride]; }
};

/// A stream that waits for an event's count of records to reach `count`. The count stands in the
/// link, so that a record touches no stream that it does not wake.
struct Waiter {
  StreamId stream = -1;
  std::uint32_t count = 0;
};

struct StreamState {
  enum class Status : std::uint8_t {
    unstarted,
    running,
    computing,
    delayed,
    ahead,  ///< Of the engine, which must catch up before it can post its next transfer.
    waiting,
    transferring,
    done
  };

  /// The next instruction, and the one that it is busy with or blocked on.
  const Instruction* next = nullptr;
  const Instruction* current = nullptr;
  /// Records expected by event, then turns taken by queue.
  Interleaved<std::uint32_t> counters;
  int rank = 0;
  Status status = Status::unstarted;
  /// Its transfers that have not ended, and those of them that have not begun.
  int unfinished = 0;
  int unmatched = 0;
  StreamId next_computing = -1;
  std::uint32_t version = 0;
  /// The stream that it last woke or was woken by, and is likely to meet again.
  StreamId partner = 0;

  Time began;  ///< The current instruction.
  Time finish;
  Time alarm;  ///< Of its live event, which is no later than `finish`.
  double slowdown = 1;

  /// The loops that it is inside, interleaved in ReplayState::frames.
  std::size_t first_frame = 0;
  int depth = 0;
  Waiter next_waiter;
  /// Of the path that led to where it is, in PathTallies.
  int tally = 0;
};

struct EventState {
  std::uint32_t records = 0;
  /// Its waiters are listed by the count that they wait for, lowest first.
  Waiter first;
};

struct RankState {
  const Code* code = nullptr;
  Interleaved<EventState> events;
  Interleaved<Wiring::Binding> bindings;
  /// Its streams are interleaved in the same way.
  StreamId main_stream = 0;
  int job = 0;
  StreamId first_computing = -1;
  int pressing_transfers = 0;
  double pressure = 0;
  /// Of its GPU, when that was last alive and computing.
  double speed = 1;
  /// As in Wiring::Rank.
  int faults = -1;
  /// Set only if squads may run ahead.
  int squad = -1;
  /// Whether observers are told of its own operations.
  bool observed = false;
  /// Whether it runs for its whole squad, whose other ranks are then out of date.
  bool leads = false;
  /// Whether it is among the Suspects.
  bool is_suspect = false;

  [[nodiscard]] int streams() const { return static_cast<int>(code->streams.size()); }
  [[nodiscard]] StreamId stream(int index) const {
    return main_stream + index * static_cast<int>(events.stride);
  }
};

struct JobState {
  /// Its streams that have not ended, and its transfers.
  std::int64_t unfinished = 0;
  Time start;
  /// So far.
  Time end;
};

/// A loop that a stream is inside.
struct Frame {
  const Instruction* call = nullptr;
  std::int64_t passes_left = 0;

  bool operator==(const Frame&) const = default;
};

/// One stream's part in one transfer.
struct Party {
  StreamId stream = 0;
  int next = -1;
  const Instruction* instruction = nullptr;
  Time arrived;
};

/// One transfer, from the first arrival at it until it is delivered and all have come.
struct Rendezvous {
  int meeting = -1;
  TransferId transfer = -1;
  std::uint32_t turn = 0;
  int next = -1;  ///< In its meeting's queue.
  /// The parties, latest first.
  int first_party = -1;
  int missing = 0;
  bool started = false;
  bool delivered = false;
  /// Whether it runs without the network, and whether it holds back the squad whose own it is.
  bool lone = false;
  bool holds_squad = false;
  /// Of its live timer. It outlasts the rendezvous.
  std::uint32_t version = 0;
  Time start;
  /// How long after its start it found room in its buffers.
  Time queued;
  Time measured;
  LinkId binding = no_link;
  /// As a stream's: up to its start, and once it is delivered up to its end.
  int tally = 0;
};

/// Where every stream and transfer stands. The replay changes it; its observers only read it.
struct ReplayState {
  /// The rendezvous of a meeting that still lack a party, in order of turn.
  struct Queue {
    int first = -1;
    int last = -1;
  };

  /// `squads` is by rank, or empty.
  ReplayState(const Wiring& wired, std::span<const Code> codes, std::span<const int> squads);
  ReplayState(const ReplayState&) = delete;
  ReplayState& operator=(const ReplayState&) = delete;

  const Wiring& wiring;
  std::vector<JobState> jobs;
  std::vector<RankState> ranks;
  std::vector<StreamState> streams;
  std::vector<Queue> queues;
  std::vector<std::uint32_t> counters;
  std::vector<EventState> events;
  std::vector<Wiring::Binding> bindings;
  std::vector<Frame> frames;
  Pool<Rendezvous> rendezvous;
  Pool<Party> parties;

  Frame& frame(const StreamState& stream, int depth) {
    return frames[stream.first_frame + depth * stream.counters.stride];
  }
  [[nodiscard]] const Frame& frame(const StreamState& stream, int depth) const {
    return frames[stream.first_frame + depth * stream.counters.stride];
  }
  Frame& innermost_frame(const StreamState& stream) { return frame(stream, stream.depth - 1); }
  [[nodiscard]] const RankState& rank_of(StreamId id) const { return ranks[streams[id].rank]; }
  /// The stream that records the event for which this one waits.
  [[nodiscard]] StreamId awaited_by(StreamId id) const {
    return rank_of(id).stream(rank_of(id).code->recording_stream[streams[id].current->index]);
  }
  template <class Visit>
  void for_each_party(int rendezvous_id, Visit visit) const {
    for (int id = rendezvous[rendezvous_id].first_party; id >= 0; id = parties[id].next) {
      visit(parties[id]);
    }
  }

 private:
  struct Sizes;
  void add_ranks(const Code& code, const std::vector<int>& members, const Sizes& used);
};

}  // namespace weft::backends
