#include "reports/html/graph_layout.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>
#include <span>

namespace weft::reports::html {
namespace {

using Neighbours = std::vector<std::vector<int>>;

Neighbours neighbours_in(const PartGraph& graph) {
  Neighbours all(graph.levels.size());
  for (const auto& [a, b] : graph.links) {
    all[a].push_back(b);
    all[b].push_back(a);
  }
  return all;
}

/// From the GPUs outwards, each part goes beside the mean of its neighbours that have a place.
void place_outwards(const Neighbours& neighbours, std::size_t gpus, std::vector<Spot>& spots) {
  std::vector<bool> placed(gpus, true);
  placed.resize(spots.size());
  for (std::vector<int> layer{-1}; !layer.empty();) {
    layer.clear();
    for (int part = 0; part < std::ssize(spots); ++part) {
      if (placed[part]) continue;
      Spot sum;
      double count = 0;
      for (const int other : neighbours[part]) {
        if (placed[other]) std::tie(sum, count) = std::pair(sum + spots[other], count + 1);
      }
      if (count > 0) spots[layer.emplace_back(part)] = sum / count;
    }
    for (const int part : layer) placed[part] = true;
  }
}

std::vector<Spot> in_rows(const PartGraph& graph, std::size_t gpus) {
  std::vector<Spot> spots(graph.levels.size());
  std::iota(spots.begin(), spots.end(), 0);
  place_outwards(neighbours_in(graph), gpus, spots);
  std::map<int, std::vector<int>> rows;
  for (int part = 0; part < std::ssize(spots); ++part) rows[graph.levels[part]].push_back(part);
  for (double height = 0; auto& [level, parts] : rows) {
    std::ranges::stable_sort(parts, {}, [&spots](int part) { return spots[part].real(); });
    for (double place = 0.5; const int part : parts)
      spots[part] = {6 * place++ / static_cast<double>(parts.size()), -height};
    ++height;
  }
  return spots;
}

/// The first two dimensions are the page's, and the rest recede.
std::vector<Spot> in_grid(const PartGraph& graph, std::size_t gpus) {
  const int nodes = std::reduce(graph.grid.begin(), graph.grid.end(), 1, std::multiplies());
  const int across = graph.grid.front();
  const int down = graph.grid.size() > 1 ? graph.grid[1] : 1;
  const int layers = nodes / across / down;
  const int each = std::max(1, static_cast<int>(gpus) / nodes);
  std::vector<Spot> spots(graph.levels.size());
  for (int gpu = 0; gpu < static_cast<int>(gpus); ++gpu) {
    const auto [rest, x] = std::div(gpu / each, across);
    const auto [layer, y] = std::div(rest, down);
    spots[gpu] = Spot(x, y) + Spot(0.8, -0.6) * (1.0 * layer / layers);
  }
  place_outwards(neighbours_in(graph), gpus, spots);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    const double turn = (static_cast<double>(gpu % each) / each + 0.125) * 2 * std::numbers::pi;
    spots[gpu] += std::polar(layers > 1 ? 0.14 : 0.28, turn);
  }
  return spots;
}

/// Stress majorization (Gansner, Koren and North, 2004), from a circle.
std::vector<Spot> by_distance(const PartGraph& graph) {
  const std::size_t parts = graph.levels.size();
  std::vector distances(parts, std::vector(parts, static_cast<double>(parts)));
  for (const auto& [a, b] : graph.links)
    distances[a][b] = distances[b][a] = graph.levels[a] == graph.levels[b] ? 1 : 0.45;
  for (std::size_t via = 0; via < parts; ++via) {
    for (std::vector<double>& from : distances) {
      for (std::size_t to = 0; to < parts; ++to)
        from[to] = std::min(from[to], from[via] + distances[via][to]);
    }
  }
  const auto gpus = static_cast<std::size_t>(std::ranges::count(graph.levels, 0));
  std::vector<Spot> spots(parts);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu)
    spots[gpu] = std::polar(
        2.0, 2 * std::numbers::pi * static_cast<double>(gpu) / static_cast<double>(gpus));
  place_outwards(neighbours_in(graph), gpus, spots);
  for (std::size_t part = gpus; part < parts; ++part)
    spots[part] = 0.8 * spots[part] + std::polar(0.05, static_cast<double>(part));
  constexpr int rounds = 60;
  for (std::size_t turn = 0; turn < rounds * parts; ++turn) {
    const std::size_t part = turn % parts;
    Spot sum;
    double weights = 0;
    for (std::size_t other = 0; other < parts; ++other) {
      const Spot away = spots[part] - spots[other];
      if (std::abs(away) == 0) continue;
      const double wanted = distances[part][other];
      sum += (spots[other] + away * (wanted / std::abs(away))) / (wanted * wanted);
      weights += 1 / (wanted * wanted);
    }
    if (weights > 0) spots[part] = sum / weights;
  }
  return spots;
}

GraphLayout fitted(std::vector<Spot> spots) {
  const auto [left, right] = std::ranges::minmax(spots, {}, [](Spot spot) { return spot.real(); });
  const auto [top, bottom] = std::ranges::minmax(spots, {}, [](Spot spot) { return spot.imag(); });
  const double width = std::max(right.real() - left.real(), 1e-9);
  const double height = std::max(bottom.imag() - top.imag(), 1e-9);
  for (Spot& spot : spots)
    spot = {(spot.real() - left.real()) / width, (spot.imag() - top.imag()) / height};
  return {std::move(spots), std::clamp(height / width, 0.15, 1.0)};
}

}  // namespace

GraphLayout lay_out_graph(const PartGraph& graph) {
  // Finding all the distances takes time cubic in the parts.
  constexpr std::size_t most_parts_by_distance = 300;
  const auto gpus = static_cast<std::size_t>(std::ranges::count(graph.levels, 0));
  if (!graph.grid.empty()) return fitted(in_grid(graph, gpus));
  const bool has_tiers = std::ranges::none_of(graph.links, [&graph](const auto& link) {
    const int level = graph.levels[link.first];
    return level == graph.levels[link.second] && (level > 0 || std::ranges::max(graph.levels) == 0);
  });
  if (has_tiers || graph.levels.size() > most_parts_by_distance)
    return fitted(in_rows(graph, gpus));
  return fitted(by_distance(graph));
}

}  // namespace weft::reports::html
