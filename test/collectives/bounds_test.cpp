// The cut bound, against hand calculations and against a search of every cut.

#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "collectives/bounds/cut.hpp"
#include "core/errors.hpp"
#include "test/collectives/bench.hpp"
#include "test/support/random_cluster.hpp"

namespace weft::collectives {
namespace {

/// The size over the bound, in GB/s.
double best_algbw(const std::string& cluster, Operation operation) {
  const test::Bench bench(cluster);
  const Cut cut = tightest_cut(bench.world.team, {operation, 1_GiB});
  return cut.bandwidth / 1_GBps / cut.volume;
}

/// Shares no code with the product's searches: it takes the links from the routes, and tries every
/// way to divide the ranks.
class EveryCut {
 public:
  explicit EveryCut(const Team& team) : team_(team), graph_(team.fabric().graph()) {
    for (int from = 0; from < team.size(); ++from) {
      for (int to = 0; to < team.size(); ++to) {
        topology::Route route;
        if (from != to) team.route({from, to}, 0, route);
        if (from != to) gpus_[from] = graph_.links[route.uses.front().link].from;
        for (const LinkUse& use : route.uses) add_with_cables(use.link);
      }
    }
    for (LinkId id = 0; id < std::ssize(graph_.links) && team.domain_count() > 1; ++id) {
      if (is(graph_.links[id].from, topology::VertexKind::network_switch) &&
          is(graph_.links[id].to, topology::VertexKind::network_switch))
        links_.insert(id);
    }
    for (unsigned set = 0; set <= all(); ++set) capacity_.push_back(least_cut_around(set));
  }

  /// For each byte of the collective's size.
  [[nodiscard]] double seconds(const Collective& collective) const {
    double most = 0;
    for (unsigned set = 1; set < all(); ++set)
      most = std::max(most, leaving(collective, set) / capacity_[set]);
    if (collective.operation != Operation::all_reduce) return most;
    return std::max(most, over_partitions(all(), 0, 0));
  }

 private:
  [[nodiscard]] unsigned all() const { return (1U << team_.size()) - 1; }
  [[nodiscard]] bool is(topology::VertexId id, topology::VertexKind kind) const {
    return graph_.vertices[id].kind == kind;
  }

  void add_with_cables(LinkId link) {
    links_.insert({link, topology::reverse(link)});
    for (LinkId id = 0; id < std::ssize(graph_.links); ++id) {
      const topology::Link& other = graph_.links[id];
      if (other.from == graph_.links[link].to && is(other.from, topology::VertexKind::nic) &&
          other.kind == topology::LinkKind::network)
        links_.insert({id, topology::reverse(id)});
    }
  }

  /// Ford and Fulkerson, by depth.
  [[nodiscard]] double least_cut_around(unsigned set) const {
    constexpr int source = -1;
    constexpr int sink = -2;
    std::map<int, std::map<int, double>> room;
    for (const LinkId id : links_)
      room[graph_.links[id].from][graph_.links[id].to] += graph_.links[id].capacity / 1_GBps;
    for (const auto& [rank, vertex] : gpus_)
      (set >> rank & 1 ? room[source][vertex] : room[vertex][sink]) = 1e9;
    std::set<int> seen;
    const std::function<double(int, double)> push = [&](int at, double most) {
      if (at == sink) return most;
      if (!seen.insert(at).second) return 0.0;
      for (auto& [next, left] : room[at]) {
        const double sent = left > 1e-9 ? push(next, std::min(most, left)) : 0;
        if (sent == 0) continue;
        left -= sent;
        room[next][at] += sent;
        return sent;
      }
      return 0.0;
    };
    double total = 0;
    for (double sent = 1; sent > 0; total += sent, seen.clear()) sent = push(source, 1e9);
    return total * 1e9;
  }

