#include "workload/steps/groups.hpp"

#include <algorithm>

#include "workload/program/rank_groups.hpp"

namespace weft::workload {
namespace {

using models::Axis;
using models::Dimension;
using Groups = std::vector<std::vector<int>>;

/// Divides each group into groups of `size` whose members are `stride` positions apart.
Groups divide(const Groups& groups, int stride, int size) {
  Groups parts;
  for (const std::vector<int>& group : groups) {
    for (int block = 0; block < std::ssize(group); block += stride * size) {
      for (int first = block; first < block + stride; ++first) {
        std::vector<int>& part = parts.emplace_back(size);
        for (int i = 0; i < size; ++i) part[i] = group[first + i * stride];
      }
    }
  }
  return parts;
}

/// Gathers the ranks that have the same coordinate along a dimension.
Groups slice(const Groups& groups, int stride, int degree) {
  Groups parts(groups.size() * degree);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const int rank : groups[g]) parts[g * degree + rank / stride % degree].push_back(rank);
  }
  return parts;
}

Groups members_of(const models::Layout& layout, Axis axis) {
  const Groups all{all_ranks(layout.ranks())};
  const int size = layout.group_size(axis);
  const auto along = [&](Dimension d) { return divide(all, layout.stride(d), layout.degree(d)); };
  const auto stages = [&] { return slice(all, layout.stride(Dimension::pp), layout.pp); };
  const auto data = [&] { return slice(stages(), layout.stride(Dimension::tp), layout.tp); };
  switch (axis) {
    case Axis::tp:
      return along(Dimension::tp);
    case Axis::cp:
      return along(Dimension::cp);
    case Axis::pp:
      return along(Dimension::pp);
    case Axis::dp:
      return divide(data(), 1, size);
    case Axis::dp_replicas:
      return divide(data(), layout.group_size(Axis::dp), size);
    case Axis::etp:
      return divide(stages(), 1, size);
    case Axis::ep:
    case Axis::ep_domain:
    case Axis::ep_low_latency:
      return divide(stages(), layout.etp, size);
    case Axis::ep_rail:
      return divide(stages(), layout.etp * layout.ep_per_domain, size);
    case Axis::expert_dp:
      return divide(stages(), layout.etp * layout.ep, size);
    case Axis::expert_replicas:
      return divide(stages(), layout.stage_ranks() / layout.replicas, size);
    case Axis::mirror:
    case Axis::embedding:
      break;
  }
  Groups some;
  for (const std::vector<int>& pipeline : along(Dimension::pp)) {
    if (axis == Axis::mirror) {
      for (int stage = 0; stage < layout.pp / 2; ++stage)
        some.push_back({pipeline[stage], pipeline[layout.pp - 1 - stage]});
      continue;
    }
    std::vector<int>& holders = some.emplace_back(1, pipeline.front());
    for (const int stage : layout.table_copies) holders.push_back(pipeline[stage]);
  }
  return some;
}

}  // namespace

Part part_of(Axis axis) {
  switch (axis) {
    case Axis::tp:
    case Axis::etp:
      return Part::tp;
    case Axis::cp:
      return Part::cp;
    case Axis::pp:
    case Axis::embedding:
      return Part::pp;
    case Axis::ep:
    case Axis::ep_domain:
    case Axis::ep_rail:
    case Axis::ep_low_latency:
      return Part::ep;
    default:
      return Part::dp;
  }
}

GroupFamily groups_of(const models::Layout& layout, Axis axis) {
  const Part part = part_of(axis);
  return {.name = std::string(name_in(models::axis_names, axis)),
          .members = members_of(layout, axis),
          .part = part,
          .waiting_part = default_waiting_part(part)};
}

int GroupFamilies::index(Axis axis) {
  const auto position = static_cast<int>(std::ranges::find(axes_, axis) - axes_.begin());
  if (position == std::ssize(axes_)) {
    axes_.push_back(axis);
    families_.push_back(groups_of(layout_, axis));
  }
  return position;
}

}  // namespace weft::workload
