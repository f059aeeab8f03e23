#include "collectives/nccl/tuner.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "collectives/algorithms/heads.hpp"
#include "collectives/algorithms/point_to_point.hpp"
#include "collectives/algorithms/registry.hpp"

// The constants are those of NCCL 2.29 (src/graph/tuning.cc and search.cc), in its units:
// microseconds and GB/s. Some depend on the host's CPU, taken as in NVIDIA's DGX systems: AMD
// beside Ampere, and Intel since.

namespace weft::collectives {
namespace {

int floor_log2(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1;
}

/// On one node, on two, and on more.
using ByNodes = std::array<double, 3>;

struct GenerationTable {
  double nominal_nvlink;  // for which the next three hold
  int paths;              // that the search finds within one node
  double path_rate;
  double top_speed;  // that the search tries
  double ring_ll128_path_limit;
  ByNodes tree_ll128_path_limit;
  ByNodes tree_path_limit;
  ByNodes nvls_tree_path_limit;
  double nvls_efficiency;
  double proxy_overhead;
  std::array<double, 2> network_ll_limit;  // on two nodes, and on more
};

const GenerationTable& table_of(Generation generation) {
  static constexpr GenerationTable ampere{
      300, 12, 20, 40, 20, {20, 20, 20}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, 0.85, 2, {22.5, 19}};
  static constexpr GenerationTable hopper{
      450,  12, 30,        60, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5},
      0.85, 1,  {39, 20.4}};
  static constexpr GenerationTable blackwell{
      900, 16, 45, 90, 34.5, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 43.8}, 0.74, 1, {39, 20.4}};
  if (generation == Generation::ampere) return ampere;
  return generation == Generation::hopper ? hopper : blackwell;
}

