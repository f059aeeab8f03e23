#include "collectives/algorithms/longest_path.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

namespace weft::collectives::algorithms {

Time longest_round_ring(std::span<const Time> wires, int steps) {
  const auto hops = static_cast<int>(wires.size());
  const int rest = steps % hops;
  Time window = std::accumulate(wires.begin(), wires.begin() + rest, Time());
  Time longest = window;
  for (int first = 0; first < hops; ++first) {
    window += wires[(first + rest) % hops] - wires[first];
    longest = std::max(longest, window);
  }
  return (steps / hops) * std::accumulate(wires.begin(), wires.end(), Time()) + longest;
}

Time longest_to_root(const RankTree& tree, std::span<const Time> wires) {
  std::vector<std::optional<Time>> known(wires.size());
  std::vector<int> climbed;
  Time longest;
  for (int start = 0; start < std::ssize(wires); ++start) {
    int rank = start;
    for (; !known[rank] && tree.parent(rank) >= 0; rank = tree.parent(rank))
      climbed.push_back(rank);
    Time way = known[rank].value_or(Time());
    for (; !climbed.empty(); climbed.pop_back()) {
      way += wires[climbed.back()];
      known[climbed.back()] = way;
    }
    longest = std::max(longest, way);
  }
  return longest;
}

}  // namespace weft::collectives::algorithms
