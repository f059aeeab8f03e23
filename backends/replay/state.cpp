#include "backends/replay/state.hpp"

namespace weft {

ReplayState::ReplayState(const Wiring& wired, std::span<const Code> codes)
    : wiring(wired), queues(wired.meetings.size()) {
  std::size_t counter_count = 0;
  std::size_t frame_count = 0;
  ranks.reserve(wiring.ranks.size());
  for (const Wiring::Rank& rank : wiring.ranks) {
    const Code& code = codes[rank.program];
    const std::size_t events = code.recording_stream.size();
    ranks.push_back({.code = &code,
                     .first_stream = static_cast<int>(streams.size()),
                     .streams = static_cast<int>(code.streams.size()),
                     .first_record = counter_count,
                     .speed = rank.speed});
    counter_count += events;
    for (const Code::Stream& stream : code.streams) {
      streams.push_back({.next = &code.instructions[stream.entry],
                         .rank = static_cast<int>(ranks.size()) - 1,
                         .first_counter = counter_count,
                         .top_frame = frame_count,
                         .first_frame = frame_count});
      counter_count += events + code.queues;
      frame_count += stream.call_depth;
    }
  }
  counters.resize(counter_count);
  frames.resize(frame_count);
}

}  // namespace weft
