#pragma once

#include <map>
#include <tuple>

#include "workload/training/bounds/best_case.hpp"
#include "workload/training/program/shelf.hpp"

namespace weft::workload {

/// The effect of each layer's steps in one pipeline, worked out once. The steps must
/// outlive it.
class LayerCosts {
 public:
  explicit LayerCosts(TransferTimes transfers) : transfers_(std::move(transfers)) {}

  TransferTimes& transfers() { return transfers_; }
  /// Of `work`, merged with `paired` if that is set.
  const Effect& of(const models::Steps* work, const models::Steps* paired,
                   const BestCase::Rank& rank);

 private:
  TransferTimes transfers_;
  std::map<std::tuple<const models::Steps*, const models::Steps*, BestCase::Rank>, Effect> effects_;
};

}  // namespace weft::workload
