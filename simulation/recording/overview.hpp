#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/timeline/timeline.hpp"
#include "simulation/recording/strip.hpp"

namespace weft::simulation {

/// Reduces a trace to what a page can draw: for each rank its passes, its transfers by group, and
/// its memory. Its size does not depend on the length of the run.
class Overview final : public Timeline {
 public:
  struct Lane {
    /// A stream of kernels, or a group that communicates.
    std::string name;
    bool transfers = false;
    Strip strip;
  };
  struct Rank {
    int number = 0;
    std::string title;
    std::deque<Lane> lanes;
    /// In GiB.
    Envelope memory;
  };

  /// Any traced after these are left out.
  static constexpr std::size_t most_ranks = 32;

  [[nodiscard]] const std::deque<Rank>& ranks() const { return ranks_; }

  /// Whether any loop was a pass of training.
  [[nodiscard]] bool has_passes() const { return has_passes_; }

  Process add_process(std::string_view name) override;
  Track add_track(Process process, std::string_view name) override;
  Counter add_counter(Process process, std::string_view name) override;
  void begin(Track track, Time at, const Slice& slice) override;
  void end(Track track, Time at) override;
  void sample(Counter counter, Time at, double value) override;
  void finish() override {}

 private:
  struct OpenSlice {
    int depth = 0;
    Activity activity = Activity::compute;
    std::string name;
    /// A pass has none until its first kernel, so that waiting for its input shows as a gap.
    std::optional<Time> from;
    Lane* lane = nullptr;
  };
  struct TrackState {
    /// Null if the track is not shown.
    Rank* rank = nullptr;
    std::string stream;
    bool main = false;
    int depth = 0;
    std::optional<OpenSlice> pass;
    std::optional<OpenSlice> leaf;
  };

  void begin_pass(TrackState& track, const std::string& name);
  static Lane& lane(Rank& rank, std::string_view name, bool transfers);

  std::deque<Rank> ranks_;
  bool has_passes_ = false;
  std::vector<Rank*> processes_;
  std::vector<TrackState> tracks_;
  std::vector<Envelope*> counters_;
};

}  // namespace weft::simulation
