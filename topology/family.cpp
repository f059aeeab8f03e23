#include "topology/family.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weft::topology {

std::string FabricShape::switch_name(const Vertex& vertex) const {
  if (vertex.tier == 0) return fmt::format("router{}", vertex.index);
  return fmt::format("tier{}-switch{}", vertex.tier + 1, vertex.index);
}

int FabricShape::level_of(const Vertex& from, const Vertex& to) const {
  return std::min(from.tier, to.tier);
}

std::string FabricShape::level_name(int level) const {
  return fmt::format("tier{}-up", level + 1);
}

Cuts FabricShape::cuts(int nodes, int /*nics*/) const {
  Cuts all{.by_leaf = true};
  for (int period = 2; period < nodes; ++period) {
    if (nodes % period == 0) all.periods.push_back(period);
  }
  return all;
}

}  // namespace weft::topology
