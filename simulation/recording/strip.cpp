#include "simulation/recording/strip.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace weft::simulation {
namespace {

/// `next` begins no earlier than `span`. Where within a joined span its work lay is not known, so
/// it is taken to be spread evenly.
void absorb(Span& span, const Span& next) {
  const Time overlap = std::max(Time(), std::min(span.to, next.to) - next.from);
  const double fresh = 1 - span.density() * (overlap / (next.to - next.from));
  for (std::size_t i = 0; i < span.busy.size(); ++i) span.busy.at(i) += fresh * next.busy.at(i);
  span.to = std::max(span.to, next.to);
  span.name.clear();
}

/// Slowly, so that little more detail is lost than must be.
Time coarser(Time grain, Time extent, std::size_t most) {
  const Time finest = extent / static_cast<std::int64_t>(2 * most);
  return std::max({grain + grain / 4, finest, grain + Time::from_picoseconds(1)});
}

}  // namespace

double Span::total() const {
  return std::accumulate(busy.begin(), busy.end(), 0.0);
}

double Span::density() const {
  return std::min(1.0, total() / (to - from).seconds());
}

void Strip::add(Time from, Time to, Activity activity, std::string_view name) {
  if (to <= from) return;
  Span& span = spans_.emplace_back(Span{from, to, std::string(name)});
  span.busy.at(static_cast<std::size_t>(activity)) = (to - from).seconds();
  if (spans_.size() > 8 * most_) compact();
}

std::vector<Span> Strip::spans() const {
  Strip copy = *this;
  copy.compact();
  return std::move(copy.spans_);
}

void Strip::compact() {
  std::ranges::stable_sort(spans_, {}, &Span::from);
  for (join_within_grain(); spans_.size() > most_; join_within_grain()) {
    grain_ = coarser(grain_, spans_.back().to - spans_.front().from, most_);
  }
}

void Strip::join_within_grain() {
  std::vector<Span> joined;
  for (Span& span : spans_) {
    if (!joined.empty() &&
        (span.from < joined.back().to || span.to - joined.back().from <= grain_)) {
      absorb(joined.back(), span);
    } else {
      joined.push_back(std::move(span));
    }
  }
  spans_ = std::move(joined);
}

void Envelope::sample(Time at, double value) {
  append({at, value, value});
  while (steps_.size() > most_steps) {
    grain_ = coarser(grain_, at, most_steps);
    for (const Step& step : std::exchange(steps_, {})) append(step);
  }
}

void Envelope::append(const Step& step) {
  if (steps_.empty() || step.at - steps_.back().at > grain_) {
    steps_.push_back(step);
  } else {
    steps_.back().highest = std::max(steps_.back().highest, step.highest);
    steps_.back().last = step.last;
  }
}

}  // namespace weft::simulation