  [[nodiscard]] double leaving(const Collective& collective, unsigned set) const {
    const int n = team_.size();
    const double inside = std::popcount(set);
    double pairs = 0;
    for (int from = 0; from < n; ++from) {
      for (int to = 0; to < n; ++to) {
        if (!(set >> from & 1) || set >> to & 1) continue;
        if (collective.pair_sizes) {
          pairs += (*collective.pair_sizes)[from][to] / collective.size;
        } else {
          pairs += collective.operation == Operation::alltoall ? 1.0 / n : to == (from + 1) % n;
        }
      }
    }
    switch (collective.operation) {
      case Operation::all_gather:
        return inside / n;
      case Operation::reduce_scatter:
        return 1 - inside / n;
      case Operation::broadcast:
        return set >> collective.root & 1;
      case Operation::reduce:
        return 1 - (set >> collective.root & 1);
      case Operation::all_reduce:
        return 1;
      default:
        return pairs;
    }
  }

  /// An NVSwitch that reduces is no mere wire between its ranks, so they stay together.
  [[nodiscard]] bool may_be_part(unsigned set) const {
    for (int a = 0; a < team_.size() && team_.fabric().cluster().nvls; ++a) {
      for (int b = 0; b < a; ++b) {
        if (team_.domain_of(a) == team_.domain_of(b) && (set >> a & 1) != (set >> b & 1))
          return false;
      }
    }
    return true;
  }

  [[nodiscard]] double over_partitions(unsigned left, int parts, double capacity) const {
    if (left == 0) return parts > 1 ? 2 * (parts - 1) / capacity : 0;
    double most = 0;
    for (unsigned set = left; set > 0; set = (set - 1) & left) {
      if ((set & left & -left) == 0 || !may_be_part(set)) continue;
      most = std::max(most, over_partitions(left & ~set, parts + 1, capacity + capacity_[set]));
    }
    return most;
  }

