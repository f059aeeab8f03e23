#include "analysis/collectives/link_loads.hpp"

#include <algorithm>
#include <ranges>

#include "collectives/bounds/team_graph.hpp"
#include "collectives/synthesis/network.hpp"
#include "topology/family.hpp"
#include "topology/tiers.hpp"

namespace weft::analysis {
namespace {

/// NVSwitches lie below the GPUs, and the way to the network above them.
int level_of(const topology::Vertex& vertex) {
  using topology::VertexKind;
  if (vertex.kind == VertexKind::nvswitch) return -1;
  if (vertex.kind == VertexKind::gpu) return 0;
  if (vertex.kind == VertexKind::network_switch) return 3 + vertex.tier;
  return vertex.kind == VertexKind::nic ? 2 : 1;
}

}  // namespace

LinkLoads::LinkLoads(const collectives::Team& team, const collectives::Load& load, Time time)
    : team_(team) {
  for (std::size_t i = 0; const collectives::LoadPhase& phase : load.phases) {
    for (const LinkUse& use : std::views::join((*load.pattern)[i++].fluids)) {
      const topology::Link& link = team.fabric().link(use.link);
      busy_[use.link] +=
          transfer_time(use.weight * phase.bytes, link.capacity * phase.efficiency[link.kind]) /
          time;
    }
  }
}

double LinkLoads::busy(LinkId link) const {
  const auto found = busy_.find(link);
  return found != busy_.end() ? found->second : 0;
}

Value LinkLoads::busiest() const {
  const auto [link, busy] = *std::ranges::max_element(
      busy_, {}, [](const auto& entry) { return static_cast<float>(entry.second); });
  Value fields = Value::map();
  fields.set("link", team_.fabric().link_name(link));
  fields.set("busy", busy);
  return fields;
}

Value LinkLoads::by_tier() const {
  struct Tier {
    std::int64_t links = 0;
    std::int64_t idle = 0;
    double sum = 0;
    double most = 0;
  };
  const topology::Fabric& fabric = team_.fabric();
  std::map<int, Tier> tiers;
  for (const LinkId pair : collectives::TeamGraph(team_).links) {
    Tier& tier = tiers[topology::tier_of(fabric, pair)];
    const int cables = fabric.link(pair).cables;
    for (const LinkId link : {pair, topology::reverse(pair)}) {
      tier.links += cables;
      tier.idle += busy(link) == 0 ? cables : 0;
      tier.sum += busy(link) * cables;
      tier.most = std::max(tier.most, busy(link));
    }
  }
  Value list = Value::list();
  for (const auto& [number, tier] : tiers) {
    Value& fields = list.push(Value::map());
    fields.set("name", topology::tier_name(fabric, number));
    fields.set("links", tier.links);
    fields.set("idle_links", tier.idle);
    fields.set("mean_busy", tier.sum / static_cast<double>(tier.links));
    fields.set("most_busy", tier.most);
  }
  return list;
}

Value LinkLoads::drawing() const {
  const topology::Fabric& fabric = team_.fabric();
  const collectives::synthesis::Network network(team_);
  std::vector<topology::VertexId> vertices(network.graph().vertices);
  Value page = Value::map();
  Value& links = page.set("links", Value::list());
  for (int way = 0; const CutGraph::Edge& edge : network.graph().edges) {
    const topology::Route route = network.route({&way, 1});
    vertices[edge.a] = fabric.link(route.uses.front().link).from;
    vertices[edge.b] = fabric.link(route.uses.back().link).to;
    std::pair<double, double> most;
    Rate narrowest = Rate::unlimited();
    for (const LinkUse& use : route.uses) {
      narrowest = std::min(narrowest, fabric.link(use.link).capacity / use.weight);
      most = {std::max(most.first, busy(use.link)),
              std::max(most.second, busy(topology::reverse(use.link)))};
    }
    Value& fields = links.push(Value::map());
    fields.set("a", edge.a);
    fields.set("b", edge.b);
    fields.set("bandwidth_bytes_per_s", narrowest.bytes_per_second());
    Value& both = fields.set("busy", Value::list());
    both.push(most.first);
    both.push(most.second);
    way += 2;
  }
  Value& parts = page.set("parts", Value::list());
  for (const topology::VertexId vertex : vertices) {
    Value& fields = parts.push(Value::map());
    fields.set("name", fabric.vertex_name(vertex));
    fields.set("level", level_of(fabric.graph().vertices[vertex]));
  }
  Value& grid = page.set("grid", Value::list());
  for (const int side : fabric.cluster().fabric.shape->dimensions()) grid.push(side);
  return page;
}

}  // namespace weft::analysis
