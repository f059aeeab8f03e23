#pragma once

#include <map>
#include <tuple>

#include "workload/training/bounds/best_case.hpp"
#include "workload/training/layers/shelf.hpp"

namespace weft {

/// The effect of each layer's steps in one pipeline, worked out once. The steps must
/// outlive it.
class LayerCosts {
 public:
  explicit LayerCosts(TransferTimes transfers) : transfers_(std::move(transfers)) {}

  TransferTimes& transfers() { return transfers_; }
  /// Of `work`, merged with `paired` if that is set.
  const Effect& of(const Steps* work, const Steps* paired, const BestCase::Rank& rank);

 private:
  TransferTimes transfers_;
  std::map<std::tuple<const Steps*, const Steps*, BestCase::Rank>, Effect> effects_;
};

}  // namespace weft
