#include "simulation/recording/recording.hpp"

namespace weft::simulation {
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

Value span_fields(const Span& span) {
  Value fields = Value::map();
  fields.set("from_s", span.from.seconds());
  fields.set("to_s", span.to.seconds());
  if (!span.name.empty()) fields.set("name", span.name);
  Value& busy = fields.set("busy_s", Value::map());
  for (std::size_t i = 0; i < span.busy.size(); ++i) {
    if (span.busy.at(i) != 0) busy.set(activity_names.at(i), span.busy.at(i));
  }
  return fields;
}

Value lane_fields(const Overview::Lane& lane) {
  Value fields = Value::map();
  fields.set("name", lane.name);
  fields.set("transfers", lane.transfers);
  Value& spans = fields.set("spans", Value::list());
  for (const Span& span : lane.strip.spans()) spans.push(span_fields(span));
  return fields;
}

Value memory_step_fields(const Envelope::Step& step) {
  Value fields = Value::map();
  fields.set("at_s", step.at.seconds());
  fields.set("highest_bytes", step.highest * (1_GiB).real());
  fields.set("last_bytes", step.last * (1_GiB).real());
  return fields;
}

Value cell_fields(const TierHeat::Cell& cell) {
  Value fields = Value::map();
  fields.set("links", cell.links);
  fields.set("hottest", cell.hottest.name());
  fields.set("mean_utilisation", cell.hottest.mean_utilisation);
  fields.set("peak_utilisation", cell.hottest.peak_utilisation.value_or(0));
  fields.set("capacity_bytes_per_s", cell.hottest.capacity.bytes_per_second());
  return fields;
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

RunRecording::RunRecording(RunOptions& options)
    : for_page_(std::make_unique<Both>(overview_, trace_)) {
  if (options.timeline != nullptr) {
    for_all_ = std::make_unique<Both>(*options.timeline, *for_page_);
    options.timeline = for_all_.get();
  } else {
    options.timeline = for_page_.get();
    options.timeline_is_trace = false;
  }
  options.on_link = [this, other = std::move(options.on_link)](const backends::LinkResult& link) {
    if (other) other(link);
    heat_[link.tier].add(link);
    wire_loads_.add(link);
  };
}

Value RunRecording::ranks() const {
  Value ranks = Value::list();
  for (const Overview::Rank& rank : overview_.ranks()) {
    Value& fields = ranks.push(Value::map());
    fields.set("rank", rank.number);
    fields.set("title", rank.title);
    Value& lanes = fields.set("lanes", Value::list());
    for (const Overview::Lane& lane : rank.lanes) lanes.push(lane_fields(lane));
    Value& memory = fields.set("memory", Value::list());
    for (const Envelope::Step& step : rank.memory.steps()) memory.push(memory_step_fields(step));
  }
  return ranks;
}

Value RunRecording::trace() const {
  const auto [text, until] = trace_.packed();
  Value fields = Value::map();
  fields.set("packed", text);
  if (until != Time::never()) fields.set("until_s", until.seconds());
  return fields;
}

Value RunRecording::heat() const {
  Value tiers = Value::map();
  for (const auto& [name, heat] : heat_) {
    Value& tier = tiers.set(name, Value::map());
    tier.set("links", heat.links);
    Value& cells = tier.set("cells", Value::list());
    for (const TierHeat::Cell& cell : heat.cells) cells.push(cell_fields(cell));
  }
  return tiers;
}

}  // namespace weft::simulation
