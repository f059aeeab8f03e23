#include "workload/training/bounds/layer_costs.hpp"

#include "workload/training/program/pairing.hpp"

namespace weft::workload {

const Effect& LayerCosts::of(const models::Steps* work, const models::Steps* paired,
                             const BestCase::Rank& rank) {
  const auto key = std::tuple(work, paired, rank);
  if (const auto found = effects_.find(key); found != effects_.end()) return found->second;
  return effects_[key] = BestCase::effect_of(paired != nullptr ? pair_steps(*work, *paired) : *work,
                                             transfers_, rank);
}

}  // namespace weft::workload
