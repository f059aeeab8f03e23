#pragma once

#include <complex>
#include <utility>
#include <vector>

namespace weft::reports::html {

/// A graph whose first parts are GPUs, at level 0. Others are above or below by their levels.
struct PartGraph {
  std::vector<int> levels;  ///< By part.
  std::vector<std::pair<int, int>> links;
  /// The sides of a direct network, if it is one.
  std::vector<int> grid;
};

/// Across and down, each from 0 to 1.
using Spot = std::complex<double>;

struct GraphLayout {
  std::vector<Spot> spots;  ///< By part.
  /// The height that suits it, over its width.
  double aspect = 1;
};

/// As a grid if it has one, in rows if its switches form tiers, and otherwise so that the distances
/// on the page follow those in the graph.
GraphLayout lay_out_graph(const PartGraph& graph);

}  // namespace weft::reports::html
