#include "topology/fabrics/network.hpp"

namespace weft::topology {

// Nodes are numbered along the first dimension first.
void build_torus(NetworkSite& site) {
  const FabricSpec& spec = site.cluster.fabric;
  const int routers = site.cluster.nodes();
  const VertexId first = site.add_switches(routers, 0);
  for (const NicPort& nic : site.nics) {
    site.graph.connect({.from = nic.vertex,
                        .to = first + nic.node,
                        .capacity = nic.bandwidth,
                        .latency = spec.link_latency});
  }
  int stride = 1;
  for (const int side : spec.dimensions) {
    for (int router = 0; router < routers && side > 1; ++router) {
      const bool wraps = router / stride % side == side - 1;
      site.graph.connect({.from = first + router,
                          .to = first + router + (wraps ? 1 - side : 1) * stride,
                          .capacity = spec.link_bandwidth,
                          .latency = spec.link_latency});
    }
    stride *= side;
  }
}

}  // namespace weft::topology
