#pragma once

#include <string>

#include "topology/fabric.hpp"

namespace weft::topology {

/// Links are reported by tier, numbered from the GPUs outwards: NVLink, PCIe, the NICs' cables,
/// then those between switches, and last those to the borders and between the sites.
inline constexpr int nvlink_tier = 0;
inline constexpr int pcie_tier = 1;
inline constexpr int nic_tier = 2;
inline constexpr int first_switch_tier = 3;

int tier_of(const Fabric& fabric, LinkId id);
/// "nvlink", "nic", "leaf-spine".
std::string tier_name(const Fabric& fabric, int tier);

}  // namespace weft::topology
