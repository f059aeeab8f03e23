#pragma once

#include <functional>
#include <vector>

#include "backends/network/network.hpp"

namespace weft::backends {

/// A moment at which a fault changes the fabric.
struct FabricChange {
  Time at;
  /// Plans the same transfers again, over the fabric as it then is.
  std::function<Traffic()> plan;
};

/// A network that is replaced at each change. What is left of every transfer in flight starts
/// again on the new one, by its new routes.
std::unique_ptr<Network> make_changing_network(Backend backend, const NetworkParts& parts,
                                               std::vector<FabricChange> changes);

}  // namespace weft::backends
