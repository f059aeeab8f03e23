#include "collectives/nccl/tuner.hpp"

#include <array>
#include <bit>

#include "collectives/algorithms/point_to_point.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/nccl/estimator.hpp"
#include "collectives/plan/over_pcie.hpp"
#include "collectives/rccl/estimate.hpp"

namespace weft::collectives {
namespace {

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
  if (is_amds(profile.generation))
    return rccl_estimate(team, collective, algorithm, protocol, profile.generation);
  const Estimator estimator(team, collective, profile);
  if (!estimator.enables(protocol)) return std::nullopt;
  const auto time = estimator.time(algorithm, protocol);
  return time ? std::optional((1_us).scaled(*time)) : std::nullopt;
}

const Algorithm& nccl_algorithm(const Team& team, const Collective& collective,
                                std::optional<Protocol> protocol, const Profile& profile) {
  using namespace algorithms;
  if (is_point_to_point(collective.operation)) return direct();
  if (!is_tuned(team, collective, profile)) return ring();

  // In NCCL's order, which settles ties.
  static const std::array tuned{&tree(), &ring(), &collnet(), &nvls(), &nvls_tree(), &pat()};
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
      if (protocol ? each != *protocol : !estimator.enables(each)) continue;
      const auto time = estimator.time(*algorithm, each);
      if (time && (!least || time < least) &&
          !why_not(*algorithm, team, collective.operation, each)) {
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
    if (!algorithm.supports(protocol) || !estimator.enables(protocol)) continue;
    const auto time = estimator.time(model, protocol);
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
  // Over PCIe the engines trust their own kernels with no more than a pair.
  if (team.size() > 2 && pcie_reach(team) != PcieReach::none) return nullptr;
  const auto column = std::bit_width(static_cast<unsigned>(team.size() - 1)) - 1;
  if (collective.size <= costs.one_shot_limit.at(column)) return &algorithms::one_shot();
  if (collective.size <= costs.two_shot_limit.at(column)) return &algorithms::two_shot();
  return nullptr;
}

}  // namespace weft::collectives
