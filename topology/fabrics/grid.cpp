#include "topology/fabrics/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/text.hpp"
#include "topology/fault_times.hpp"

namespace weft::topology {
namespace {

/// In ascending order, with the least sum.
std::vector<int> most_even_factors(int count, int factors, int least) {
  if (factors == 1) return {count};
  std::vector<int> best;
  for (int first = least; std::pow(first, factors) <= count; ++first) {
    if (count % first != 0) continue;
    std::vector<int> sides = most_even_factors(count / first, factors - 1, first);
    if (sides.empty()) continue;
    sides.insert(sides.begin(), first);
    if (best.empty() ||
        std::reduce(sides.begin(), sides.end()) < std::reduce(best.begin(), best.end()))
      best = std::move(sides);
  }
  return best;
}

/// Adaptive routing on a healthy torus or mesh. Between two nodes of one row it needs no search, so
/// that algorithms that keep to rows are planned in linear time.
class RowRouter final : public Router {
 public:
  struct Rows {
    int stride = 1;
    int side = 1;
    bool wraps = false;
    /// By router: its link to the next.
    std::vector<LinkId> ahead;
  };

  /// Two routers more than `reach` apart may have a shorter way than along their row.
  RowRouter(const NetworkSite& site, LinkId first_cable, std::vector<Rows> rows, int reach)
      : graph_(site.graph),
        nics_(site.nics),
        first_cable_(first_cable),
        rows_(std::move(rows)),
        reach_(reach),
        general_(make_graph_router(site.graph, site.nics, site.cluster.fabric)) {}

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    return route_in(Crowd::none, 1, from, to, connection, share, uses);
  }

  void route_together(std::span<Inflow> inflows, NicId to, std::span<double> loads) const override {
    general_->route_together(inflows, to, loads);
  }

  Time route_in(Crowd crowd, int rivals, NicId from, NicId to, std::uint64_t connection,
                double share, std::vector<LinkUse>& uses) const override {
    const int start = nics_[from].node;
    const int end = nics_[to].node;
    for (const Rows& rows : rows_) {
      const int along = end / rows.stride % rows.side - start / rows.stride % rows.side;
      if (along == 0 || start + along * rows.stride != end || std::abs(along) > reach_) continue;
      uses.push_back({cable(from), share});
      const int hops = cross(rows, start, along, share, uses);
      const Time each = graph_.links[uses.back().link].latency;
      uses.push_back({reverse(cable(to)), share});
      return each * hops + graph_.links[cable(from)].latency * 2;
    }
    return general_->route_in(crowd, rivals, from, to, connection, share, uses);
  }

 private:
  [[nodiscard]] LinkId cable(NicId nic) const { return first_cable_ + 2 * nic; }

  /// Goes so many places along by the shorter way round, or half by each. Returns its length.
  static int cross(const Rows& rows, int start, int along, double share,
                   std::vector<LinkUse>& uses) {
    const int place = start / rows.stride % rows.side;
    const auto link_from = [&](int offset) {
      return rows.ahead[start + ((place + offset + rows.side) % rows.side - place) * rows.stride];
    };
    const int no_way = 2 * rows.side;
    const int ahead = along > 0 || rows.wraps ? (along + rows.side) % rows.side : no_way;
    const int behind = along < 0 || rows.wraps ? (rows.side - along) % rows.side : no_way;
    const double each = ahead == behind ? share / 2 : share;
    for (int i = 0; i < ahead && ahead <= behind; ++i) uses.push_back({link_from(i), each});
    for (int i = 1; i <= behind && behind <= ahead; ++i)
      uses.push_back({reverse(link_from(-i)), each});
    return std::min(ahead, behind);
  }

  const Graph& graph_;
  std::span<const NicPort> nics_;
  LinkId first_cable_;
  std::vector<Rows> rows_;
  int reach_;
  std::unique_ptr<Router> general_;
};

}  // namespace

