#include "simulation/recording/overview.hpp"

#include <algorithm>

#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::simulation {
namespace {

constexpr std::size_t most_lanes_of_a_kind = 6;
/// Enough to keep the passes of a long pipeline apart, and one for every five pixels.
constexpr std::size_t most_work_spans = 1200;
constexpr std::size_t most_transfer_spans = 200;

/// Passes are named "forward 3", "optimizer" and so on.
std::optional<Activity> activity_of_pass(std::string_view name) {
  for (const Activity activity :
       {Activity::forward, Activity::backward, Activity::weight_gradient, Activity::optimizer}) {
    const std::string_view title = name_in(activity_names, activity);
    if (name == title || numbered(name, std::string(title) + " ")) return activity;
  }
  return std::nullopt;
}

std::string_view group_of(const Slice& transfer) {
  const auto group = std::ranges::find(transfer.args, "group", &SliceArg::name);
  if (group != transfer.args.end()) return std::get<std::string>(group->value);
  return transfer.name.starts_with("flow") ? "flows" : "host copy";
}

}  // namespace

Timeline::Process Overview::add_process(std::string_view name) {
  const auto number = numbered(name.substr(0, name.find(" on ")), "rank ");
  Rank* rank = nullptr;
  if (number && ranks_.size() < most_ranks) {
    rank = &ranks_.emplace_back(Rank{*number, std::string(name)});
  }
  processes_.push_back(rank);
  return static_cast<Process>(processes_.size() - 1);
}

Timeline::Track Overview::add_track(Process process, std::string_view name) {
  Rank* rank = processes_.at(static_cast<std::size_t>(process));
  // A rank's first track is its main stream.
  const bool main = rank != nullptr && rank->lanes.empty();
  const std::string stream(name.substr(0, name.rfind(" (rank ")));
  if (main) lane(*rank, stream, false);
  tracks_.push_back({.rank = rank, .stream = stream, .main = main});
  return static_cast<Track>(tracks_.size() - 1);
}

Timeline::Counter Overview::add_counter(Process process, std::string_view name) {
  Rank* rank = processes_.at(static_cast<std::size_t>(process));
  counters_.push_back(rank != nullptr && name == "memory (GiB)" ? &rank->memory : nullptr);
  return static_cast<Counter>(counters_.size() - 1);
}

Overview::Lane& Overview::lane(Rank& rank, std::string_view name, bool transfers) {
  std::size_t alike = 0;
  for (Lane& lane : rank.lanes) {
    if (lane.transfers != transfers) continue;
    if (lane.name == name) return lane;
    if (++alike < most_lanes_of_a_kind) continue;
    lane.name = "others";
    return lane;
  }
  return rank.lanes.emplace_back(
      Lane{std::string(name), transfers, Strip(transfers ? most_transfer_spans : most_work_spans)});
}

void Overview::begin_pass(TrackState& track, const std::string& name) {
  const std::optional<Activity> activity = activity_of_pass(name);
  if (!activity) return;
  has_passes_ = true;
  if (!track.pass) {
    track.pass = {track.depth, *activity, name, {}, &lane(*track.rank, track.stream, false)};
  } else if (!track.pass->from && *activity != track.pass->activity) {
    track.pass->activity = Activity::paired;
    track.pass->name += " with " + name;
  }
}

void Overview::begin(Track track, Time at, const Slice& slice) {
  TrackState& state = tracks_[static_cast<std::size_t>(track)];
  if (state.rank == nullptr) return;
  ++state.depth;
  const bool computes = slice.category == "compute";
  if (slice.category == "pass") {
    begin_pass(state, slice.name);
  } else if (slice.category == "transfer") {
    state.leaf = {state.depth, Activity::transfer, slice.name, at,
                  &lane(*state.rank, group_of(slice), true)};
  } else if (state.pass && state.pass->activity == Activity::optimizer) {
    // It is mostly a wait for gradients, so its kernels are drawn in its place.
    if (computes) state.leaf = {state.depth, Activity::optimizer, slice.name, at, state.pass->lane};
  } else if (state.pass) {
    if (computes && !state.pass->from) state.pass->from = at;
  } else if (computes || (slice.category == "delay" && state.main)) {
    state.leaf = {state.depth, computes ? Activity::compute : Activity::host, slice.name, at,
                  &lane(*state.rank, state.stream, false)};
  }
}

void Overview::end(Track track, Time at) {
  TrackState& state = tracks_[static_cast<std::size_t>(track)];
  if (state.rank == nullptr) return;
  for (std::optional<OpenSlice>* open : {&state.leaf, &state.pass}) {
    if (!*open || (*open)->depth != state.depth) continue;
    const OpenSlice& slice = **open;
    slice.lane->strip.add(slice.from.value_or(at), at, slice.activity, slice.name);
    open->reset();
  }
  --state.depth;
}

void Overview::sample(Counter counter, Time at, double value) {
  if (Envelope* memory = counters_[static_cast<std::size_t>(counter)]) memory->sample(at, value);
}

}  // namespace weft::simulation
