#include "topology/prices.hpp"

#include "topology/cluster_keys.hpp"

namespace weft::topology {
namespace {

struct PriceKeys : KeysOf<Prices> {
  static Type<double> price() { return type::number(0, 1e10).or_else(0); }

  Key<double> gpu = add("gpu", price(), "Of one GPU", &Prices::gpu);
  Key<double> nic = add("nic", price(), "Of one NIC", &Prices::nic);
  Key<double> network_switch = add("switch", price(), "Of one switch", &Prices::network_switch);
  Key<double> cable = add("cable", price(), "Of one cable", &Prices::cable);
  Key<double> years =
      add("years", type::number(0.01, 100).or_else(4),
          "Over which they are written off, for the cost of a token", &Prices::years);
};

}  // namespace

Type<Prices> prices_type() {
  return {{form::section<PriceKeys>()},
          [](const Field& section) { return keys_of<PriceKeys>().read(section); }};
}

}  // namespace weft::topology
