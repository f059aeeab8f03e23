#pragma once

#include <optional>
#include <string>

#include "simulation/serving/cache.hpp"
#include "workload/serving/memory.hpp"

namespace weft::simulation {

/// What requests take of the caches of one pool.
class CacheNeeds {
 public:
  /// Both must outlive it.
  CacheNeeds(const workload::ServingPool& pool, const workload::Requests& requests);

  [[nodiscard]] Cache empty_cache() const;
  [[nodiscard]] const workload::CacheSizes& sizes() const { return sizes_; }
  [[nodiscard]] Bytes block() const { return block_; }

  /// The pieces that it may share, and the tokens in each.
  [[nodiscard]] Cache::Prefix prefix_of(const workload::Request& request) const {
    return piece_tokens_ > 0 ? requests_->prefixes_of(request) : Cache::Prefix();
  }
  [[nodiscard]] int piece_tokens() const { return piece_tokens_; }

  /// The most tokens that it ever has in this pool.
  [[nodiscard]] int longest(const workload::Request& request) const;
  /// Beside its prefix, when it has so many tokens in all.
  [[nodiscard]] Bytes own_bytes(const workload::Request& request, std::int64_t tokens) const;

  /// Why this pool could not serve it even if it had nothing else to do, if so.
  [[nodiscard]] std::optional<std::string> obstacle(const workload::Request& request) const;

 private:
  const workload::ServingPool* pool_;
  const workload::Requests* requests_;
  workload::CacheSizes sizes_;
  Bytes block_;
  int piece_tokens_ = 0;
};

}  // namespace weft::simulation
