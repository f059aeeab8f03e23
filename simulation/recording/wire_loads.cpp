#include "simulation/recording/wire_loads.hpp"

#include <algorithm>
#include <map>

#include "topology/survey/blueprint.hpp"

namespace weft::simulation {

int WireLoads::number_of(const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(&entry->first);
  return entry->second;
}

void WireLoads::add(const backends::LinkResult& link) {
  const bool is_pcie = link.tier == "pcie";
  if (link.bytes == 0 || (is_pcie && !link.from.starts_with("node0/"))) return;
  links_.push_back({.from = number_of(link.from),
                    .to = number_of(link.to),
                    .bytes = link.bytes,
                    .mean = static_cast<float>(link.mean_utilisation),
                    .peak = static_cast<float>(link.peak_utilisation.value_or(0)),
                    .is_nvlink = link.tier == "nvlink",
                    .is_pcie = is_pcie});
}

std::vector<int> WireLoads::places(const topology::Fabric& cabled,
                                   const topology::SwitchMap& map) const {
  constexpr int unknown = -2;
  std::vector<int> places(names_.size(), unknown);
  for (topology::VertexId id = 0; const int place : topology::places_of_vertices(cabled, map)) {
    const auto number = numbers_.find(cabled.vertex_name(id++));
    if (number != numbers_.end()) places[number->second] = place;
  }
  // A run may pool the switches of a tree, under names that no cabled switch has. A pool is the one
  // entry above the switches that send up to it, and the links of a tree come from the leaves up.
  std::map<int, int> above;
  for (const Trunk& trunk : map.trunks)
    above.try_emplace(map.nodes() + trunk.from, map.nodes() + trunk.to);
  for (const Link& link : links_) {
    const auto [lower, upper] =
        places[link.to] == unknown ? std::pair(link.from, link.to) : std::pair(link.to, link.from);
    const auto pool = above.find(places[lower]);
    if (places[upper] == unknown && pool != above.end()) places[upper] = pool->second;
  }
  std::ranges::replace(places, unknown, -1);
  return places;
}

Value WireLoads::between_places(const topology::Fabric& cabled,
                                const topology::SwitchMap& map) const {
  struct Sum {
    const Link* busiest;
    double bytes = 0;
  };
  const std::vector<int> place = places(cabled, map);
  std::map<std::pair<int, int>, Sum> sums;
  for (const Link& link : links_) {
    std::pair<int, int> ends = std::minmax(place[link.from], place[link.to]);
    if (map.nodes() > 1 && link.is_pcie) continue;
    if (map.nodes() > 1 && link.is_nvlink) {
      const int node = place[link.from] >= 0 ? place[link.from] : place[link.to];
      if (node >= 0) ends = {node, topology::place_of_domain(map, node)};
    }
    Sum& sum = sums.try_emplace(ends, Sum{&link}).first->second;
    sum.bytes += link.bytes;
    if (link.mean > sum.busiest->mean) sum.busiest = &link;
  }

  Value loads = Value::list();
  for (const auto& [ends, sum] : sums) {
    Value& load = loads.push(Value::map());
    load.set("from", ends.first);
    load.set("to", ends.second);
    load.set("bytes", sum.bytes);
    load.set("busiest", *names_[sum.busiest->from] + " -> " + *names_[sum.busiest->to]);
    load.set("mean", double{sum.busiest->mean});
    load.set("peak", double{sum.busiest->peak});
  }
  return loads;
}

}  // namespace weft::simulation
