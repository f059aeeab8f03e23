#pragma once

// Searches for the tightest cuts of a graph. Each gives up, with the best that it has found, once
// its work is out of all proportion to the graph's size.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/cuts/flow.hpp"

namespace weft::inline core {

/// Disjoint sets of vertices.
struct Parts {
  static constexpr int none = -1;

  /// By vertex.
  std::vector<int> part_of;
  int count = 0;
};

/// For each part, the capacity of the edges that leave it.
std::vector<double> capacities_around(const CutGraph& graph, const Parts& parts);

/// Around each set of terminals, the least cut that parts it from all the other terminals.
Parts isolate(const CutGraph& graph, std::span<const std::vector<int>> sets);

/// One terminal, and one of each class that cannot be told apart as seen from that.
std::vector<int> distinct_terminals(const CutGraph& graph);

/// The least cut that has terminals on both sides. `sinks` are the distinct terminals.
Parts least_cut(const CutGraph& graph, std::span<const int> sinks);
/// The set of vertices that has the least capacity for each terminal outside it, and one inside.
Parts least_cut_per_terminal(const CutGraph& graph, std::span<const int> sinks);

/// The p parts, which hold all the terminals, whose capacities have the least sum over p - 1; or
/// no parts if that is not below `known`.
Parts weakest_partition(const CutGraph& graph, double known);

enum class Side : std::uint8_t { open, inside, outside };
struct Crossing {
  /// Given each terminal's side, the most that might cross a cut; exactly that, if none is open.
  std::function<double(std::span<const Side>)> most;
  /// The steps that one such answer takes.
  std::int64_t work = 0;
};
/// The cut with the most crossing for its capacity; or no parts if that is not above `known`. The
/// problem is NP-hard, so the search ends only where there are up to about 16 clusters of
/// terminals.
Parts most_crowded_cut(const CutGraph& graph, const Crossing& crossing, double known);

/// A good guess at the cut that is least for the pairs of terminals that it parts. It grows a
/// region from the first terminal, and returns the terminals that this held at its best.
std::vector<int> grow_region(const CutGraph& graph);

}  // namespace weft::inline core
