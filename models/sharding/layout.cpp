#include "models/sharding/layout.hpp"

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::models {
namespace {

using Groups = std::vector<std::vector<int>>;

/// Numbers ranks as if one dimension, of the given stride and degree, were not there.
int without(int rank, int stride, int degree) {
  return rank % stride + rank / (stride * degree) * stride;
}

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

Groups members_of(const Layout& layout, Axis axis) {
  const Groups all{workload::all_ranks(layout.ranks())};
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
      return divide(stages(), layout.etp, size);
    case Axis::ep_rail:
      return divide(stages(), layout.etp * layout.ep_per_domain, size);
    case Axis::expert_dp:
      return divide(stages(), layout.etp * layout.ep, size);
    case Axis::expert_replicas:
      return divide(stages(), layout.stage_ranks() / layout.replicas, size);
    case Axis::embedding:
      break;
  }
  Groups ends = along(Dimension::pp);
  for (std::vector<int>& group : ends) group = {group.front(), group.back()};
  return ends;
}

}  // namespace

workload::Part part_of(Axis axis) {
  switch (axis) {
    case Axis::tp:
    case Axis::etp:
      return workload::Part::tp;
    case Axis::cp:
      return workload::Part::cp;
    case Axis::pp:
    case Axis::embedding:
      return workload::Part::pp;
    case Axis::ep:
    case Axis::ep_domain:
    case Axis::ep_rail:
      return workload::Part::ep;
    default:
      return workload::Part::dp;
  }
}

int Layout::degree(Dimension dimension) const {
  return std::array{tp, cp, dp, pp}.at(static_cast<std::size_t>(dimension));
}

int Layout::stride(Dimension dimension) const {
  int product = 1;
  for (const Dimension faster : order) {
    if (faster == dimension) break;
    product *= degree(faster);
  }
  return product;
}

int Layout::expert_position(int rank) const {
  return without(rank, stride(Dimension::pp), pp) / etp % ep;
}

int Layout::group_size(Axis axis) const {
  switch (axis) {
    case Axis::tp:
      return tp;
    case Axis::cp:
      return cp;
    case Axis::pp:
      return pp;
    case Axis::dp:
      return dp * cp / replicas;
    case Axis::dp_replicas:
    case Axis::expert_replicas:
      return replicas;
    case Axis::ep:
      return ep;
    case Axis::ep_domain:
      return ep_per_domain;
    case Axis::ep_rail:
      return ep / ep_per_domain;
    case Axis::etp:
      return etp;
    case Axis::expert_dp:
      return stage_ranks() / (etp * ep * replicas);
    case Axis::embedding:
      break;
  }
  return shared_embedding ? 2 : 1;
}

workload::GroupFamily Layout::groups(Axis axis) const {
  const workload::Part part = part_of(axis);
  return {.name = std::string(name_in(axis_names, axis)),
          .members = members_of(*this, axis),
          .part = part,
          .waiting_part = workload::default_waiting_part(part)};
}

std::string Layout::describe_rank(int rank) const {
  std::vector<std::string> parts;
  for (const Dimension dimension : order) {
    if (degree(dimension) == 1) continue;
    parts.insert(parts.begin(), fmt::format("{} {}", name_in(dimension_names, dimension),
                                            coordinate(rank, dimension)));
  }
  if (ep > 1) parts.push_back(fmt::format("ep {}", expert_position(rank)));
  return join(parts);
}

}  // namespace weft::models
