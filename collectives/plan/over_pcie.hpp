#pragma once

// What changes where the GPUs of a node reach each other over PCIe: NCCL opens few channels, and
// each is slow, since it waits for reads and writes of host memory or of a far GPU's.

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// How far the longest hop between two GPUs of a node goes over PCIe.
enum class PcieReach : std::uint8_t { none, one_socket, between_sockets };

/// Of the hops of the team's rings.
PcieReach pcie_reach(const Team& team);

/// What NCCL's search counts on between neighbours of a team that is joined by PCIe.
Rate pcie_budget(const Team& team);

/// Whether PCIe sets the number of the team's channels, which is then `pcie_channels`.
inline bool opens_few_channels(const Team& team, const Profile& profile) {
  return profile.generation != Generation::ideal && pcie_reach(team) != PcieReach::none;
}

int pcie_channels(const Team& team);

/// Adds PCIe's latency and limits to a phase's pace. It changes nothing if NVLink joins the GPUs.
void slow_over_pcie(const PhasePattern& phase, const Pricing& pricing, Pace& pace);

}  // namespace weft::collectives
