#include "reports/text/cost_text.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::reports {

std::string describe_cost(Data result) {
  const auto amount = [](double money) {
    return money < 1000 ? fmt::format("{:.4g}", money) : with_commas(std::llround(money));
  };
  const double total = result["cost"].number_or_zero();
  const double network = result["network_cost"].number_or_zero();
  if (network == total) return amount(network) + " for the network";
  return fmt::format("{}, of which the network is {} ({:.1f}%)", amount(total), amount(network),
                     100 * network / total);
}

}  // namespace weft::reports
