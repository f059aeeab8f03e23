#include "collectives/rccl/estimate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "collectives/algorithms/registry.hpp"
#include "collectives/plan/over_pcie.hpp"

// The constants are those of RCCL's tuning models 5 (gfx942) and 6 (gfx950), in its units:
// microseconds and GB/s.

namespace weft::collectives {
namespace {

/// RCCL scales a bandwidth by these percentages, for each power of two from 64 B to 4 GiB.
using Trust = std::array<short, 27>;

constexpr Trust tree_ll{10,  10,  10, 10, 10, 10, 100, 100, 100, 100, 100, 60, 100, 90,
                        100, 100, 10, 10, 10, 10, 10,  10,  10,  10,  10,  10, 10};
constexpr Trust ring_ll{10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 100, 20, 100,
                        40, 40, 10, 20, 20, 10, 10, 10, 10, 10, 10, 10,  10};

constexpr ByProtocol<Trust> cdna3_tree{
    tree_ll, tree_ll, {10, 10, 10,  10,  10,  10,  10,  10, 10, 10, 10, 10, 10, 10,
                       10, 70, 100, 100, 100, 100, 100, 70, 70, 50, 60, 60, 60}};
constexpr ByProtocol<Trust> cdna3_ring{
    ring_ll, ring_ll, {10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10,  10,  10, 10,
                       10, 10, 10, 10, 10, 10, 10, 10, 70, 20, 100, 100, 100}};
constexpr ByProtocol<Trust> cdna4_tree{
    tree_ll,
    {10,  10,  10,  10,  10,  10,  100, 100, 100, 100, 100, 60, 100, 90,
     100, 100, 100, 100, 100, 200, 200, 100, 10,  90,  90,  10, 10},
    {10, 10, 10,  10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10,
     10, 70, 100, 10, 10, 10, 10, 10, 70, 15, 60, 10, 60}};
constexpr ByProtocol<Trust> cdna4_ring{ring_ll,
                                       {10, 10, 10, 10, 10, 10, 10, 10, 10,  10, 10, 100, 20, 100,
                                        40, 40, 10, 20, 10, 10, 10, 10, 550, 10, 10, 100, 100},
                                       {10, 10, 10, 10, 10, 10, 10, 10, 10,  10, 10, 10,  10, 10,
                                        10, 10, 10, 10, 10, 10, 90, 10, 100, 10, 60, 100, 100}};

constexpr ByProtocol<double> base_latency{12, 12, 17};
constexpr ByProtocol<double> pcie_hop{2.2, 2.2, 5.7};
constexpr ByProtocol<double> tree_network_hop{10.5, 10.5, 25};

struct Expected {
  double latency = 0;
  double bandwidth = 0;  // size over time
};

double trust_in(const Trust& trust, Bytes size) {
  const auto octave =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size.count()))) - 7;
  return trust.at(std::clamp(octave, 0, static_cast<int>(trust.size()) - 1)) / 100.0;
}

/// What all the paths through a node carry. RCCL counts on 48 GB/s of a link of 64 between GPUs,
/// and of a NIC of 50.
double bus_rate(const Team& team) {
  const Rate inside =
      std::min(team.wired_bandwidth(), team.fabric().cluster().nvlink_bandwidth) * 0.75;
  if (team.domain_count() == 1) return inside / 1_GBps;
  return std::min(inside, team.rail_bandwidth() * team.rails() * 0.96) / 1_GBps;
}

double ring_latency(const Team& team, Operation operation, Protocol protocol, int steps) {
  constexpr ByProtocol<double> xgmi_hop{0.8, 0.8, 2.1};
  constexpr ByProtocol<double> network_hop{9.5, 9.5, 320};
  const int nodes = team.domain_count();
  const bool simple = protocol == Protocol::simple;
  double local = (pcie_reach(team) == PcieReach::none ? xgmi_hop : pcie_hop)[protocol];
  if (has_root(operation)) {
    return steps * (nodes == 1 ? local : (simple ? tree_network_hop : network_hop)[protocol]);
  }
  // Beside an AMD CPU, the proxy is taken to need so long for each step.
  if (nodes > 1) local = std::max(local, simple ? 6.0 : 2.0);
  const double remote = (team.size() == nodes ? tree_network_hop : network_hop)[protocol];
  const int network_steps = (operation == Operation::all_reduce ? 2 : 1) * (nodes - 1);
  return (steps - network_steps) * local + network_steps * remote;
}

Expected of_ring(const Team& team, const Collective& collective, Protocol protocol,
                 Generation generation) {
  const int ranks = team.size();
  const bool rooted = has_root(collective.operation);
  const int steps =
      rooted ? ranks : (collective.operation == Operation::all_reduce ? 2 : 1) * (ranks - 1);
  double share = protocol == Protocol::simple ? 1 : 0.08;
  if (team.domain_count() > 1) {
    share *= trust_in((generation == Generation::cdna3 ? cdna3_ring : cdna4_ring)[protocol],
                      collective.size);
  } else if (rooted && protocol == Protocol::ll) {
    share *= 1.65;
  }
  return {ring_latency(team, collective.operation, protocol, steps),
          bus_rate(team) * share * ranks / steps};
}

Expected of_tree(const Team& team, Bytes size, Protocol protocol, Generation generation) {
  constexpr ByProtocol<double> xgmi_hop{0.9, 0.9, 2.3};
  const int nodes = team.domain_count();
  const bool simple = protocol == Protocol::simple;
  if (simple && nodes == 1) return {};
  const double local = (pcie_reach(team) == PcieReach::none ? xgmi_hop : pcie_hop)[protocol];
  const int chain = team.size() / nodes - 1;
  const double one_way = chain * local + std::floor(std::log2(nodes)) * tree_network_hop[protocol];
  const double simple_share = nodes == 2 ? 0.11 : 0.59;
  const double trust =
      trust_in((generation == Generation::cdna3 ? cdna3_tree : cdna4_tree)[protocol], size);
  return {2 * one_way, bus_rate(team) * (simple ? simple_share : 0.06) * trust / 2};
}

}  // namespace

std::optional<Time> rccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  Generation generation) {
  if (!algorithm.implements(collective.operation)) return std::nullopt;
  if (protocol == Protocol::ll128 && pcie_reach(team) != PcieReach::none) return std::nullopt;
  Expected expected;
  if (&algorithm == &algorithms::ring()) expected = of_ring(team, collective, protocol, generation);
  if (&algorithm == &algorithms::tree())
    expected = of_tree(team, collective.size, protocol, generation);
  if (!(expected.bandwidth > 0)) return std::nullopt;
  return (1_us).scaled(base_latency[protocol] + expected.latency +
                       collective.size.real() / (1000 * expected.bandwidth));
}

}  // namespace weft::collectives
