#include "simulation/serving/router.hpp"

#include <algorithm>

namespace weft::simulation {
namespace {

struct Offer {
  std::int64_t cost = 0;
  int scheduler = 0;
};

/// The replica's requests, and its scheduler with the fewest.
Offer by_requests(const Replica& replica) {
  const std::span<const Scheduler> all = replica.schedulers();
  Offer offer{.scheduler = static_cast<int>(
                  std::ranges::min_element(all, {}, &Scheduler::requests) - all.begin())};
  for (const Scheduler& scheduler : all) offer.cost += scheduler.requests();
  return offer;
}

/// As in NVIDIA Dynamo: the tokens that it would have to prefill, and those that it already has.
Offer by_cache(const Replica& replica, const workload::Request& request) {
  const CacheNeeds& needs = replica.shared().needs;
  Offer best{std::numeric_limits<std::int64_t>::max()};
  for (int index = 0; const Scheduler& scheduler : replica.schedulers()) {
    const int reused = scheduler.cache().match(needs.prefix_of(request)) * needs.piece_tokens();
    const std::int64_t cost = request.input - reused + scheduler.prompt_tokens();
    if (cost < best.cost) best = {cost, index};
    ++index;
  }
  return best;
}

}  // namespace

Berth RequestRouter::choose(const workload::Request& request,
                            const std::function<bool(const Replica&)>& is_reached) {
  // The turn goes round under every policy, which spreads ties.
  std::size_t chosen = next_;
  std::optional<Offer> best;
  for (std::size_t i = 0; i < replicas_.size(); ++i) {
    const std::size_t index = (next_ + i) % replicas_.size();
    Replica& replica = *replicas_[index];
    if (!replica.is_up() || !is_reached(replica)) continue;
    const Offer offer = policy_ == workload::Router::cache_aware ? by_cache(replica, request)
                                                                 : by_requests(replica);
    if (!best || offer.cost < best->cost) std::tie(chosen, best) = std::pair(index, offer);
    if (policy_ == workload::Router::round_robin) break;
  }
  next_ = (chosen + 1) % replicas_.size();
  return {replicas_[chosen], (best ? *best : by_requests(*replicas_[chosen])).scheduler};
}

}  // namespace weft::simulation
