#include "reports/diagram/drawings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::reports {
namespace {

std::vector<int> integers_in(Data list) {
  std::vector<int> integers;
  for (const Data& item : list.items()) integers.push_back(static_cast<int>(item.integer()));
  return integers;
}

DrawnNetwork read_network(Data written) {
  const auto whole = [](Data number) { return static_cast<int>(number.integer()); };
  DrawnNetwork network{.gpus_by_node = integers_in(written["gpus_by_node"]),
                       .access = read_trunks(written["access"].value()),
                       .trunks = read_trunks(written["trunks"].value())};
  for (const Data& entry : written["switches"].items()) {
    network.switches.push_back({entry["name"].text(), whole(entry["tier"]), whole(entry["count"]),
                                entry["rail"].present() ? whole(entry["rail"]) : -1,
                                entry["is_border"].is_true()});
    network.tiers = std::max(network.tiers, network.switches.back().tier + 1);
  }
  for (Trunk& trunk : network.trunks) {
    // Its capacity only stands for "never the limit".
    if (network.switches[trunk.to].is_border && !network.switches[trunk.from].is_border)
      trunk.capacity = {};
  }
  for (const Data& run : written["domains"].items()) {
    network.domains.push_back({whole(run["count"]), whole(run["nodes"]), whole(run["gpus"]),
                               run["gpu_bytes_per_s"].rate()});
  }
  return network;
}

/// In words, since a grid or a circle has no room for their boxes.
void mention_domains(const DrawnNetwork& network, Diagram& diagram) {
  const DrawnNetwork::Domains& first = network.domains.front();
  if (first.gpu_bandwidth == Rate()) return;
  diagram.caption.push_back(
      fmt::format("NVLink joins the {} of {}{}.", counted(first.gpus, "GPU"),
                  first.nodes > 1 ? fmt::format("each run of {} nodes", first.nodes) : "each node",
                  std::ranges::count(network.domains, first.gpus, &DrawnNetwork::Domains::gpus) <
                          std::ssize(network.domains)
                      ? ", though some domains differ"
                      : ""));
}

Diagram draw_network(Data written) {
  const DrawnNetwork network = read_network(written);
  const Data direct = written["direct"];
  if (!direct.present()) return draw_tiers(network);
  Diagram diagram = draw_direct(network, {integers_in(direct["grid"]), integers_in(direct["board"]),
                                          static_cast<int>(direct["group"].integer())});
  diagram.box_of_node.assign(network.nodes(), -1);  // no wire shows their own links
  mention_domains(network, diagram);
  return diagram;
}

}  // namespace

Diagram::Box DrawnNetwork::box_for(const std::vector<int>& some_nodes) const {
  int gpus = 0;
  for (const int node : some_nodes) gpus += gpus_by_node[node];
  return {.name = nodes_label(some_nodes), .detail = counted(gpus, "GPU")};
}

Diagram draw_blueprint(const Value& blueprint) {
  const Data data(blueprint);
  Diagram diagram =
      data["node"].present() ? draw_node(data["node"]) : draw_network(data["network"]);
  diagram.title = data["title"].text();
  if (data["note"].present()) diagram.caption.push_back(data["note"].text());
  return diagram;
}

}  // namespace weft::reports
