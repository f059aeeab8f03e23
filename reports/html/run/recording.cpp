#include "reports/html/run/recording.hpp"

namespace weft::reports::html {
namespace {

/// Tells two timelines everything.
class Both final : public Timeline {
 public:
  Both(Timeline& first, Timeline& second) : first_(first), second_(second) {}

  Process add_process(std::string_view name) override {
    return processes_.add(first_.add_process(name), second_.add_process(name));
  }
  Track add_track(Process process, std::string_view name) override {
    const auto [a, b] = processes_[process];
    return tracks_.add(first_.add_track(a, name), second_.add_track(b, name));
  }
  Counter add_counter(Process process, std::string_view name) override {
    const auto [a, b] = processes_[process];
    return counters_.add(first_.add_counter(a, name), second_.add_counter(b, name));
  }
  void begin(Track track, Time at, const Slice& slice) override {
    first_.begin(tracks_[track].first, at, slice);
    second_.begin(tracks_[track].second, at, slice);
  }
  void end(Track track, Time at) override {
    first_.end(tracks_[track].first, at);
    second_.end(tracks_[track].second, at);
  }
  void sample(Counter counter, Time at, double value) override {
    first_.sample(counters_[counter].first, at, value);
    second_.sample(counters_[counter].second, at, value);
  }
  void finish() override {
    first_.finish();
    second_.finish();
  }

 private:
  /// Each timeline numbers things in its own way.
  template <class Id>
  class Pairs {
   public:
    Id add(Id first, Id second) {
      pairs_.emplace_back(first, second);
      return static_cast<Id>(pairs_.size() - 1);
    }
    std::pair<Id, Id> operator[](Id id) const { return pairs_[static_cast<std::size_t>(id)]; }

   private:
    std::vector<std::pair<Id, Id>> pairs_;
  };

  Timeline& first_;
  Timeline& second_;
  Pairs<Process> processes_;
  Pairs<Track> tracks_;
  Pairs<Counter> counters_;
};

void take_in(TierHeat::Cell& cell, std::int64_t links, const backends::LinkResult& hottest) {
  if (cell.links == 0 || hottest.mean_utilisation > cell.hottest.mean_utilisation) {
    cell.hottest = hottest;
  }
  cell.links += links;
}

}  // namespace

void TierHeat::add(const backends::LinkResult& link) {
  if (links == links_per_cell * std::ssize(cells)) {
    if (cells.size() == most_cells) {
      std::vector<Cell> halved(most_cells / 2);
      for (std::size_t i = 0; i < most_cells; ++i) {
        take_in(halved[i / 2], cells[i].links, cells[i].hottest);
      }
      cells = std::move(halved);
      links_per_cell *= 2;
    }
    cells.emplace_back();
  }
  take_in(cells.back(), 1, link);
  ++links;
}

RunRecording::RunRecording(simulation::RunOptions& options) {
  if (options.timeline != nullptr) {
    both_ = std::make_unique<Both>(*options.timeline, overview_);
    options.timeline = both_.get();
  } else {
    options.timeline = &overview_;
    options.timeline_is_trace = false;
  }
  options.on_link = [this, other = std::move(options.on_link)](const backends::LinkResult& link) {
    if (other) other(link);
    heat_[link.tier].add(link);
  };
}

}  // namespace weft::reports::html
