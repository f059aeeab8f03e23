// What the families share whose routers form a grid.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"

namespace weft::topology {

struct GridKeys : FabricKeys {
  Key<std::vector<int>> dimensions =
      add("dimensions", type::one_or_more(type::integer(1)),
          "Routers along each dimension, such as [8, 8, 4]; by default as even as they can be");
  Key<int> dimension_count =
      add("dimension_count", type::integer(1, 8),
          "How many dimensions there are, unless they are listed; by default two");
  Key<Rate> link_bandwidth = add(
      "link_bandwidth", type::rate(),
      "Of a link between routers, which is bought as one cable; by default a node's NICs together");
  Key<bool> built_in_routers =
      add("built_in_routers", type::flag().or_else(false),
          "Whether each router is a part of its node, as in a TPU. It is then not bought, takes no "
          "time to reach, and dies with the node");
};

/// The most even way to write `count` as a product of so many numbers, largest first.
Value even_sides(int count, int dimensions);

/// Refuses sides whose product is not `count`, which is the number of `noun`s.
void check_sides(const Field& given, std::span<const int> sides, int count, std::string_view noun);

/// What the NICs of the best node can send together.
Rate node_rate(const Cluster& cluster);

/// Routers are numbered along the first dimension first.
class GridShape : public FabricShape {
 public:
  [[nodiscard]] std::span<const int> dimensions() const override { return sides_; }
  [[nodiscard]] DrawingHints drawing_hints() const override { return {.grid = sides_}; }
  /// Across each dimension. It is narrowest across its longest side, if that can be halved.
  [[nodiscard]] Cuts cuts(int nodes, int nics) const override;

 protected:
  GridShape(const Field& section, const Cluster& cluster, int nodes_per_router = 1);

  [[nodiscard]] const std::vector<int>& sides() const { return sides_; }
  [[nodiscard]] Rate link_bandwidth() const { return link_bandwidth_; }
  /// With the NICs' cables. Returns the first.
  VertexId add_routers(NetworkSite& site) const {
    return site.add_routers(nodes_per_router_, built_in_);
  }

  /// Adds the routers, and a link from each to the next in every row. `beyond` gives the router
  /// that follows the last of a row along some dimension, or -1. Returns a quick router, if one
  /// applies.
  std::unique_ptr<Router> build_rows(
      NetworkSite& site, const std::function<int(int last, std::size_t dimension)>& beyond) const;

  [[nodiscard]] int stride_of(std::size_t dimension) const;

 private:
  std::vector<int> sides_;
  int nodes_per_router_;
  Rate link_bandwidth_;
  bool built_in_;
};

}  // namespace weft::topology
