#include "topology/prices.hpp"

#include "core/field.hpp"

namespace weft::topology {

Prices read_prices(const Field& section) {
  section.allow_keys({"gpu", "nic", "switch", "cable"});
  const auto price = [&section](const char* part) {
    return section[part].or_else(0).number(0, 1e10);
  };
  return {.gpu = price("gpu"),
          .nic = price("nic"),
          .network_switch = price("switch"),
          .cable = price("cable")};
}

}  // namespace weft::topology
