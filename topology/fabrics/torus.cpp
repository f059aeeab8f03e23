// A torus of any number of dimensions, with one node on each router.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"

namespace weft::topology {
namespace {

struct TorusKeys : FabricKeys {
  Key<std::vector<int>> dimensions =
      add("dimensions", type::one_or_more(type::integer(1)),
          "Nodes along each dimension of a torus, such as [8, 8, 4]; by default the squarest two");
  Key<Rate> link_bandwidth = add("link_bandwidth", type::rate(),
                                 "Of a link between routers; by default a node's NICs together");
};

/// The most even way to write `count` as a product of two.
Value squarest(int count) {
  int side = static_cast<int>(std::sqrt(count));
  while (count % side != 0) --side;
  Value sides = Value::list();
  sides.push(count / side);
  sides.push(side);
  return sides;
}

/// Adaptive routing on a healthy torus. Between two nodes of one row it needs no search, so that
/// algorithms that keep to rows are planned in linear time.
class RowRouter final : public Router {
 public:
  RowRouter(const NetworkSite& site, LinkId first_cable, std::span<const int> sides)
      : graph_(site.graph),
        nics_(site.nics),
        nodes_(site.cluster.nodes()),
        first_cable_(first_cable),
        sides_(sides),
        general_(make_graph_router(site.graph, site.nics, Routing::adaptive)) {}

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    const int start = nics_[from].node;
    const int end = nics_[to].node;
    Row row{.first_link = cable(static_cast<NicId>(nics_.size()))};
    for (const int side : sides_) {
      row.side = side;
      const int along = end / row.stride % side - start / row.stride % side;
      if (along != 0 && start + along * row.stride == end) {
        uses.push_back({cable(from), share});
        const int hops = cross(row, start, (along + side) % side, share, uses);
        uses.push_back({reverse(cable(to)), share});
        return graph_.links[cable(from)].latency * (hops + 2);
      }
      row.stride *= side;
      if (side > 1) row.first_link += 2 * nodes_;
    }
    return general_->route(from, to, connection, share, uses);
  }

 private:
  struct Row {
    LinkId first_link = 0;  // of its dimension
    int stride = 1;
    int side = 1;
  };

  [[nodiscard]] LinkId cable(NicId nic) const { return first_cable_ + 2 * nic; }

  /// Goes so many places ahead by the shorter way round, or half by each. Returns its length.
  static int cross(const Row& row, int start, int ahead, double share, std::vector<LinkUse>& uses) {
    const int place = start / row.stride % row.side;
    const auto link_from = [&](int offset) {
      const int moved = (place + offset + row.side) % row.side - place;
      return row.first_link + 2 * (start + moved * row.stride);
    };
    const int behind = row.side - ahead;
    const double each = ahead == behind ? share / 2 : share;
    for (int i = 0; i < ahead && ahead <= behind; ++i) uses.push_back({link_from(i), each});
    for (int i = 1; i <= behind && behind <= ahead; ++i)
      uses.push_back({reverse(link_from(-i)), each});
    return std::min(ahead, behind);
  }

  const Graph& graph_;
  std::span<const NicPort> nics_;
  int nodes_;
  LinkId first_cable_;
  std::span<const int> sides_;
  std::unique_ptr<Router> general_;
};

class Torus final : public FabricShape {
 public:
  Torus(const Field& section, const Cluster& cluster) {
    const TorusKeys& keys = keys_of<TorusKeys>();
    const Value square = squarest(cluster.nodes());
    sides_ = keys.dimensions.read(section, square);
    const double routers = std::accumulate(sides_.begin(), sides_.end(), 1.0, std::multiplies());
    if (routers != cluster.nodes() || sides_.empty()) {
      section[keys.dimensions].fail(
          fmt::format("they make {:.0f} places, but the cluster has {}; try [{}, {}]", routers,
                      counted(cluster.nodes(), "node"), square.children().front().text(),
                      square.children().back().text()));
    }
    Rate most_per_node;
    for (const NodeRun& run : cluster.node_runs) {
      most_per_node = std::max(most_per_node, run.spec.nic_bandwidth * run.spec.nics_per_node);
    }
    link_bandwidth_ = keys.link_bandwidth.read(section, to_exact_string(most_per_node));
  }

  /// Nodes are numbered along the first dimension first.
  std::unique_ptr<Router> build(NetworkSite& site) const override {
    const int routers = site.cluster.nodes();
    const VertexId first = site.add_switches(routers, 0);
    const auto first_cable = static_cast<LinkId>(site.graph.links.size());
    for (const NicPort& nic : site.nics) site.plug(nic, first + nic.node);
    int stride = 1;
    for (const int side : sides_) {
      for (int router = 0; router < routers && side > 1; ++router) {
        const bool wraps = router / stride % side == side - 1;
        site.join(first + router, first + router + (wraps ? 1 - side : 1) * stride,
                  link_bandwidth_);
      }
      stride *= side;
    }
    if (site.cluster.fabric.routing != Routing::adaptive ||
        !faults_on_links(site.cluster.faults).empty())
      return nullptr;
    return std::make_unique<RowRouter>(site, first_cable, sides_);
  }

  [[nodiscard]] std::span<const int> dimensions() const override { return sides_; }

  [[nodiscard]] std::string level_name(int /*level*/) const override { return "torus"; }
  [[nodiscard]] DrawingHints drawing_hints() const override { return {.grid = sides_}; }

  /// It is narrowest across its longest side, if that can be halved.
  [[nodiscard]] Cuts cuts(int /*nodes*/, int /*nics*/) const override {
    Cuts across{.exact = std::ranges::max(sides_) % 2 == 0};
    std::partial_sum(sides_.begin(), sides_.end(), std::back_inserter(across.periods),
                     std::multiplies());
    return across;
  }

 private:
  std::vector<int> sides_;
  Rate link_bandwidth_;
};

}  // namespace

FabricFamily torus_family() {
  return {.name = "torus",
          .summary = "One node on each router, and the routers in a grid that wraps round",
          .keys = &keys_of<TorusKeys>(),
          .read = read_shape<Torus>,
          .is_connected = true,
          .is_symmetric = true};
}

}  // namespace weft::topology
