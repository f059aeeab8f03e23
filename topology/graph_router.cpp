#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "topology/router.hpp"

namespace weft::topology {
namespace {

/// Tables are rebuilt on demand once they hold this many entries, which bounds their memory.
constexpr std::size_t most_table_entries = 1 << 26;

/// Shortest paths by hop count. It keeps one table for each set of switches that a destination
/// hangs on, made when first needed.
class GraphRouter final : public Router {
 public:
  GraphRouter(const Graph& graph, std::span<const NicPort> nics, Routing routing)
      : graph_(graph), routing_(routing), cables_(nics.size()) {
    const auto is_switch = [](const Vertex& vertex) {
      return vertex.kind == VertexKind::network_switch;
    };
    first_switch_ = static_cast<VertexId>(std::ranges::find_if(graph.vertices, is_switch) -
                                          graph.vertices.begin());
    exits_.resize(graph.vertices.size() - first_switch_);
    arriving_.resize(exits_.size());
    for (LinkId id = 0; id < std::ssize(graph.links); ++id) {
      const Link& link = graph.links[id];
      if (link.to < first_switch_ || link.capacity == Rate()) continue;
      const Exit exit{id, link.to - first_switch_, static_cast<float>(link.capacity / 1_GBps)};
      if (link.from >= first_switch_) {
        exits_[link.from - first_switch_].push_back(exit);
      } else {
        cables_[std::ranges::lower_bound(nics, link.from, {}, &NicPort::vertex) - nics.begin()]
            .push_back(exit);
      }
    }
    number_destinations();
    find_islands(nics);
  }

  [[nodiscard]] int island(NicId nic) const override { return islands_[nic]; }

  Time route(NicId from, NicId to, std::uint64_t connection, double share,
             std::vector<LinkUse>& uses) const override {
    const Table& table = table_for(to);
    int distance = far;
    for (const Exit& cable : cables_[from]) distance = std::min(distance, table[cable.to].distance);
    if (distance == far)
      throw RunError(fmt::format("no route leads from NIC {} to NIC {}", from, to));

    Walk walk{.uses = uses, .digits = static_cast<std::uint64_t>(port_[to])};
    if (routing_ == Routing::ecmp) walk.digits = hash_of(from, to, connection);
    // The traffic spreads as a front, one link further at a time.
    step(cables_[from], table, distance, {share}, walk);
    for (std::vector<int> front; !walk.front.empty(); front.clear()) {
      front.swap(walk.front);
      --distance;
      for (const int at : front) {
        const Arrival arrival = std::exchange(arriving_[at], {});
        if (distance >= 0) {
          step(exits_[at], table, distance, arrival, walk);
        } else {
          deliver(at, to, arrival, walk);
        }
      }
    }
    return walk.latency;
  }

 private:
  static constexpr int far = std::numeric_limits<int>::max();

  struct Exit {
    LinkId link;
    int to;  // a switch
    float capacity;
  };
  struct Entry {
    int distance = far;
    /// What the shortest paths from here can carry. Adaptive routing divides traffic by it, and
    /// so steers around a slow link further on.
    float throughput = 0;
  };
  using Table = std::vector<Entry>;
  struct Arrival {
    double share = 0;
    Time latency;
  };
  struct Walk {
    std::vector<LinkUse>& uses;
    std::uint64_t digits;
    std::vector<int> front;
    Time latency;
  };

  void number_destinations() {
    std::map<std::set<int>, int> numbers;
    for (const std::vector<Exit>& cables : cables_) {
      std::set<int> switches;
      for (const Exit& cable : cables) switches.insert(cable.to);
      destination_.push_back(numbers.emplace(switches, numbers.size()).first->second);
    }
    tables_.resize(numbers.size());
    std::vector<int> next_port(numbers.size() + 1);
    for (const int destination : destination_) ++next_port[destination + 1];
    std::partial_sum(next_port.begin(), next_port.end(), next_port.begin());
    for (const int destination : destination_) port_.push_back(next_port[destination]++);
  }

