#include "workload/training/program/pairing.hpp"

#include <algorithm>
#include <span>

namespace weft::workload {
namespace {

constexpr int backward_lane = 1;

bool carries_tokens(models::Axis axis) {
  return axis == models::Axis::ep || axis == models::Axis::ep_domain ||
         axis == models::Axis::ep_rail;
}

bool waits_for_tokens(const models::Step& step) {
  const auto* finish = std::get_if<models::step::Finish>(&step);
  return finish != nullptr && carries_tokens(finish->axis);
}

/// Takes any waits at the start of `steps`, and all that comes before the next.
void take_turn(std::span<const models::Step>& steps, models::Steps& merged) {
  const auto work = std::find_if_not(steps.begin(), steps.end(), waits_for_tokens);
  const auto end = std::find_if(work, steps.end(), waits_for_tokens);
  merged.insert(merged.end(), steps.begin(), end);
  steps = {end, steps.end()};
}

}  // namespace

models::Steps pair_steps(const models::Steps& forward, models::Steps backward) {
  for (models::Step& step : backward) {
    auto* start = std::get_if<models::step::Start>(&step);
    if (start != nullptr && carries_tokens(start->axis)) start->lane = backward_lane;
    if (waits_for_tokens(step)) std::get<models::step::Finish>(step).lane = backward_lane;
  }
  models::Steps merged;
  std::span<const models::Step> ahead(forward);
  std::span<const models::Step> behind(backward);
  // Backward goes first, as it starts with an all-to-all and forward starts with attention.
  while (!ahead.empty() || !behind.empty()) {
    take_turn(behind, merged);
    take_turn(ahead, merged);
  }
  return merged;
}

}  // namespace weft::workload
