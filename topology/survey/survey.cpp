#include "topology/survey/survey.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "topology/survey/diameter.hpp"

namespace weft::topology {
namespace {

std::string describe_bisection(const Bisection& bisection) {
  return fmt::format("{}{} each way, {:.3g}% of what the NICs could carry",
                     bisection.exact ? "" : "at most ", to_string(bisection.bandwidth),
                     100 * (bisection.bandwidth / bisection.full));
}

std::string describe_tiers(const std::vector<Inventory::Tier>& tiers) {
  if (tiers.empty()) return "";
  TextTable table({">tier", ">switches", ">ports in use", ">cables down", ">cables across",
                   ">capacity down", ">down:up"});
  for (std::size_t i = tiers.size(); i-- > 0;) {
    const Inventory::Tier& tier = tiers[i];
    table.add({std::to_string(i + 1), with_commas(tier.switches), with_commas(tier.ports),
               with_commas(tier.cables_down), with_commas(tier.cables_across),
               to_string(tier.capacity_down),
               i + 1 < tiers.size()
                   ? fmt::format("{:.3g}:1", tier.capacity_down / tiers[i + 1].capacity_down)
                   : "-"});
  }
  return "\n" + table.str("  ");
}

}  // namespace

Survey survey(const Cluster& cluster, const SwitchMap& map) {
  Survey result{.nodes = map.nodes(), .inventory = take_inventory(map)};
  result.cost = cost_of(cluster, result.inventory);
  if (map.nodes() > 1) {
    result.bisection = find_bisection(map, cluster.fabric);
    result.diameter = find_diameter(map, cluster.fabric);
    result.networks = count_separate_networks(map);
  }
  return result;
}

Value survey_fields(const Survey& survey) {
  const Inventory& inventory = survey.inventory;
  Value fields = Value::map();
  fields.set("nodes", survey.nodes);
  fields.set("nics", inventory.nics);
  fields.set("switches", inventory.switches);
  fields.set("ports", inventory.ports);
  fields.set("cables", inventory.cables);
  Value& tiers = fields.set("tiers", Value::list());
  for (const Inventory::Tier& tier : inventory.tiers) {
    Value& entry = tiers.push(Value::map());
    entry.set("switches", tier.switches);
    entry.set("ports", tier.ports);
    entry.set("cables_down", tier.cables_down);
    entry.set("cables_across", tier.cables_across);
    entry.set("capacity_down_bytes_per_s", tier.capacity_down.bytes_per_second());
  }
  if (survey.bisection) {
    fields.set("networks", survey.networks);
    fields.set("bisection_bytes_per_s", survey.bisection->bandwidth.bytes_per_second());
    fields.set("bisection_is_exact", survey.bisection->exact);
    fields.set("diameter", survey.diameter);
  }
  if (survey.cost) add_cost_fields(*survey.cost, fields);
  return fields;
}

std::string describe_survey(const Cluster& cluster, const Survey& survey) {
  const Inventory& inventory = survey.inventory;
  TextTable table({"", ""});
  table.add({"Cluster", describe_cluster(cluster)});
  if (survey.bisection) {
    const std::string apart =
        survey.networks > 1 ? fmt::format(", in {} separate networks", survey.networks) : "";
    table.add({"Switches", fmt::format("{}, with {} in use{}", with_commas(inventory.switches),
                                       counted(inventory.ports, "port"), apart)});
    table.add(
        {"Cables", fmt::format("{}, of which {} lead to the {}", with_commas(inventory.cables),
                               with_commas(inventory.tiers.front().cables_down),
                               counted(inventory.nics, "NIC"))});
    table.add({"Bisection", describe_bisection(*survey.bisection)});
    table.add({"Diameter", fmt::format("{} cables from NIC to NIC", survey.diameter)});
  } else {
    table.add({"Network", "none, as there is one node; --svg draws its inside"});
  }
  if (survey.cost) table.add({"Cost", to_string(*survey.cost)});
  return table.str() + describe_tiers(inventory.tiers);
}

}  // namespace weft::topology
