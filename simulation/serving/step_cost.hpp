#pragma once

#include <span>

#include "simulation/serving/exchanges.hpp"
#include "simulation/serving/scheduler.hpp"

namespace weft::simulation {

/// What one step asks of a replica, in seconds, if it has the fabric to itself.
struct StepCost {
  workload::StepKind kind = workload::StepKind::decoding;
  // Over all its ranks.
  int decodes = 0;
  int prompts = 0;
  int prompt_tokens = 0;
  bool yields_tokens = false;

  // On the slowest.
  double dense = 0;
  double attention = 0;
  double experts = 0;
  double head = 0;
  Exchanges::Times exchanges;
  /// By which the exchanges were sized, and how many passes' worth of them there are.
  double exchanged_tokens = 0;
  double passes = 1;

  // Of the host.
  double preparing = 0;
  double launching = 0;
  double gap = 0;

  [[nodiscard]] double on_gpu() const {
    return dense + attention + experts + head + exchanges.all + gap;
  }
};

/// Of the work that the ranks have planned. They meet at every layer, so the slowest sets the pace.
StepCost cost_of_step(const workload::ServingPool& pool, std::span<const Scheduler> ranks,
                      workload::PassCosts& costs, Exchanges& exchanges);

}  // namespace weft::simulation
