#include "collectives/nccl/estimator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "collectives/algorithms/heads.hpp"
#include "collectives/algorithms/registry.hpp"

// The constants are those of NCCL 2.29.7, in its units: microseconds and GB/s. Some depend on the
// host's CPU, taken as in NVIDIA's own systems: AMD beside Ampere, Grace where an NVLink domain
// spans nodes, and otherwise Intel.

namespace weft::collectives {
namespace {

int floor_log2(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1;
}

/// On one node, on two, and on more.
using ByNodes = std::array<double, 3>;

struct GenerationTable {
  // The most that one path is trusted with.
  double ring_ll128_limit;
  ByNodes tree_ll128_limit;
  ByNodes tree_limit;
  ByNodes nvls_tree_limit;
  double nvls_efficiency;
  double proxy_overhead;
  std::array<double, 2> network_ll_limit;  // on two nodes, and on more
};

const GenerationTable& table_of(Generation generation) {
  static constexpr GenerationTable ampere{20, {20, 20, 20}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, 0,
                                          2,  {22.5, 19}};
  static constexpr GenerationTable hopper{
      36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, 0.85, 1, {39, 20.4}};
  static constexpr GenerationTable blackwell{
      40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 43.8}, 0.74, 1, {39, 20.4}};
  if (generation == Generation::ampere) return ampere;
  return generation == Generation::hopper ? hopper : blackwell;
}

double ring_ll128_limit(const Profile& profile, int nodes) {
  if (profile.generation == Generation::blackwell && profile.nccl_release == NcclRelease::v2_29_2) {
    return nodes == 2 ? 34.6 : 34.5;
  }
  return table_of(profile.generation).ring_ll128_limit;
}

/// NCCL distrusts trees in the middle sizes: those of the first `octaves` powers of two from 64 B.
double tree_size_factor(Bytes size, Protocol protocol, int octaves) {
  static constexpr ByProtocol<std::array<int, 24>> tenths{
      {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 10},
      {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10, 10},
      {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9, 9}};
  const int octave = floor_log2(size.count()) - 6;
  return octave >= 0 && octave < octaves ? tenths[protocol].at(octave) / 10.0 : 1;
}

constexpr ByProtocol<double> tree_network_hop{5, 8.5, 14};
constexpr double nvswitch_hop = 25;

}  // namespace

Estimator::Estimator(const Team& team, const Collective& collective, const Profile& profile)
    : team_(team),
      collective_(collective),
      profile_(profile),
      search_(team, profile.generation),
      rings_(search_.ring()),
      trees_(search_.tree(rings_.count)),
      ranks_(team.size()),
      nodes_(team.domain_count()),
      local_(static_cast<double>(ranks_) / nodes_),
      scale_(std::min(nodes_, 3) - 1) {}

bool Estimator::enables(Protocol protocol) const {
  if (protocol == Protocol::simple) return true;
  // PCIe may split LL128's stores of 128 bytes.
  if (protocol == Protocol::ll128 && !search_.has_nvlink()) return false;
  // AWS's plugin leaves only Simple on its A100 nodes.
  return nodes_ == 1 || profile_.generation != Generation::ampere ||
         team_.fabric().cluster().transport != topology::Transport::efa;
}

std::optional<double> Estimator::time(const Algorithm& algorithm, Protocol protocol) const {
  if (!algorithm.implements(collective_.operation) || !algorithm.supports(protocol)) return {};
  Estimate estimate;
  if (&algorithm == &algorithms::ring()) estimate = ring(protocol);
  if (&algorithm == &algorithms::tree()) estimate = tree(protocol);
  if (&algorithm == &algorithms::nvls()) estimate = nvls();
  if (&algorithm == &algorithms::nvls_tree()) estimate = nvls_tree();
  if (&algorithm == &algorithms::collnet()) estimate = collnet();
  if (&algorithm == &algorithms::pat()) estimate = pat();
  if (!(estimate.bandwidth > 0)) return {};
  return estimate.latency + collective_.size.real() / (1000 * estimate.bandwidth);
}

int Estimator::steps() const {
  return has_root(collective_.operation) ? ranks_ : (all_reduce() ? 2 : 1) * (ranks_ - 1);
}

double Estimator::ll_limit() const {
  if (nodes_ == 1) return profile_.tuner_ll_limit / 1_GBps;
  return table_of(profile_.generation).network_ll_limit.at(scale_ - 1);
}

/// Two nodes exchange half of what an inner node of a larger tree does, so their NICs do not count.
double Estimator::bus(const Paths& paths) const {
  return paths.count * (nodes_ <= 2 ? paths.inside : paths.across);
}

double Estimator::tree_hop(Protocol protocol) const {
  constexpr ByProtocol<double> nvlink{0.6, 1.25, 4};
  constexpr ByProtocol<double> pcie{1, 1.9, 4};
  return (search_.has_nvlink() ? nvlink : pcie)[protocol];
}

