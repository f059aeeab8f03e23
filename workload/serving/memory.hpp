// What a replica keeps in memory, and how much that leaves for the cache.
#pragma once

#include <map>

#include "workload/serving/job.hpp"

namespace weft::workload {

/// What a sequence takes of one tensor rank's cache, over all the stages.
class CacheSizes {
 public:
  /// The pool must outlive it.
  explicit CacheSizes(const ServingPool& pool);

  [[nodiscard]] double bytes(double length) const;
  /// For each further token of a long sequence.
  [[nodiscard]] double growth() const { return growth_; }
  /// The rest, which stops growing: windows, and the states of recurrent layers.
  [[nodiscard]] double bounded(double length) const {
    return has_bounded_ ? std::max(0.0, bytes(length) - growth_ * length) : 0;
  }
  /// As engines count, for a sequence that has filled no window.
  [[nodiscard]] double per_token() const { return bytes(2) - bytes(1); }

 private:
  const ServingPool* pool_;
  std::map<int, int> layers_;  // how many are like each
  double growth_ = 0;
  bool has_bounded_ = false;
};

/// Throws InputError, which blames `parallel` or a key of `scheduler`, if no cache fits.
PoolMemory divide_memory(const ServingPool& pool, const Field& parallel, const Field& scheduler);

}  // namespace weft::workload