  /// A node gives up its NICs on small islands, if it has one on the largest or on any that reaches
  /// most of the nodes.
  void find_islands(std::span<const NicPort> nics) {
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> joined(exits_.size());
    for (std::size_t at = 0; at < exits_.size(); ++at) {
      for (const Exit& exit : exits_[at]) boost::add_edge(at, exit.to, joined);
    }
    for (const std::vector<Exit>& cables : cables_) {
      for (const Exit& cable : cables) boost::add_edge(cables.front().to, cable.to, joined);
    }
    std::vector<int> component(exits_.size());
    std::vector<std::set<int>> nodes(
        exits_.empty() ? 0 : boost::connected_components(joined, component.data()));
    for (std::size_t nic = 0; nic < nics.size(); ++nic) {
      islands_.push_back(cables_[nic].empty() ? cut_off : component[cables_[nic].front().to]);
      if (islands_.back() != cut_off) nodes[islands_.back()].insert(nics[nic].node);
    }
    const auto largest = std::ranges::max_element(nodes, {}, &std::set<int>::size) - nodes.begin();
    const std::size_t all_nodes = nics.back().node + 1;
    const auto is_large = [&](int island) {
      return island != cut_off && (island == largest || 2 * nodes[island].size() > all_nodes);
    };
    std::vector<bool> on_large(all_nodes);
    for (std::size_t nic = 0; nic < nics.size(); ++nic) {
      if (is_large(islands_[nic])) on_large[nics[nic].node] = true;
    }
    for (std::size_t nic = 0; nic < nics.size(); ++nic) {
      if (on_large[nics[nic].node] && !is_large(islands_[nic])) islands_[nic] = cut_off;
    }
  }

  const Table& table_for(NicId nic) const {
    Table& table = tables_[destination_[nic]];
    if (!table.empty()) return table;
    if ((table_entries_ += exits_.size()) > most_table_entries) {
      for (Table& old : tables_) old = Table();
      table_entries_ = exits_.size();
    }
    table.resize(exits_.size());
    std::vector<int> order;
    for (const Exit& cable : cables_[nic]) {
      if (table[cable.to].distance != 0) order.push_back(cable.to);
      table[cable.to] = {0, std::numeric_limits<float>::max()};
    }
    for (std::size_t i = 0; i < order.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const Entry here = table[order[i]];
      for (const Exit& exit : exits_[order[i]]) {
        Entry& there = table[exit.to];
        if (there.distance == far) order.push_back(exit.to);
        if (there.distance <= here.distance) continue;
        there.distance = here.distance + 1;
        there.throughput += std::min(exit.capacity, here.throughput);
      }
    }
    return table;
  }

  /// Calls `take(exit, share)` for the exits that carry the traffic, given each one's `weight`.
  template <class Weight, class Take>
  void divide(const std::vector<Exit>& exits, Weight weight, Walk& walk, Take take) const {
    double total = 0;
    std::uint64_t cables = 0;
    for (const Exit& exit : exits) {
      total += weight(exit);
      if (weight(exit) > 0) cables += graph_.links[exit.link].cables;
    }
    const bool spread = routing_ == Routing::adaptive;
    auto pick = static_cast<std::int64_t>(walk.digits % cables);
    walk.digits = routing_ == Routing::ecmp ? hash_of(walk.digits) : walk.digits / cables;
    for (const Exit& exit : exits) {
      if (weight(exit) == 0) continue;
      if (spread) take(exit, weight(exit) / total);
      if (!spread && (pick -= graph_.links[exit.link].cables) < 0) return take(exit, 1.0);
    }
  }

  void step(const std::vector<Exit>& exits, const Table& table, int distance, Arrival from,
            Walk& walk) const {
    const auto weight = [&](const Exit& exit) -> double {
      const Entry& next = table[exit.to];
      return next.distance == distance ? std::min(exit.capacity, next.throughput) : 0;
    };
    divide(exits, weight, walk, [&](const Exit& exit, double part) {
      walk.uses.push_back({exit.link, from.share * part});
      Arrival& next = arriving_[exit.to];
      if (next.share == 0) walk.front.push_back(exit.to);
      next.share += from.share * part;
      next.latency = std::max(next.latency, from.latency + graph_.links[exit.link].latency);
    });
  }

  void deliver(int at, NicId nic, Arrival from, Walk& walk) const {
    const auto weight = [at](const Exit& cable) -> double {
      return cable.to == at ? cable.capacity : 0;
    };
    divide(cables_[nic], weight, walk, [&](const Exit& cable, double part) {
      walk.uses.push_back({reverse(cable.link), from.share * part});
      walk.latency = std::max(walk.latency, from.latency + graph_.links[cable.link].latency);
    });
  }

  const Graph& graph_;
  Routing routing_;
  VertexId first_switch_ = 0;              // the network's switches are the last vertices
  std::vector<std::vector<Exit>> exits_;   // by switch
  std::vector<std::vector<Exit>> cables_;  // by NIC
  std::vector<int> destination_;           // by NIC
  std::vector<int> port_;                  // by NIC: its number, counting switch by switch
  std::vector<int> islands_;               // by NIC
  mutable std::vector<Table> tables_;      // by destination
  mutable std::size_t table_entries_ = 0;
  mutable std::vector<Arrival> arriving_;  // by switch, during a walk
};

}  // namespace

std::unique_ptr<Router> make_graph_router(const Graph& graph, std::span<const NicPort> nics,
                                          Routing routing) {
  ensure(routing != Routing::valiant, "a family that allows valiant routing has its own router");
  return std::make_unique<GraphRouter>(graph, nics, routing);
}

}  // namespace weft::topology
