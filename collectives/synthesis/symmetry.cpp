#include "collectives/synthesis/symmetry.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "core/hash.hpp"

namespace weft::collectives::synthesis {
namespace {

class RotationFinder {
 public:
  explicit RotationFinder(const Network& network)
      : network_(network), graph_(network.graph()), neighbours_(graph_.vertices) {
    for (Way way = 0; way < network.ways(); ++way) neighbours_[tail(way)].push_back(way);
    plain_ = list_ways(name_vertices({}));
  }

  /// Names the vertices with the ranks turned, and pairs the ways whose names are then the same.
  [[nodiscard]] std::optional<Rotation> attempt(int stride, int length) const {
    Rotation rotation{stride, length};
    const std::vector<NamedWay> turned = list_ways(name_vertices(rotation));
    if (!std::ranges::equal(turned, plain_, {}, &NamedWay::first, &NamedWay::first))
      return std::nullopt;
    rotation.image.resize(turned.size());
    for (std::size_t i = 0; i < turned.size(); ++i)
      rotation.image[turned[i].second] = plain_[i].second;
    return rotation;
  }

 private:
  using Name = std::uint64_t;
  using NamedWay = std::pair<std::tuple<Name, Name, Name>, Way>;

  [[nodiscard]] int tail(Way way) const {
    return way % 2 == 0 ? graph_.edges[way / 2].a : graph_.edges[way / 2].b;
  }
  [[nodiscard]] Name kind_of(Way way) const {
    return hash_of(static_cast<float>(network_.capacity(way)), network_.latency(way).seconds());
  }

  /// Outwards from the ranks, each vertex is named after its neighbours further in. Those that
  /// would share a name, as spines do, are told apart by their order.
  [[nodiscard]] std::vector<Name> name_vertices(const Rotation& rotation) const {
    std::vector<Name> names(graph_.vertices);
    std::vector<bool> named(graph_.vertices);
    std::vector<int> layer = graph_.terminals;
    for (const int rank : layer) names[rank] = hash_of(rotation.turned(rank));
    while (!layer.empty()) {
      for (const int vertex : layer) named[vertex] = true;
      for (const int vertex : std::exchange(layer, {})) {
        for (const Way way : neighbours_[vertex]) {
          const int next = tail(way ^ 1);
          if (named[next]) continue;
          names[next] += hash_of(names[vertex], kind_of(way));
          layer.push_back(next);
        }
      }
      std::ranges::sort(layer);
      layer.erase(std::ranges::unique(layer).begin(), layer.end());
      std::unordered_map<Name, int> namesakes;
      for (const int vertex : layer)
        names[vertex] = hash_of(names[vertex], namesakes[names[vertex]]++);
    }
    return names;
  }

  [[nodiscard]] std::vector<NamedWay> list_ways(const std::vector<Name>& names) const {
    std::vector<NamedWay> all;
    for (Way way = 0; way < network_.ways(); ++way)
      all.push_back({{names[tail(way)], names[tail(way ^ 1)], kind_of(way)}, way});
    std::ranges::sort(all);
    return all;
  }

  const Network& network_;
  const CutGraph& graph_;
  std::vector<std::vector<Way>> neighbours_;  // by vertex: the ways that leave it
  std::vector<NamedWay> plain_;
};

}  // namespace

std::vector<Rotation> find_rotations(const Network& network) {
  const RotationFinder finder(network);
  const int ranks = network.ranks();
  std::vector<Rotation> found;
  for (int stride = 1, unit = 1; stride < ranks; stride += unit) {
    for (int length = ranks / stride; length > 1; --length) {
      if (ranks % (stride * length) != 0) continue;
      std::optional<Rotation> rotation = finder.attempt(stride, length);
      if (!rotation) continue;
      found.push_back(std::move(*rotation));
      unit = stride * length;
      stride = 0;
      break;
    }
  }
  return found;
}

}  // namespace weft::collectives::synthesis
