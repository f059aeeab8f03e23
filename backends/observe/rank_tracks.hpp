#pragma once

#include <optional>
#include <vector>

#include "core/timeline/timeline.hpp"
#include "workload/program/program.hpp"

namespace weft::backends {

/// One rank's process in a trace: a track for each stream, and more where transfers of one stream
/// overlap, since a viewer drops slices that overlap without nesting.
class RankTracks {
 public:
  RankTracks(Timeline& timeline, int rank, const std::string& title,
             const workload::Program& program);

  [[nodiscard]] Timeline::Process process() const { return process_; }
  [[nodiscard]] std::int64_t slices() const { return slices_; }

  /// The first lane of a stream that is free from `from` on. Lane 0 is the stream's own track,
  /// which must stay clear of transfers that the stream does not wait for.
  int free_lane(int stream, Time from, bool beside_stream);

  void begin(int stream, int lane, Time at, const Slice& slice);
  void end(int stream, int lane, Time at);
  void add(int stream, int lane, Time from, Time to, const Slice& slice) {
    begin(stream, lane, from, slice);
    end(stream, lane, to);
  }

  void allocate(Time at, Bytes size);

 private:
  struct Lane {
    Timeline::Track track{};
    Time busy_until;
  };

  Timeline* timeline_;
  int rank_;
  const workload::Program* program_;
  Timeline::Process process_;
  std::vector<std::vector<Lane>> lanes_;
  std::optional<Timeline::Counter> memory_;
  Bytes allocated_;
  std::int64_t slices_ = 0;
};

}  // namespace weft::backends
