#include "backends/replay/path_tallies.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace weft::backends {
namespace {

using workload::Part;

/// Few enough to stay in the cache.
constexpr std::size_t least_tallies = 256;

/// Nothing on the path waits for another stage.
Part on_path(Part part) {
  return part == Part::pipeline_bubble ? Part::other : part;
}

/// Whether over half of the time that it took is latency, which no faster link would shorten.
bool is_mostly_latency(const Traffic& traffic, TransferId id, Time took) {
  const Traffic::Transfer& transfer = traffic.transfers[id];
  double latency = transfer.alone.seconds();
  for (const Traffic::Phase& phase : traffic.phases_of(id)) {
    // The pace that a buffer sets is that of its round trips.
    if (!transfer.starved || phase.alone.link != no_link)
      latency -= phase.bytes / phase.alone.rate.bytes_per_second();
  }
  return 2 * latency > took.seconds();
}

void vote(PathTally::Link& leader, const PathTally::Link& link) {
  const bool agrees = link.id == leader.id && link.is_transfer() == leader.is_transfer();
  const float lead = agrees ? leader.lead + link.lead : std::abs(leader.lead - link.lead);
  if (link.lead > leader.lead) leader = link;
  leader.lead = lead;
}

void charge(PathTally& tally, Suspects::Excess excess, int example, Part part) {
  if (excess.time <= Time()) return;
  PathTally::Suspect charged{excess.cause, example, static_cast<float>(excess.time.seconds()),
                             part};
  for (PathTally::Suspect& known : tally.suspects) {
    if (known.cause != charged.cause || known.part != part) continue;
    known.example = example;
    known.excess += charged.excess;
    return;
  }
  PathTally::Suspect& least =
      *std::ranges::min_element(tally.suspects, {}, &PathTally::Suspect::excess);
  const float dropped = std::min(least.excess, charged.excess);
  if (charged.excess > least.excess) least = charged;
  for (PathTally::Suspect& known : tally.suspects) known.excess -= dropped;
}

}  // namespace

PathTallies::PathTallies(ReplayState& state, const workload::Workload& workload,
                         const Suspects& suspects)
    : state_(state), workload_(workload), suspects_(suspects), ends_(state.jobs.size()) {
  tallies_.reserve(least_tallies);
  tallies_.emplace_back();
  for (int rank = 0; rank < std::ssize(state.ranks); ++rank)
    state.ranks[rank].is_suspect = suspects.has_rank(rank);
}

void PathTallies::count_work(StreamState& stream, Time now) {
  const Part part = on_path(stream.current->part);
  PathTally& tally = extend(stream.tally, part, now - stream.began, {});
  if (!state_.ranks[stream.rank].is_suspect) return;
  for (const auto excess : suspects_.in_work(stream.rank, *stream.current, stream.began, now))
    charge(tally, excess, stream.rank, part);
}

void PathTallies::add_transfer(Rendezvous& rendezvous, Time now) {
  Part part = Part::other;
  if (rendezvous.meeting >= 0) {
    const int family = state_.wiring.meetings[rendezvous.meeting].family;
    part = family < 0 ? Part::host : on_path(workload_.groups[family].part);
  }
  const LinkId link = rendezvous.binding;
  const Time took = now - rendezvous.start;
  const bool is_held =
      link != no_link && !is_mostly_latency(state_.wiring.traffic, rendezvous.transfer, took);
  PathTally& tally = extend(rendezvous.tally, part, took,
                            {is_held ? link : no_link, rendezvous.meeting, rendezvous.transfer});
  if (!suspects_.has_link(link)) return;
  for (const auto excess : suspects_.in_transfer(rendezvous.transfer, link, rendezvous.start, now))
    charge(tally, excess, link, part);
}

int PathTallies::begin_job(int job, Time now) {
  End last;
  for (const int earlier : state_.wiring.jobs[job].after) {
    if (ends_[earlier].time > last.time) last = ends_[earlier];
  }
  End& own = ends_[job] = {now, last.tally};
  extend(own.tally, Part::other, now - last.time, {});
  return own.tally;
}

inline PathTally& PathTallies::extend(int& tally, Part part, Time time, PathTally::Link link) {
  if (tallies_.size() == tallies_.capacity()) collect_garbage();
  PathTally& copy = tallies_.emplace_back(tallies_[tally]);
  tally = static_cast<int>(tallies_.size()) - 1;
  copy.times[part] += time;
  link.lead = static_cast<float>(time.seconds());
  vote(copy.links[part], link);
  return copy;
}

/// Keeps those that something points at, and leaves room in proportion to the work of finding them.
void PathTallies::collect_garbage() {
  const auto for_each_pointer = [this](auto visit) {
    for (StreamState& stream : state_.streams) visit(stream.tally);
    for (int id = 0; id < state_.rendezvous.size(); ++id) visit(state_.rendezvous[id].tally);
    for (End& end : ends_) visit(end.tally);
  };
  std::vector<int> places(tallies_.size(), -1);
  places[0] = 0;  // the empty one
  std::size_t pointers = 0;
  for_each_pointer([&](int tally) {
    places[tally] = 0;
    ++pointers;
  });
  int kept = 0;
  for (std::size_t old = 0; old < places.size(); ++old) {
    if (places[old] == 0) tallies_[places[old] = kept++] = tallies_[old];
  }
  for_each_pointer([&](int& tally) { tally = places[tally]; });
  tallies_.resize(kept);
  if (const std::size_t room = 2 * kept + pointers; tallies_.capacity() < room)
    tallies_.reserve(room + room / 4);
}

PathTally PathTallies::critical() const {
  if (ends_.empty()) return {};
  const End& last = *std::ranges::max_element(ends_, {}, &End::time);
  PathTally tally = tallies_[last.tally];
  tally.times[Part::compute] = Time();
  Time rest = last.time;
  for (const Time time : tally.times) rest -= time;
  ensure(rest >= Time(), "a path is no longer than the step");
  tally.times[Part::compute] = rest;
  return tally;
}

}  // namespace weft::backends
