#include "reports/diagram/drawings.hpp"

#include <algorithm>

namespace weft::reports {
namespace {

std::vector<int> integers_in(Data list) {
  std::vector<int> integers;
  for (const Data& item : list.items()) integers.push_back(static_cast<int>(item.integer()));
  return integers;
}

Diagram draw_network(Data written) {
  DrawnNetwork network{.gpus_by_node = integers_in(written["gpus_by_node"]),
                       .access = read_trunks(written["access"].value()),
                       .trunks = read_trunks(written["trunks"].value())};
  for (const Data& entry : written["switches"].items()) {
    const auto tier = static_cast<int>(entry["tier"].integer());
    network.switches.push_back(
        {entry["name"].text(), tier, static_cast<int>(entry["count"].integer())});
    network.tiers = std::max(network.tiers, tier + 1);
  }
  const Data direct = written["direct"];
  if (!direct.present()) return draw_tiers(network);
  return draw_direct(network, integers_in(direct["grid"]),
                     static_cast<int>(direct["group"].integer()));
}

}  // namespace

Diagram draw_blueprint(const Value& blueprint) {
  const Data data(blueprint);
  Diagram diagram =
      data["node"].present() ? draw_node(data["node"]) : draw_network(data["network"]);
  diagram.title = data["title"].text();
  return diagram;
}

}  // namespace weft::reports
