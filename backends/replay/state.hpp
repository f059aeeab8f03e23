#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/replay/code.hpp"
#include "backends/replay/wiring.hpp"
#include "core/pool.hpp"

namespace weft {

using StreamId = int;

struct StreamState {
  enum class Status : std::uint8_t { running, computing, delayed, waiting, transferring, done };

  /// The next instruction, and the one that it is busy with or blocked on.
  const Instruction* next = nullptr;
  const Instruction* current = nullptr;
  int rank = 0;
  Status status = Status::running;
  /// Its transfers that have not ended, and those of them that have not begun.
  int unfinished = 0;
  int unmatched = 0;
  /// In ReplayState::counters: records expected by event, then turns taken by queue.
  std::size_t first_counter = 0;
  /// In ReplayState::frames.
  std::size_t top_frame = 0;
  std::size_t first_frame = 0;

  Time began;  ///< The current instruction.
  Time finish;
  double slowdown = 1;
  std::uint32_t version = 0;
};

struct RankState {
  const Code* code = nullptr;
  StreamId first_stream = 0;
  int streams = 0;
  /// In ReplayState::counters: records made, by event.
  std::size_t first_record = 0;
  int pressing_transfers = 0;
  /// Whether observers are told of its own operations.
  bool observed = false;
  double pressure = 0;
  double speed = 1;
};

/// A loop that a stream is inside.
struct Frame {
  const Instruction* call = nullptr;
  std::int64_t passes_left = 0;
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
  Time start;
  Time measured;
  LinkId binding = no_link;
};

/// Where every stream and transfer stands. The replay changes it; its observers only read it.
struct ReplayState {
  /// The rendezvous of a meeting that still lack a party, in order of turn.
  struct Queue {
    int first = -1;
    int last = -1;
  };

  ReplayState(const Wiring& wired, std::span<const Code> codes);

  const Wiring& wiring;
  std::vector<RankState> ranks;
  std::vector<StreamState> streams;
  std::vector<Queue> queues;
  std::vector<std::uint32_t> counters;
  std::vector<Frame> frames;
  Pool<Rendezvous> rendezvous;
  Pool<Party> parties;

  [[nodiscard]] const RankState& rank_of(StreamId id) const { return ranks[streams[id].rank]; }
  /// The stream that records the event for which this one waits.
  [[nodiscard]] StreamId awaited_by(StreamId id) const {
    return rank_of(id).first_stream +
           rank_of(id).code->recording_stream[streams[id].current->index];
  }
  template <class Visit>
  void for_each_party(int rendezvous_id, Visit visit) const {
    for (int id = rendezvous[rendezvous_id].first_party; id >= 0; id = parties[id].next) {
      visit(parties[id]);
    }
  }
};

}  // namespace weft