/// NCCL distrusts trees in the middle sizes. In tenths, for each power of two from 64 B.
double tree_size_factor(Bytes size, Protocol protocol) {
  static constexpr ByProtocol<std::array<int, 23>> tenths{
      {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
      {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
      {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9}};
  const int octave = floor_log2(size.count()) - 6;
  return octave >= 0 && octave < 23 ? tenths[protocol].at(octave) / 10.0 : 1;
}

class Estimator {
 public:
  Estimator(const Team& team, const Collective& collective, const Profile& profile)
      : team_(team),
        collective_(collective),
        profile_(profile),
        table_(table_of(profile.generation)),
        ranks_(team.size()),
        nodes_(team.domain_count()),
        local_(team.largest_domain()),
        scale_(std::min(nodes_, 3) - 1),
        // Other links than the generation's own scale what the search finds.
        speedup_(team.fabric().cluster().nvlink_bandwidth / 1_GBps / table_.nominal_nvlink),
        nvlink_(table_.paths * table_.path_rate * speedup_),
        paths_(nodes_ == 1 ? table_.paths * speedup_ : search_paths(team, profile)),
        network_(0.96 * (team.rail_bandwidth() / 1_GBps) * team.rails()) {}

  /// In microseconds.
  [[nodiscard]] std::optional<double> time(const Algorithm& algorithm, Protocol protocol) const {
    if (!algorithm.implements(collective_.operation) || !algorithm.supports(protocol)) return {};
    if (protocol != Protocol::simple && only_simple()) return {};
    Estimate estimate{};
    if (&algorithm == &algorithms::ring()) estimate = ring(protocol);
    if (&algorithm == &algorithms::tree()) estimate = tree(protocol);
    if (&algorithm == &algorithms::nvls()) estimate = nvls();
    if (&algorithm == &algorithms::nvls_tree()) estimate = nvls_tree();
    if (&algorithm == &algorithms::collnet()) estimate = collnet();
    if (&algorithm == &algorithms::pat()) estimate = pat();
    if (estimate.bandwidth <= 0) return {};
    return estimate.latency + collective_.size.real() / (1000 * estimate.bandwidth);
  }

 private:
  struct Estimate {
    double latency;
    double bandwidth;  // size over time
  };

  /// AWS's plugin turns the other protocols off on its A100 nodes.
  [[nodiscard]] bool only_simple() const {
    return nodes_ > 1 && profile_.generation == Generation::ampere &&
           team_.fabric().cluster().transport == topology::Transport::efa;
  }
  [[nodiscard]] bool all_reduce() const { return collective_.operation == Operation::all_reduce; }
  [[nodiscard]] int steps() const {
    return has_root(collective_.operation) ? ranks_ : (all_reduce() ? 2 : 1) * (ranks_ - 1);
  }
  [[nodiscard]] double ll_limit() const {
    return nodes_ == 1 ? profile_.tuner_ll_limit / 1_GBps : table_.network_ll_limit.at(scale_ - 1);
  }
  /// A path through a node takes one NVLink hop fewer than the node has GPUs.
  [[nodiscard]] double bus(double network) const {
    if (nodes_ == 1) return nvlink_;
    return local_ == 1 ? network : std::min(network, nvlink_ * local_ / (local_ - 1));
  }

  static constexpr ByProtocol<double> tree_network_hop{5, 8.5, 14};

  [[nodiscard]] double ring_latency(Protocol protocol) const {
    constexpr ByProtocol<double> base{6.6, 14, 8.4};
    constexpr ByProtocol<double> local_hop{0.6, 1.9, 3.4};
    constexpr ByProtocol<double> network_hop{2.7, 4, 14};
    if (has_root(collective_.operation)) {
      return base[protocol] + (nodes_ == 1 ? local_hop[protocol] : ranks_ * network_hop[protocol]);
    }
    const int network_steps = (all_reduce() ? 2 : 1) * (nodes_ - 1);
    const double proxy = table_.proxy_overhead * (protocol == Protocol::simple ? 3 : 1);
    const double local = std::max(local_hop[protocol], nodes_ > 1 ? proxy : 0);
    const double remote = (local_ == 1 ? tree_network_hop : network_hop)[protocol];
    const bool plateau = nodes_ > 1 && all_reduce() && protocol == Protocol::simple &&
                         collective_.size >= 64_B * ranks_ * open_channels(team_, profile_);
    return (base[protocol] + (steps() - network_steps) * local + network_steps * remote) *
           (plateau ? 1.4 : 1);
  }

  [[nodiscard]] Estimate ring(Protocol protocol) const {
    const double simple = bus(network_);
    const ByProtocol<double> rate{std::min(simple / 2, ll_limit()),
                                  std::min(0.92 * simple, paths_ * table_.ring_ll128_path_limit),
                                  simple};
    return {ring_latency(protocol), rate[protocol] * ranks_ / steps()};
  }

  [[nodiscard]] Estimate tree(Protocol protocol) const {
    constexpr ByProtocol<double> base{6.8, 14, 8.4};
    constexpr ByProtocol<double> local_hop{0.6, 1.25, 4};
    // Two nodes exchange half of what an inner node of a larger tree does.
    const double simple = std::min(0.92 * bus(network_ * (nodes_ == 2 ? 2 : 1)),
                                   paths_ * table_.tree_path_limit.at(scale_));
    const ByProtocol<double> rate{std::min(simple / 3.8, ll_limit()),
                                  std::min(simple * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16),
                                           paths_ * table_.tree_ll128_path_limit.at(scale_)),
                                  simple};
    const double one_way =
        (local_ - 1) * local_hop[protocol] + floor_log2(nodes_) * tree_network_hop[protocol];
    return {base[protocol] + 2 * one_way,
            rate[protocol] / 2 * tree_size_factor(collective_.size, protocol)};
  }

  [[nodiscard]] int heads() const {
    return std::min(nodes_ == 1 ? ranks_ : team_.rails(), algorithms::most_heads);
  }

  /// Every head's path crosses every GPU's link once, and its own twice.
  [[nodiscard]] double nvls_rate(double head_limit) const {
    const double top = table_.top_speed * speedup_;
    const double path = std::min(top, 1.03 * nvlink_ / (heads() + 1));
    const double inside = path * table_.nvls_efficiency * (heads() - 1) / heads() *
                          (all_reduce() ? 2 : (local_ - 1.0) / local_);
    const double rate = heads() * std::min({inside, top, head_limit});
    return all_reduce() ? rate * ranks_ / steps() : rate;
  }

  [[nodiscard]] Estimate nvls() const {
    if (nodes_ == 1) return {25, nvls_rate(nvlink_)};
    return {25 + 18, nvls_rate(network_ / team_.rails())};
  }

  [[nodiscard]] Estimate nvls_tree() const {
    if (nodes_ == 1 || team_.rails() > algorithms::most_heads) return {};
    const double per_head = network_ / team_.rails() * (nodes_ == 2 ? 2 : 1);
    const bool distrusted = profile_.generation == Generation::blackwell && local_ <= 8;
    return {25 + 2 * floor_log2(nodes_) * 20.9,
            nvls_rate(std::min(per_head, table_.nvls_tree_path_limit.at(scale_))) *
                (distrusted ? tree_size_factor(collective_.size, Protocol::simple) : 1)};
  }

  [[nodiscard]] Estimate collnet() const {
    if (nodes_ == 1 || local_ > 8) return {};
    const double latency = 2 * (std::min(1, local_ - 1) * 3.7 + (local_ - 1) * 0.4) + 31;
    const double gpus_per_nic = static_cast<double>(local_) / team_.rails();
    if (!all_reduce()) return {latency, gpus_per_nic > 1 ? 0 : 0.9 * network_};
    const double share = profile_.generation == Generation::ampere ? 1 : 0.85;
    return {latency, bus(2 * network_) * share / (gpus_per_nic + 1)};
  }

  [[nodiscard]] Estimate pat() const {
    if (local_ > 1) return {};
    return {8 + 4 * floor_log2(nodes_) + 2.8 * ranks_, 0.75 * network_};
  }

  const Team& team_;
  const Collective& collective_;
  const Profile& profile_;
  const GenerationTable& table_;
  int ranks_;
  int nodes_;
  int local_;  // ranks in a node
  int scale_;  // index into ByNodes
  double speedup_;
  double nvlink_;
  double paths_;
  double network_;
};

/// With no latency to trade against, nothing beats the ring's volume.
bool is_tuned(const Team& team, const Collective& collective, const Profile& profile) {
  return profile.generation != Generation::ideal && team.size() > 1 &&
         !is_point_to_point(collective.operation);
}

}  // namespace

