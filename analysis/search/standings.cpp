#include "analysis/search/standings.hpp"

#include <algorithm>
#include <utility>

namespace weft::analysis {
namespace {

std::pair<Time, Bytes> merit(const SearchCandidate& candidate) {
  return {candidate.result.step_time, candidate.peak_memory};
}

}  // namespace

void Standings::add(SearchCandidate candidate) {
  const auto place = std::ranges::upper_bound(fastest_first_, merit(candidate), {}, merit);
  fastest_first_.insert(place, std::move(candidate));
}

Time Standings::frontier_limit() const {
  const Time best = fastest_first_.front().result.step_time;
  return std::max(best, best.scaled(frontier_));
}

bool Standings::rules_out(const workload::StepBound& bound) const {
  if (std::ssize(fastest_first_) < keep_) return false;
  if (bound.time <= fastest_first_[keep_ - 1].result.step_time) return false;
  if (bound.time > frontier_limit()) return true;
  for (const SearchCandidate& other : fastest_first_) {
    if (other.result.step_time >= bound.time) break;
    if (other.peak_memory <= bound.peak_memory) return true;
  }
  return false;
}

void Standings::conclude(SearchOutcome& outcome) {
  if (empty()) return;
  outcome.frontier_limit = frontier_limit();
  std::optional<Bytes> least;
  for (SearchCandidate& candidate : fastest_first_) {
    candidate.on_frontier = candidate.result.step_time <= outcome.frontier_limit &&
                            (!least || candidate.peak_memory < *least);
    if (candidate.on_frontier) least = candidate.peak_memory;
    auto& list = std::ssize(outcome.candidates) < keep_ ? outcome.candidates : outcome.others;
    list.push_back(std::move(candidate));
  }
}

}  // namespace weft::analysis