double Estimator::ring_latency(Protocol protocol, bool same_order) const {
  constexpr ByProtocol<double> base{6.6, 14, 8.4};
  constexpr ByProtocol<double> nvlink_hop{0.6, 1.9, 3.4};
  constexpr ByProtocol<double> pcie_hop{1, 2.5, 5.7};
  constexpr ByProtocol<double> network_hop{2.7, 4, 14};
  const bool simple = protocol == Protocol::simple;
  const double local_hop = (search_.has_nvlink() ? nvlink_hop : pcie_hop)[protocol];
  if (has_root(collective_.operation)) {
    // Where all channels have one order, NCCL expects successive calls to hide all hops but one.
    if (nodes_ > 1) return base[protocol] + (same_order ? 1 : ranks_) * network_hop[protocol];
    if (same_order) return base[protocol] + local_hop;
    return base[protocol] + ranks_ * (simple ? tree_hop(protocol) : local_hop);
  }
  const int network_steps = (all_reduce() ? 2 : 1) * (nodes_ - 1);
  const double proxy = table_of(profile_.generation).proxy_overhead * (simple ? 3 : 1);
  const double local = std::max(local_hop, nodes_ > 1 ? proxy : 0);
  const double remote = (ranks_ == nodes_ ? tree_network_hop : network_hop)[protocol];
  const bool plateau = nodes_ > 1 && all_reduce() && simple &&
                       collective_.size >= 64_B * ranks_ * open_channels(team_, profile_);
  return (base[protocol] + (steps() - network_steps) * local + network_steps * remote) *
         (plateau ? 1.4 : 1);
}

Estimator::Estimate Estimator::ring(Protocol protocol) const {
  const double simple = bus(rings_);
  const ByProtocol<double> rate{
      std::min(simple / 2, ll_limit()),
      std::min(0.92 * simple, rings_.count * ring_ll128_limit(profile_, nodes_)), simple};
  return {ring_latency(protocol, rings_.same_order), rate[protocol] * ranks_ / steps()};
}

Estimator::Estimate Estimator::tree(Protocol protocol) const {
  constexpr ByProtocol<double> base{6.8, 14, 8.4};
  const GenerationTable& table = table_of(profile_.generation);
  const double simple = std::min(0.92 * bus(trees_), trees_.count * table.tree_limit.at(scale_));
  const ByProtocol<double> rate{std::min(simple / 3.8, ll_limit()),
                                std::min(simple * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16),
                                         trees_.count * table.tree_ll128_limit.at(scale_)),
                                simple};
  const double one_way = (std::floor(local_) - 1) * tree_hop(protocol) +
                         floor_log2(nodes_) * tree_network_hop[protocol];
  const double trust =
      (search_.balances_trees() ? 1 : 0.85) * tree_size_factor(collective_.size, protocol, 23);
  return {base[protocol] + 2 * one_way, rate[protocol] / 2 * trust};
}

double Estimator::nvls_rate(const Paths& heads, double head_limit) const {
  // An all-reduce reduces and multicasts at once.
  const double inside = heads.inside * table_of(profile_.generation).nvls_efficiency *
                        (heads.count - 1) / heads.count * (all_reduce() ? 2 : 1 - 1 / local_);
  const double rate = heads.count * std::min(inside, head_limit);
  return all_reduce() ? rate * ranks_ / steps() : rate;
}

Estimator::Estimate Estimator::nvls() const {
  const Paths heads = search_.nvls();
  return {nvswitch_hop + (nodes_ > 1 ? 18 : 0), nvls_rate(heads, heads.across)};
}

Estimator::Estimate Estimator::nvls_tree() const {
  // Nothing in the source rules out more NICs than heads, but both pairs of NVL72 racks that were
  // measured ran a tree or a ring at every size.
  if (nodes_ == 1 || team_.rails() > algorithms::most_heads) return {};
  const Paths heads = search_.nvls();
  const double head_limit = std::min(heads.across * (nodes_ == 2 ? 2 : 1),
                                     table_of(profile_.generation).nvls_tree_limit.at(scale_));
  const bool distrusted = profile_.generation == Generation::blackwell &&
                          team_.fabric().cluster().nodes_per_domain == 1;  // beside an x86
  const double trust = distrusted ? tree_size_factor(collective_.size, Protocol::simple, 24) : 1;
  return {nvswitch_hop + 2 * floor_log2(nodes_) * 20.9, nvls_rate(heads, head_limit) * trust};
}

Estimator::Estimate Estimator::collnet() const {
  if (nodes_ == 1) return {};
  const Paths heads = search_.collnet();
  const double others = std::floor(local_) - 1;
  const double latency = 2 * (std::min(1.0, others) * 3.7 + others * 0.4) +
                         (ranks_ == nodes_ ? tree_network_hop.simple : 31);
  if (!all_reduce()) return {latency, local_ * std::min(heads.inside, 0.9 * heads.across)};
  const double share = profile_.generation == Generation::ampere ? 1 : 0.85;
  return {latency, heads.count * heads.inside * share / (local_ / heads.count + 1)};
}

Estimator::Estimate Estimator::pat() const {
  if (ranks_ > nodes_) return {};
  return {8 + 4 * floor_log2(nodes_) + 2.8 * ranks_, 0.75 * bus(trees_)};
}

}  // namespace weft::collectives
