#include "workload/training/program/pairing.hpp"

#include <algorithm>
#include <span>

namespace weft {
namespace {

constexpr int backward_lane = 1;

bool carries_tokens(Axis axis) {
  return axis == Axis::ep || axis == Axis::ep_domain || axis == Axis::ep_rail;
}

bool waits_for_tokens(const Step& step) {
  const auto* finish = std::get_if<step::Finish>(&step);
  return finish != nullptr && carries_tokens(finish->axis);
}

/// Takes any waits at the start of `steps`, and all that comes before the next.
void take_turn(std::span<const Step>& steps, Steps& merged) {
  const auto work = std::find_if_not(steps.begin(), steps.end(), waits_for_tokens);
  const auto end = std::find_if(work, steps.end(), waits_for_tokens);
  merged.insert(merged.end(), steps.begin(), end);
  steps = {end, steps.end()};
}

}  // namespace

Steps pair_steps(const Steps& forward, Steps backward) {
  for (Step& step : backward) {
    auto* start = std::get_if<step::Start>(&step);
    if (start != nullptr && carries_tokens(start->axis)) start->lane = backward_lane;
    if (waits_for_tokens(step)) std::get<step::Finish>(step).lane = backward_lane;
  }
  Steps merged;
  std::span<const Step> ahead(forward);
  std::span<const Step> behind(backward);
  // Backward goes first, as it starts with an all-to-all and forward starts with attention.
  while (!ahead.empty() || !behind.empty()) {
    take_turn(behind, merged);
    take_turn(ahead, merged);
  }
  return merged;
}

}  // namespace weft
