#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/units.hpp"

namespace weft::collectives {

/// How a receiver learns that data is ready.
enum class Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr std::array all_protocols{Protocol::ll, Protocol::ll128, Protocol::simple};
inline constexpr std::array<std::string_view, 3> protocol_names{"ll", "ll128", "simple"};

/// One value for each protocol.
template <class T>
struct ByProtocol {
  T ll{};
  T ll128{};
  T simple{};

  constexpr const T& operator[](Protocol protocol) const {
    if (protocol == Protocol::simple) return simple;
    return protocol == Protocol::ll ? ll : ll128;
  }
};

/// Data over data and flags.
inline constexpr ByProtocol<double> payload_share{1.0 / 2, 15.0 / 16, 1};
/// A sender may fill so many slots of a connection's buffer before its receiver frees one.
inline constexpr int buffer_slots = 8;
/// The data that a connection's buffer holds, unless NCCL_BUFFSIZE enlarges Simple's.
inline constexpr ByProtocol<Bytes> default_buffer{256_KiB, 4'608'000_B, 4_MiB};

constexpr std::string_view to_string(Protocol protocol) {
  return protocol_names.at(static_cast<std::size_t>(protocol));
}

}  // namespace weft::collectives
