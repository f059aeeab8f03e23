#pragma once

#include <cstdint>
#include <vector>

#include "core/units.hpp"

namespace weft::topology {

/// An order of GPUs, as positions in a list of them.
using GpuRing = std::vector<int>;

/// How the rings through an NVLink domain may reach the other domains.
enum class Passage : std::uint8_t {
  none,      ///< They stay inside.
  own_nics,  ///< The last GPU sends by its own NICs.
  relayed,   ///< It sends over NVLink to the first GPU's NICs (PXN), unless its own carry more.
  /// The same, but for an odd number of domains: a ring that changes rails in each cannot close
  /// without crossing between two rails.
  relayed_odd,
};

/// The orders in which channels visit some GPUs of a domain, each carrying as much as the others.
/// Across domains each starts at the GPU that receives, and the first ones have different NICs.
struct DomainRings {
  std::vector<GpuRing> orders;
  /// Whether they leave by the first GPU's NICs, rather than the last one's.
  bool relayed = false;
  /// What the links between the GPUs let them carry together. Unlimited with an NVSwitch.
  Rate inside = Rate::unlimited();
  /// The same for the NICs.
  Rate nics = Rate::unlimited();
};

}  // namespace weft::topology