  const Team& team_;
  const topology::Graph& graph_;
  std::map<int, topology::VertexId> gpus_;
  std::set<LinkId> links_;
  std::vector<double> capacity_;  // by set of ranks
};

std::vector<Collective> one_of_each_operation(int ranks, std::mt19937& random) {
  PairSizes sizes(ranks, std::vector<Bytes>(ranks));
  for (std::vector<Bytes>& row : sizes) {
    for (Bytes& size : row) size = 1_MiB * static_cast<int>(random() % 9);
  }
  std::vector<Collective> all{{.operation = Operation::alltoall,
                               .size = 64_MiB,
                               .pair_sizes = std::make_shared<PairSizes>(sizes)}};
  for (std::size_t op = 0; op < operation_names.size(); ++op)
    all.push_back({static_cast<Operation>(op), 64_MiB, static_cast<int>(random() % ranks)});
  return all;
}

}  // namespace

TEST_CASE("the all-gather's bound is the optimum that ForestColl reaches") {
  // From Zhao et al.'s program. With N GPUs it is the least, over the sets that leave some GPU out,
  // of N x the bandwidth leaving the set / the GPUs in it.
  const auto gathering = [](const std::string& cluster) {
    return best_algbw(cluster, Operation::all_gather);
  };
  CHECK(gathering("{preset: a100, gpus: 16}") == Approx(325.0 * 16 / 15));
  CHECK(gathering("{preset: a100, gpus: 32}") == Approx(200.0 * 4 / 3));
  CHECK(gathering("{preset: h100, gpus: 8}") == Approx(450.0 * 8 / 7));
  CHECK(gathering("{preset: h100, gpus: 16}") == Approx(500.0 * 16 / 15));
  CHECK(gathering("{preset: h100, gpus: 32}") == Approx(500.0 * 32 / 31));
  CHECK(gathering("{preset: h100, gpus: 32, faults: [{nic: 13, speed: 0}]}") ==
        Approx(450.0 * 32 / 31));
  CHECK(gathering("{preset: h100, gpus: 64}") == Approx(400.0 * 8 / 7));
  CHECK(gathering("{preset: ideal, gpus: 16, nic_bandwidth: 300GB/s, fabric: {kind: torus, "
                  "dimensions: [4, 4], link_bandwidth: 50GB/s}}") == Approx(200.0 * 16 / 15));
}

TEST_CASE("thin uplinks bound an all-reduce, and by less if the switches reduce") {
  const std::string thin =
      "{preset: h100, gpus: 64, fabric: {kind: fat_tree, ports_per_leaf: 8, "
      "oversubscription: 8, sharp: ";
  // Eight leaves send 2 x 7 buffers over eight uplinks of 50 GB/s; or each sends its one sum.
  const test::Bench bench(thin + "false}}");
  const Cut cut = tightest_cut(bench.world.team, {Operation::all_reduce, 4_GiB});
  CHECK(cut.time(4_GiB) / 1_ms == Approx(150.3239));
  CHECK(cut.sets == 8);
  CHECK(cut.ranks == std::vector{0, 1, 2, 3, 4, 5, 6, 7});
  REQUIRE(cut.links.size() == 8);
  CHECK(bench.fabric.link_name(cut.links.front()) == "leaf0 -> spine-group0");
  CHECK(best_algbw(thin + "true}}", Operation::all_reduce) == Approx(50));
}

TEST_CASE("a group's bound counts only the NICs that it can use") {
  test::Bench bench("{preset: h100, gpus: 32}");
  const Team rail(bench.fabric, {0, 8, 16, 24}, true);
  CHECK(tightest_cut(rail, {Operation::broadcast, 1_GiB}).bandwidth == 50_GBps);
  // One message can leave by its own NIC and by the one on the receiver's rail, but arrives by one.
  const Cut message = tightest_cut(bench.world.team, {Operation::sendrecv, 1_GiB, 2, 13});
  CHECK(message.bandwidth == 50_GBps);
  CHECK(message.ranks == std::vector{13});
}

TEST_CASE("bounds hold at sizes where only symmetry makes them quick") {
  // Half of 16 x 16 x 4 sends a quarter of its data to the other, over 2 x 64 links.
  CHECK(best_algbw("{preset: ideal, gpus: 1024, fabric: {kind: torus, dimensions: [4, 16, 16]}}",
                   Operation::alltoall) == Approx(128 * 50.0 / 256));
  // A node with one NIC at a fifth and one dead must still take in all the other nodes' shards.
  CHECK(best_algbw(
            "{preset: h100, gpus: 4096, faults: [{nic: 3001, speed: 0.2}, {nic: 3002, speed: 0}]}",
            Operation::all_gather) == Approx(310.0 * 512 / 511));
}

TEST_CASE("on random graphs, nodes and faults the bound is the tightest of all cuts") {
  std::mt19937 random(5);
  int checked = 0;
  for (int trial = 0; trial < 120; ++trial) {
    const std::string cluster = test::random_graph_cluster(random, 7);
    const test::Bench bench(cluster);
    std::vector<topology::GpuId> gpus = bench.all_gpus();
    std::ranges::shuffle(gpus, random);
    gpus.resize(
        std::clamp<std::size_t>(2 + random() % 8, 2, std::min<std::size_t>(6, gpus.size())));
    CAPTURE(cluster, gpus);
    std::optional<Team> team;
    std::optional<EveryCut> every;
    try {
      every.emplace(team.emplace(bench.fabric, gpus, true));
    } catch (const RunError&) {
      continue;  // the faults cut a rank off
    }
    ++checked;
    for (const Collective& collective : one_of_each_operation(team->size(), random)) {
      CAPTURE(to_string(collective.operation), collective.pair_sizes != nullptr);
      const Cut cut = tightest_cut(*team, collective);
      CHECK(cut.bandwidth.bytes_per_second() / cut.volume ==
            Approx(1 / every->seconds(collective)));
      Rate named;
      for (const LinkId link : cut.links) named = named + bench.fabric.link(link).capacity;
      // Where every pair's size is nothing, there is no cut to name.
      CHECK(named / cut.bandwidth == Approx(cut.volume > 0 ? 1 : 0));
    }
  }
  CHECK(checked > 80);
}

}  // namespace weft::collectives
