#include "workload/training/bounds/transfer_times.hpp"

#include <algorithm>

#include "workload/steps/groups.hpp"

namespace weft::workload {

TransferTimes::TransferTimes(collectives::Planner& planner,
                             const std::vector<topology::GpuId>& placement,
                             const models::Layout& layout, int anchor)
    : planner_(&planner), placement_(&placement), layout_(layout) {
  const int own_stage = layout.coordinate(anchor, models::Dimension::pp);
  for (int stage = 0; stage < layout.pp; ++stage) {
    ranks_.push_back(anchor + (stage - own_stage) * layout.stride(models::Dimension::pp));
  }
}

std::vector<collectives::Communicator>& TransferTimes::groups_along(models::Axis axis) {
  if (const auto found = groups_.find(axis); found != groups_.end()) return found->second;
  const auto in_pipeline = [&](int rank) { return std::ranges::binary_search(ranks_, rank); };
  GroupFamily family = groups_of(layout_, axis);
  std::vector<collectives::Communicator> groups;
  for (std::vector<int>& members : family.members) {
    if (std::ranges::none_of(members, in_pipeline)) continue;
    for (int& member : members) member = (*placement_)[member];
    groups.push_back(planner_->open(family.name, std::move(members)));
  }
  return groups_[axis] = std::move(groups);
}

double TransferTimes::collective(const models::step::Start& start) {
  const auto key = std::tuple(start.axis, start.operation, start.size, start.pair_sizes);
  if (const auto found = collectives_.find(key); found != collectives_.end()) return found->second;
  const collectives::Collective call{
      .operation = start.operation, .size = start.size, .pair_sizes = start.pair_sizes};
  Time least = Time::never();
  for (collectives::Communicator& group : groups_along(start.axis)) {
    least = std::min(least, planner_->plan(group, call).time_alone());
  }
  return collectives_[key] = least.seconds();
}

double TransferTimes::message(int from_stage, int to_stage, Bytes size) {
  const auto key = std::tuple(from_stage, to_stage, size);
  if (const auto found = messages_.find(key); found != messages_.end()) return found->second;
  const collectives::Collective call{collectives::Operation::sendrecv, size, from_stage, to_stage};
  return messages_[key] =
             planner_->plan(groups_along(models::Axis::pp).front(), call).time_alone().seconds();
}

}  // namespace weft::workload
