#pragma once

// What the little that a topology file says of a GPU implies for its links.

#include <optional>
#include <string_view>

#include "core/presets.hpp"
#include "core/units.hpp"

namespace weft::topology {

/// No GPU but the A100 has this many.
inline constexpr int ampere_links = 12;

struct GpuLinks {
  /// Those that it has whatever the machine. A card, whose bridges are optional, has none.
  int links = 0;
  Rate link_rate;  ///< Of one, in one direction.
  /// Empty if none is of its generation.
  std::string_view preset;
  bool switches_reduce = false;
};

/// By the PCI device id, such as "0x2330", or else by the compute capability, such as 90.
std::optional<GpuLinks> nvidia_links(std::string_view device, std::optional<int> sm);

/// By the PCI device id, or else by RCCL's `gcn`, such as "gfx942", or else by its `sm`, the
/// compute units.
std::optional<GpuLinks> amd_links(std::string_view device, std::string_view gcn, int compute_units);

/// One NVLink of a cluster preset's GPU.
Rate nvlink_rate(const Preset& preset);

}  // namespace weft::topology
