#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/timeline/writers.hpp"

namespace weft::inline core {
namespace {

/// Keeps what happens from the window's start up to, but not at, its end. A slice or a counter's
/// value from before the start is held back until it is known to last into the window.
class ClippedTimeline final : public Timeline {
 public:
  ClippedTimeline(std::unique_ptr<Timeline> output, TimeWindow window)
      : output_(std::move(output)), window_(window) {}

  Process add_process(std::string_view name) override { return output_->add_process(name); }
  Track add_track(Process process, std::string_view name) override {
    return output_->add_track(process, name);
  }
  Counter add_counter(Process process, std::string_view name) override {
    return output_->add_counter(process, name);
  }

  void begin(Track track, Time at, const Slice& slice) override {
    latest_ = std::max(latest_, at);
    OpenSlices& open = tracks_[track];
    if (at >= window_.to) {
      ++open.late;
    } else if (at < window_.from) {
      open.early.push_back(copy_to_hold(slice));
    } else {
      release_early(track, open);
      begin_inside(track, at, slice);
    }
  }

  void end(Track track, Time at) override {
    latest_ = std::max(latest_, at);
    OpenSlices& open = tracks_[track];
    if (open.late > 0) {
      --open.late;
    } else if (at <= window_.from && !open.early.empty()) {
      open.early.pop_back();
    } else {
      release_early(track, open);
      output_->end(track, std::min(at, window_.to));
    }
  }

  void sample(Counter counter, Time at, double value) override {
    latest_ = std::max(latest_, at);
    if (at <= window_.from) {
      early_values_[counter] = value;
    } else if (at < window_.to) {
      if (const auto early = early_values_.extract(counter)) {
        output_->sample(counter, window_.from, early.mapped());
      }
      output_->sample(counter, at, value);
    }
  }

  void finish() override {
    if (window_.from > Time() && latest_ <= window_.from) {
      throw InputError(fmt::format("the trace window starts at {}, but the trace ends at {}",
                                   to_string(window_.from), to_string(latest_)));
    }
    for (const auto& [counter, value] : early_values_) {
      output_->sample(counter, window_.from, value);
    }
    output_->finish();
  }

 private:
  struct OpenSlices {
    std::vector<Slice> early;  ///< Began before the window, and not yet written.
    int late = 0;              ///< Began after it.
  };

  /// Drops the arrows, and makes the copy independent of the caller's text.
  Slice copy_to_hold(const Slice& slice) {
    Slice copy{.name = slice.name, .category = keep(slice.category), .args = slice.args};
    for (SliceArg& arg : copy.args) arg.name = keep(arg.name);
    return copy;
  }

  std::string_view keep(std::string_view text) {
    const auto kept = texts_.find(text);
    return kept != texts_.end() ? *kept : *texts_.emplace(text).first;
  }

  void release_early(Track track, OpenSlices& open) {
    for (const Slice& slice : open.early) output_->begin(track, window_.from, slice);
    open.early.clear();
  }

  /// Viewers count a head without a tail as an error. A tail whose head turns out to lie past the
  /// window is harmless: nothing is drawn.
  void begin_inside(Track track, Time at, const Slice& slice) {
    if (slice.arrow_in == 0 || arrow_tails_.erase(slice.arrow_in) > 0) {
      output_->begin(track, at, slice);
    } else {
      Slice headless = slice;
      headless.arrow_in = 0;
      output_->begin(track, at, headless);
    }
    if (slice.arrow_out != 0) arrow_tails_.insert(slice.arrow_out);
  }

  std::unique_ptr<Timeline> output_;
  TimeWindow window_;
  Time latest_;
  std::map<Track, OpenSlices> tracks_;
  std::map<Counter, double> early_values_;
  std::unordered_set<std::uint64_t> arrow_tails_;
  std::set<std::string, std::less<>> texts_;
};

}  // namespace

std::unique_ptr<Timeline> clip_timeline(std::unique_ptr<Timeline> output, TimeWindow window) {
  return std::make_unique<ClippedTimeline>(std::move(output), window);
}

}  // namespace weft::inline core
