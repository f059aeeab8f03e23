#pragma once

namespace weft::topology {

/// Of one part each, in any one currency.
struct Prices {
  double gpu = 0;
  double nic = 0;
  double network_switch = 0;
  double cable = 0;
  /// Over which they are written off.
  double years = 4;
};

}  // namespace weft::topology
