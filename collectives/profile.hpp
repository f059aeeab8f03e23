#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "collectives/protocol.hpp"
#include "core/units.hpp"

namespace weft {

class Field;

/// Which of the library's built-in tables applies. `ideal` has no overheads to weigh.
enum class Generation : std::uint8_t { ideal, ampere, hopper, blackwell };
inline constexpr std::array<std::string_view, 4> generation_names{"ideal", "ampere", "hopper",
                                                                  "blackwell"};

/// What a communication library really achieves on some hardware, as a few physical quantities.
struct Profile {
  Generation generation = Generation::ideal;
  /// Thread blocks for a collective inside one NVLink domain.
  int channels = 1;
  int nvls_channels = 1;

  /// From the call to the first byte, and from the last byte to completion.
  Time launch;
  /// For one step of a pipeline, beyond the wire's own latency.
  ByProtocol<Time> nvlink_hop;
  ByProtocol<Time> network_hop;
  /// What one thread block can forward.
  ByProtocol<Rate> channel_rate;
  /// What one thread block can copy in a step that sends nothing.
  Rate copy_rate;
  Rate p2p_channel_rate;
  /// For one pass through the NVSwitch's reduction.
  Time nvls_latency;

  /// Shares of a link's nominal rate.
  double nvlink_efficiency = 1;
  double network_efficiency = 1;
  double nvls_efficiency = 1;
  double tree_network_efficiency = 1;
};

Profile read_profile(const Field& section);

}  // namespace weft
