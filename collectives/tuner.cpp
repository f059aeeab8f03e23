#include "collectives/tuner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "collectives/algorithms/registry.hpp"

// The constants are those of NCCL 2.29, in its units: microseconds and GB/s.

namespace weft {
namespace {

struct Estimate {
  double latency;
  double bandwidth;  // size over time
};

struct GenerationTable {
  int paths;  // that the search finds within one node
  double path_rate;
  double ll_limit;
  double ring_ll128_path_limit;
  std::array<double, 3> tree_path_limit;  // on one node, two, more
  double nvls_efficiency;
};

GenerationTable table_of(Generation generation) {
  if (generation == Generation::ampere) return {12, 20, 87.7, 20, {24, 23.6, 17.8}, 0};
  if (generation == Generation::hopper) return {12, 30, 141, 36.7, {38.7, 41.4, 36}, 0.85};
  return {16, 45, 282, 34.5, {70, 42.8, 24}, 0.74};
}

/// NCCL distrusts trees in the middle sizes; most of all around 512 KiB.
double tree_size_factor(Bytes size) {
  const double octaves = std::abs(std::log2(std::max(size.real(), 1.0)) - 19);
  return std::min(1.0, 0.5 + 0.06 * octaves);
}

class Estimator {
 public:
  Estimator(const Team& team, const Collective& collective, Protocol protocol,
            Generation generation)
      : table_(table_of(generation)),
        collective_(collective),
        protocol_(protocol),
        ranks_(team.size()),
        nodes_(team.domain_count()),
        paths_(nodes_ == 1 ? table_.paths : 2 * team.rails()),
        bus_(table_.paths * table_.path_rate) {
    if (nodes_ > 1) bus_ = std::min(bus_, 0.96 * (team.network_bandwidth() / 1_GBps));
  }

  [[nodiscard]] Estimate ring() const {
    constexpr ByProtocol<double> base{6.6, 14, 8.4};
    constexpr ByProtocol<double> local_hop{0.6, 1.9, 3.4};
    constexpr ByProtocol<double> network_hop{2.7, 4, 14};
    const int passes = collective_.operation == Operation::all_reduce ? 2 : 1;
    const int steps = passes * (ranks_ - 1);
    const int network_steps = passes * (nodes_ - 1);
    const double local = std::max(local_hop[protocol_], nodes_ > 1 ? 1.0 : 0.0);
    double latency =
        base[protocol_] + (steps - network_steps) * local + network_steps * network_hop[protocol_];
    if (nodes_ > 1 && passes == 2 && protocol_ == Protocol::simple) latency *= 1.4;

    const ByProtocol<double> bus{std::min(bus_ / 2, ll_limit()),
                                 std::min(0.92 * bus_, paths_ * table_.ring_ll128_path_limit),
                                 bus_};
    return {latency, bus[protocol_] * ranks_ / steps};
  }

  [[nodiscard]] Estimate tree() const {
    constexpr ByProtocol<double> base{6.8, 14, 8.4};
    constexpr ByProtocol<double> local_hop{0.6, 1.25, 4};
    constexpr ByProtocol<double> network_hop{5, 8.5, 14};
    const int levels = static_cast<int>(std::bit_width(static_cast<unsigned>(nodes_))) - 1;
    const int chain = ranks_ / nodes_ - 1;
    const double limit = paths_ * table_.tree_path_limit.at(std::min(nodes_, 3) - 1);
    const double simple = std::min(0.92 * bus_, limit);
    const ByProtocol<double> bus{std::min(simple / 3.8, ll_limit()),
                                 simple * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16), simple};
    return {base[protocol_] + 2 * (chain * local_hop[protocol_] + levels * network_hop[protocol_]),
            bus[protocol_] / 2 * tree_size_factor(collective_.size)};
  }

  /// Each of the n GPUs has its n-th summed at the rate of one path.
  [[nodiscard]] Estimate nvls() const {
    const double bus = bus_ * table_.nvls_efficiency * std::min(ranks_, 8) / 6;
    return {25, bus * ranks_ / (2 * (ranks_ - 1))};
  }

 private:
  [[nodiscard]] double ll_limit() const {
    if (nodes_ == 1) return table_.ll_limit;
    return nodes_ == 2 ? 39 : 20;
  }

  GenerationTable table_;
  const Collective& collective_;
  Protocol protocol_;
  int ranks_;
  int nodes_;
  int paths_;
  double bus_;
};

}  // namespace

std::optional<Time> nccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  Generation generation) {
  if (&algorithm == &algorithms::direct()) {
    // Sends and receives bypass the tuner.
    const bool all_pairs = collective.operation == Operation::alltoall;
    const bool small = generation != Generation::ideal &&
                       collective.size <= 16_KiB * (all_pairs ? team.size() : 1);
    return protocol == (small ? Protocol::ll : Protocol::simple) ? std::optional(Time())
                                                                 : std::nullopt;
  }
  if (generation == Generation::ideal || team.size() == 1) {
    // With no latency to trade against, nothing beats the ring's volume.
    const bool best = &algorithm == &algorithms::ring() && protocol == Protocol::simple;
    return best ? std::optional(Time()) : std::nullopt;
  }

  const Estimator estimator(team, collective, protocol, generation);
  Estimate estimate{};
  if (&algorithm == &algorithms::ring()) estimate = estimator.ring();
  if (&algorithm == &algorithms::tree()) estimate = estimator.tree();
  if (&algorithm == &algorithms::nvls()) estimate = estimator.nvls();
  if (estimate.bandwidth == 0) return std::nullopt;
  return (1_us).scaled(estimate.latency) +
         transfer_time(collective.size, 1_GBps * estimate.bandwidth);
}

}  // namespace weft
