#include "backends/observe/rank_tracks.hpp"

#include <fmt/core.h>

namespace weft::backends {

RankTracks::RankTracks(Timeline& timeline, int rank, const std::string& title,
                       const workload::Program& program)
    : timeline_(&timeline), rank_(rank), program_(&program), process_(timeline.add_process(title)) {
  // The rank is repeated because a viewer shows a pinned track without its process.
  for (const std::string& stream : program.streams) {
    lanes_.push_back(
        {{.track = timeline.add_track(process_, fmt::format("{} (rank {})", stream, rank))}});
  }
}

int RankTracks::free_lane(int stream, Time from, bool beside_stream) {
  std::vector<Lane>& lanes = lanes_[stream];
  int lane = beside_stream ? 1 : 0;
  while (lane < std::ssize(lanes) && lanes[lane].busy_until > from) ++lane;
  if (lane == std::ssize(lanes)) {
    const std::string name =
        fmt::format("{} (rank {}, lane {})", program_->streams[stream], rank_, lane + 1);
    lanes.push_back({.track = timeline_->add_track(process_, name)});
  }
  return lane;
}

void RankTracks::begin(int stream, int lane, Time at, const Slice& slice) {
  timeline_->begin(lanes_[stream][lane].track, at, slice);
  ++slices_;
}

void RankTracks::end(int stream, int lane, Time at) {
  timeline_->end(lanes_[stream][lane].track, at);
  lanes_[stream][lane].busy_until = at;
}

void RankTracks::allocate(Time at, Bytes size) {
  if (!memory_) memory_ = timeline_->add_counter(process_, "memory (GiB)");
  allocated_ += size;
  timeline_->sample(*memory_, at, allocated_ / 1_GiB);
}

}  // namespace weft::backends
