#include "collectives/nccl/search.hpp"

#include <algorithm>
#include <array>

#include "collectives/algorithms/heads.hpp"
#include "collectives/plan/over_pcie.hpp"

namespace weft::collectives {
namespace {

using topology::NvlinkWiring;

/// NCCL counts 24 GB/s for a PCIe link of 32.
constexpr double pcie_share = 0.75;
/// The steps after which it gives up on paths that all have one order.
constexpr int same_order_patience = 256;

struct NvlinkBudget {
  double nominal;
  double budget;
};

NvlinkBudget nvlink_budget(Generation generation) {
  if (generation == Generation::ampere) return {300, 12 * 20};
  return generation == Generation::hopper ? NvlinkBudget{450, 18 * 20.6}
                                          : NvlinkBudget{900, 18 * 40.1};
}

std::span<const double> speeds_tried(Generation generation, bool networked) {
  static constexpr std::array<double, 13> ampere{40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3};
  static constexpr std::array<double, 11> hopper{60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3};
  static constexpr std::array<double, 12> blackwell{90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18};
  static constexpr std::array<double, 19> ampere_across{48, 30, 28, 24, 20, 18,  15,  12,   10,  9,
                                                        7,  6,  5,  4,  3,  2.4, 1.2, 0.24, 0.12};
  static constexpr std::array<double, 17> hopper_across{48, 45, 42, 40, 30,  24,  22,   20,  17.5,
                                                        15, 12, 6,  3,  2.4, 1.2, 0.24, 0.12};
  static constexpr std::array<double, 19> blackwell_across{
      96, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12};
  using List = std::span<const double>;
  if (generation == Generation::ampere) return networked ? List(ampere_across) : List(ampere);
  if (generation == Generation::hopper) return networked ? List(hopper_across) : List(hopper);
  return networked ? List(blackwell_across) : List(blackwell);
}

/// What one GPU can send over NVLink to `peers` others of its node; zero if the links make no ring.
Rate nvlink_to(const topology::NodeSpec& node, int peers) {
  if (node.nvlink == NvlinkWiring::switched) return node.nvlink_bandwidth;
  const double share = std::min(1.0, static_cast<double>(peers) / (node.gpus_per_node - 1));
  if (node.nvlink == NvlinkWiring::mesh) return node.nvlink_bandwidth * share;
  int count = 0;
  double sum = 0;
  for (const topology::NodeLink& link : node.links) {
    if (!link.is_nvlink()) continue;
    ++count;
    sum += link.bandwidth / 1_GBps;
  }
  const bool ring = count >= (node.gpus_per_node == 2 ? 1 : node.gpus_per_node);
  return ring ? 1_GBps * (2 * sum / node.gpus_per_node * share) : Rate();
}

/// The second GPU must reach the first one's NIC. Only Ampere goes through the CPUs for that.
bool balances_tree(const Team::Domain& domain, Generation generation) {
  return domain.size() > (generation == Generation::ampere ? 1 : std::ssize(domain.heads));
}

/// Rounding must not lose a path that just fits.
constexpr double budget_slack = 1 + 1e-9;

int fitting(double budget, double speed) {
  return static_cast<int>(std::min(budget * budget_slack / speed, 1e6));
}

}  // namespace

PathSearch::PathSearch(const Team& team, Generation generation)
    : generation_(generation),
      networked_(team.domain_count() > 1),
      local_(team.largest_domain()),
      rails_(team.rails()),
      switched_(team.fabric().cluster().nvlink == NvlinkWiring::switched),
      speeds_(speeds_tried(generation, networked_)) {
  const topology::Cluster& cluster = team.fabric().cluster();
  const double pcie = pcie_share * (cluster.pcie_bandwidth / 1_GBps);
  const double nvlink = nvlink_to(cluster, std::max(local_ - 1, 1)) / 1_GBps;
  const auto [nominal, budget] = nvlink_budget(generation);
  has_nvlink_ = local_ == 1 || nvlink > 0;
  balances_trees_ = !networked_ || std::ranges::all_of(team.domains(), [&](const auto& domain) {
    return balances_tree(domain, generation);
  });
  speedup_ = nvlink / nominal;
  gpu_ = nvlink > 0 ? budget * speedup_ : pcie_budget(team) / 1_GBps;

  const double nic = std::min(cluster.nic_bandwidth, cluster.pcie_bandwidth) / 1_GBps;
  rail_ = team.rail_bandwidth() / 1_GBps * std::min(1.0, pcie / nic);
}

/// The first speed within `limit`. Links that are slower than all of them count as they are.
double PathSearch::fastest(double limit, double scale) const {
  const auto found = std::ranges::find_if(
      speeds_, [&](double speed) { return speed * scale <= limit * budget_slack; });
  return found == speeds_.end() ? limit : *found * scale;
}

/// A second pass raises one of a path's two speeds, until it is twice the other.
double PathSearch::raised(double speed, double limit, double scale) const {
  double result = speed;
  for (auto next = speeds_.rbegin(); next != speeds_.rend() && result < 2 * speed; ++next) {
    if (*next * scale <= limit * budget_slack) result = std::max(result, *next * scale);
  }
  return result;
}

int PathSearch::rings_at(double speed) const {
  int count = fitting(gpu_, speed);
  if (!networked_) return count;
  const int by_network = rails_ * fitting(rail_, speed);
  if (local_ == 1) return by_network;
  // A GPU does not forward the paths that leave by its own NIC.
  if (rails_ >= local_) count += count / (local_ - 1);
  return std::min(count, by_network);
}

Paths PathSearch::ring() const {
  // Faster NVLinks than NCCL knows of get more paths than it allows.
  const int most = std::max(32, static_cast<int>(std::min(16 * speedup_, 1e6)));
  const double first = fastest(!networked_ ? gpu_ : local_ == 1 ? rail_ : std::min(gpu_, rail_));
  int count = std::min(rings_at(first), most);
  double speed = first;
  for (const double lower : speeds_) {
    if (lower >= first) continue;
    if (count == most || lower <= 0.49 * speed || (networked_ && count * speed >= gpu_)) break;
    const int more = std::min(rings_at(lower), most);
    if (more * lower > count * speed * budget_slack) {
      count = more;
      speed = lower;
    }
  }
  const bool one_order = networked_ ? rails_ == 1 : switched_ || !has_nvlink_ || local_ == 2;
  const bool same_order = one_order && count * (local_ + 1) <= same_order_patience;
  // Fast paths are split in two, since one thread block could not fill them.
  const bool plenty = generation_ != Generation::ampere && speed < 50 && count > 4;
  if (speed >= 25 && !plenty && count < most) {
    count = std::min(2 * count, most);
    speed /= 2;
  }
  return {count, speed, speed, same_order};
}

Paths PathSearch::tree(int count) const {
  // The last GPU of a chain forwards nothing.
  const int ends = !networked_ || rails_ >= local_ ? count / local_ : 0;
  const double inside = local_ == 1 ? speeds_.front() : gpu_ / (count - ends);
  if (!networked_) return {count, fastest(inside), fastest(inside)};
  const int on_a_rail = (count + rails_ - 1) / rails_;
  const double across = fastest(std::min(inside, rail_ / on_a_rail));
  return {count, raised(across, inside), across};
}

Paths PathSearch::nvls() const {
  // Each head's path crosses every GPU's link once, and its own twice. A head has only one path, so
  // on other NVLinks than the generation's the speeds are scaled.
  const int heads = std::min(networked_ ? rails_ : local_, algorithms::most_heads);
  const double scale = networked_ ? std::max(1.0, speedup_) : speedup_;
  const double outside = networked_ ? rail_ : gpu_;
  const double inside = fastest(std::min(gpu_ / (heads + 1), outside), scale);
  return {heads, inside, raised(inside, outside, scale)};
}

Paths PathSearch::collnet() const {
  // A GPU exchanges a whole path as a head, and a share of each other head's.
  const double load = 1 + (rails_ - 1.0) / std::max(local_ - 1, 1);
  const double inside = local_ == 1 ? speeds_.front() : gpu_ / load;
  const double across = fastest(std::min(inside, rail_));
  return {rails_, raised(across, inside), across};
}

}  // namespace weft::collectives
