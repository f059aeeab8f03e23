#include "backends/observe/breakdown.hpp"

namespace weft::backends {

using Status = StreamState::Status;

void Breakdown::on_interval(Time from, Time to) {
  const StreamId computing = first_with(Status::computing);
  if (computing < 0) {
    exposed_[cause_of_idling()] += to - from;
    return;
  }
  exposed_[state_.streams[computing].current->part] += to - from;

  unsigned counted = 0;  // two streams of one part hide it once
  for (int index = 0; index < rank_.streams(); ++index) {
    const StreamState& stream = state_.streams[rank_.stream(index)];
    if (stream.status != Status::transferring || stream.unmatched > 0) continue;
    const workload::Part part = part_of_transfer(stream);
    const unsigned bit = 1U << static_cast<unsigned>(part);
    if ((counted & bit) == 0) hidden_[part] += to - from;
    counted |= bit;
  }
}

StreamId Breakdown::first_with(Status status) const {
  for (int index = 0; index < rank_.streams(); ++index) {
    if (state_.streams[rank_.stream(index)].status == status) return rank_.stream(index);
  }
  return -1;
}

/// Follows the main stream's waits to the operation that holds it up.
workload::Part Breakdown::cause_of_idling() const {
  StreamId id = rank_.main_stream;
  if (state_.streams[id].status == Status::unstarted) return workload::Part::other;
  if (state_.streams[id].status == Status::done) id = first_with(Status::transferring);
  if (id < 0) id = first_with(Status::delayed);
  if (id < 0) return workload_.idle_part;
  // A wait is always for something earlier in the program, so this ends.
  while (state_.streams[id].status == Status::waiting) id = state_.awaited_by(id);
  const StreamState& stream = state_.streams[id];
  return stream.status == Status::delayed ? stream.current->part : part_of_transfer(stream);
}

workload::Part Breakdown::part_of_transfer(const StreamState& stream) const {
  const Wiring& wiring = state_.wiring;
  const int family =
      wiring.meetings[wiring.binding(stream.rank, stream.current->index).meeting].family;
  if (family < 0) return workload::Part::host;
  const workload::GroupFamily& groups = workload_.groups[family];
  return stream.unmatched > 0 ? groups.waiting_part : groups.part;
}

}  // namespace weft::backends
