#include "simulation/serving/cache_needs.hpp"

#include <fmt/format.h>

#include "core/divide.hpp"
#include "core/text.hpp"

namespace weft::simulation {

CacheNeeds::CacheNeeds(const workload::ServingPool& pool, const workload::Requests& requests)
    : pool_(&pool),
      requests_(&requests),
      sizes_(pool),
      block_(Bytes::rounded(sizes_.growth() * pool.scheduler.block_size)) {
  const int block_size = pool.scheduler.block_size;
  if (pool.scheduler.prefix_cache) piece_tokens_ = requests.prefix_tokens / block_size * block_size;
}

Cache CacheNeeds::empty_cache() const {
  return {pool_->memory.cache, block_ * (piece_tokens_ / pool_->scheduler.block_size),
          Bytes::rounded(sizes_.bytes(piece_tokens_))};
}

int CacheNeeds::longest(const workload::Request& request) const {
  if (pool_->role == workload::PoolRole::prefill || request.output == 1) return request.input;
  // The last token is never run through the model.
  return request.input + request.output - 1 + pool_->draft_tokens;
}

Bytes CacheNeeds::own_bytes(const workload::Request& request, std::int64_t tokens) const {
  const std::int64_t own = tokens - std::ssize(prefix_of(request)) * piece_tokens_;
  return block_ * divide_up<std::int64_t>(own, pool_->scheduler.block_size) +
         Bytes::rounded(sizes_.bounded(longest(request)));
}

std::optional<std::string> CacheNeeds::obstacle(const workload::Request& request) const {
  const workload::SchedulerSettings& settings = pool_->scheduler;
  if (pool_->role != workload::PoolRole::decode && !settings.chunked_prefill &&
      request.input > settings.max_tokens) {
    return fmt::format("its prompt is above scheduler.max_tokens, {}, and chunked_prefill is off",
                       with_commas(settings.max_tokens));
  }
  const Bytes needed =
      own_bytes(request, longest(request) + std::ssize(prefix_of(request)) * piece_tokens_);
  if (needed <= pool_->memory.cache) return std::nullopt;
  return fmt::format(
      "it needs {} of a {}cache that holds {}", to_string(needed),
      pool_->role == workload::PoolRole::aggregated ? "" : pool_->replica_noun() + "'s ",
      to_string(pool_->memory.cache));
}

}  // namespace weft::simulation
