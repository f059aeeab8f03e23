#include "collectives/bounds/demand.hpp"

#include <algorithm>

namespace weft::collectives {

Demand::Demand(const Collective& collective, int ranks)
    : operation_(collective.operation),
      ranks_(ranks),
      by_pairs_(operation_ == Operation::sendrecv || collective.pair_sizes) {
  if (collective.peer >= 0) {
    pairs_.push_back({collective.root, collective.peer, 1});
    return;
  }
  for (int from = 0; from < ranks && by_pairs_; ++from) {
    if (!collective.pair_sizes) pairs_.push_back({from, (from + 1) % ranks, 1});
    for (int to = 0; to < ranks && collective.pair_sizes; ++to) {
      const Bytes size = (*collective.pair_sizes)[from][to];
      if (to != from && size > Bytes()) pairs_.push_back({from, to, size / collective.size});
    }
  }
}

double Demand::around(int inside) const {
  const double outside = ranks_ - inside;
  if (inside == 0 || outside == 0) return 0;
  if (operation_ == Operation::alltoall) return inside * outside / ranks_;
  if (operation_ == Operation::all_gather || operation_ == Operation::reduce_scatter)
    return std::max<double>(inside, outside) / ranks_;
  return 1;
}

std::vector<double> Demand::around(std::span<const int> set_of, int count) const {
  std::vector<double> leaving(count);
  if (!by_pairs_) {
    std::vector<int> inside(count);
    for (const int set : set_of) {
      if (set != Parts::none) ++inside[set];
    }
    std::ranges::transform(inside, leaving.begin(), [this](int ranks) { return around(ranks); });
    return leaving;
  }
  std::vector<double> entering(count);
  for (const auto& [from, to, share] : pairs_) {
    if (set_of[from] == set_of[to]) continue;
    if (set_of[from] != Parts::none) leaving[set_of[from]] += share;
    if (set_of[to] != Parts::none) entering[set_of[to]] += share;
  }
  std::ranges::transform(leaving, entering, leaving.begin(), std::ranges::max);
  return leaving;
}

Crossing Demand::crossing() const {
  return {.most = [this](std::span<const Side> sides) { return most_across(sides); },
          .work = ranks_ + std::ssize(pairs_)};
}

double Demand::most_across(std::span<const Side> sides) const {
  if (!by_pairs_) {
    const auto least = static_cast<int>(std::ranges::count(sides, Side::inside));
    const int most = ranks_ - static_cast<int>(std::ranges::count(sides, Side::outside));
    return around(std::clamp(ranks_ / 2, least, most));
  }
  double leaving = 0;
  double entering = 0;
  for (const auto& [from, to, share] : pairs_) {
    if (sides[from] != Side::outside && sides[to] != Side::inside) leaving += share;
    if (sides[from] != Side::inside && sides[to] != Side::outside) entering += share;
  }
  return std::max(leaving, entering);
}

}  // namespace weft::collectives
