#include "workload/training/bounds/layer_costs.hpp"

#include "workload/training/program/pairing.hpp"

namespace weft {

const Effect& LayerCosts::of(const Steps* work, const Steps* paired, const BestCase::Rank& rank) {
  const auto key = std::tuple(work, paired, rank);
  if (const auto found = effects_.find(key); found != effects_.end()) return found->second;
  return effects_[key] = BestCase::effect_of(paired != nullptr ? pair_steps(*work, *paired) : *work,
                                             transfers_, rank);
}

}  // namespace weft
