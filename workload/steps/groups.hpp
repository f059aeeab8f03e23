#pragma once

#include <utility>
#include <vector>

#include "models/sharding/layout.hpp"
#include "workload/program/workload.hpp"

namespace weft::workload {

/// Where the breakdown puts an axis's transfers.
Part part_of(models::Axis axis);

/// The groups of ranks that communicate along an axis.
GroupFamily groups_of(const models::Layout& layout, models::Axis axis);

/// The group families that a workload's programs have used so far.
class GroupFamilies {
 public:
  explicit GroupFamilies(const models::Layout& layout) : layout_(layout) {}

  int index(models::Axis axis);
  std::vector<GroupFamily> take() { return std::move(families_); }

 private:
  models::Layout layout_;
  std::vector<models::Axis> axes_;
  std::vector<GroupFamily> families_;
};

}  // namespace weft::workload