std::optional<Time> nccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  const Profile& profile) {
  if (!is_tuned(team, collective, profile)) return std::nullopt;
  const auto time = Estimator(team, collective, profile).time(algorithm, protocol);
  return time ? std::optional((1_us).scaled(*time)) : std::nullopt;
}

const Algorithm& nccl_algorithm(const Team& team, const Collective& collective,
                                std::optional<Protocol> protocol, const Profile& profile) {
  using namespace algorithms;
  if (is_point_to_point(collective.operation)) return direct();
  if (!is_tuned(team, collective, profile)) return ring();

  static const std::array tuned{&ring(), &tree(), &nvls(), &nvls_tree(), &collnet(), &pat()};
  const topology::Cluster& cluster = team.fabric().cluster();
  const bool sharp = cluster.fabric.sharp || team.domain_count() == 1;
  const Estimator estimator(team, collective, profile);
  const Algorithm* best = &ring();
  std::optional<double> least;
  for (const Algorithm* algorithm : tuned) {
    // The commonest obstacles, without the cost of putting them into words.
    if (!sharp && (algorithm == &nvls() || algorithm == &collnet())) continue;
    if (!cluster.nvls && (algorithm == &nvls() || algorithm == &nvls_tree())) continue;
    for (const Protocol each : all_protocols) {
      if (protocol.value_or(each) != each) continue;
      const auto time = estimator.time(*algorithm, each);
      if (time && (!least || time < least) && !algorithm->obstacle(team)) {
        best = algorithm;
        least = time;
      }
    }
  }
  return *best;
}

Protocol nccl_protocol(const Team& team, const Collective& collective, const Algorithm& algorithm,
                       const Profile& profile) {
  using namespace algorithms;
  if (&algorithm == &direct()) {
    return peer_channels(team, collective, message_size(team, collective), profile).protocol;
  }
  Protocol best = Protocol::simple;
  for (const Protocol protocol : all_protocols) {
    if (algorithm.supports(protocol)) best = protocol;  // Simple comes last
  }
  if (!is_tuned(team, collective, profile)) return best;

  const Estimator estimator(team, collective, profile);
  const Algorithm& model = &algorithm == &tree() ? tree() : ring();
  std::optional<double> least;
  for (const Protocol protocol : all_protocols) {
    const auto time = algorithm.supports(protocol) ? estimator.time(model, protocol) : std::nullopt;
    if (time && (!least || time < least)) {
      best = protocol;
      least = time;
    }
  }
  return best;
}

const Algorithm* inference_algorithm(const Team& team, const Collective& collective,
                                     const InferenceCosts& costs) {
  if (collective.operation != Operation::all_reduce || team.domain_count() > 1) return nullptr;
  if (team.size() < 2 || team.size() > 8) return nullptr;
  const int column = floor_log2(team.size() - 1);
  if (collective.size <= costs.one_shot_limit.at(column)) return &algorithms::one_shot();
  if (collective.size <= costs.two_shot_limit.at(column)) return &algorithms::two_shot();
  return nullptr;
}

}  // namespace weft::collectives