Value even_sides(int count, int dimensions) {
  std::vector<int> factors = most_even_factors(count, dimensions, 1);
  std::ranges::reverse(factors);
  Value sides = Value::list();
  for (const int side : factors) sides.push(side);
  return sides;
}

void check_sides(const Field& given, std::span<const int> sides, int count, std::string_view noun) {
  const double places = std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
  if (places == count && !sides.empty()) return;
  const Value square = even_sides(count, 2);
  given.fail(fmt::format("they make {:.0f} places, but the cluster has {}; try [{}, {}]", places,
                         counted(count, noun), square.children().front().text(),
                         square.children().back().text()));
}

Rate node_rate(const Cluster& cluster) {
  Rate most;
  for (const NodeRun& run : cluster.node_runs)
    most = std::max(most, run.spec.nic_bandwidth * run.spec.nics_per_node);
  return most;
}

GridShape::GridShape(const Field& section, const Cluster& cluster, int nodes_per_router)
    : nodes_per_router_(nodes_per_router) {
  const GridKeys& keys = keys_of<GridKeys>();
  const int routers = cluster.nodes() / nodes_per_router;
  const std::optional<int> count = keys.dimension_count.read_if_given(section);
  sides_ = keys.dimensions.read(section, even_sides(routers, count.value_or(2)));
  if (count && *count != std::ssize(sides_))
    section[keys.dimension_count].fail("dimensions has " + counted(std::ssize(sides_), "side"));
  check_sides(section[keys.dimensions], sides_, routers, nodes_per_router == 1 ? "node" : "router");
  link_bandwidth_ = keys.link_bandwidth.read(section, to_exact_string(node_rate(cluster)));
  built_in_ = keys.built_in_routers.read(section);
  if (built_in_ && nodes_per_router > 1)
    section[keys.built_in_routers].fail("a router that several nodes share is part of none");
}

int GridShape::stride_of(std::size_t dimension) const {
  return std::accumulate(sides_.begin(), sides_.begin() + static_cast<int>(dimension), 1,
                         std::multiplies());
}

Cuts GridShape::cuts(int /*nodes*/, int /*nics*/) const {
  Cuts across{.exact = std::ranges::max(sides_) % 2 == 0};
  for (std::size_t dimension = 1; dimension <= sides_.size(); ++dimension)
    across.periods.push_back(nodes_per_router_ * stride_of(dimension));
  return across;
}

std::unique_ptr<Router> GridShape::build_rows(
    NetworkSite& site, const std::function<int(int, std::size_t)>& beyond) const {
  const int routers = site.cluster.nodes();
  const auto first_cable = static_cast<LinkId>(site.graph.links.size());
  const VertexId first = add_routers(site);
  std::vector<RowRouter::Rows> all;
  int reach = routers;
  for (std::size_t dimension = 0; dimension < sides_.size(); ++dimension) {
    const int side = sides_[dimension];
    if (side == 1) continue;
    RowRouter::Rows& rows = all.emplace_back(RowRouter::Rows{stride_of(dimension), side});
    for (int router = 0; router < routers; ++router) {
      const bool is_last = router / rows.stride % side == side - 1;
      const int next = is_last ? beyond(router, dimension) : router + rows.stride;
      rows.wraps = rows.wraps || (is_last && next == router - (side - 1) * rows.stride);
      if (is_last && next >= 0 && !rows.wraps) reach = 1;
      const CableReach length = is_last ? CableReach::hall : CableReach::rack;
      rows.ahead.push_back(
          next < 0 ? no_link : site.join(first + router, first + next, link_bandwidth_, 1, length));
    }
  }
  if (site.cluster.fabric.minimal() != Routing::adaptive ||
      !faults_on_links(site.cluster.faults).empty())
    return nullptr;
  return std::make_unique<RowRouter>(site, first_cable, std::move(all), reach);
}

}  // namespace weft::topology
