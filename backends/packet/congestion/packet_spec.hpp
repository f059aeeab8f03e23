#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/packet/congestion/congestion_control.hpp"
#include "topology/cluster.hpp"

namespace weft::backends {

enum class FlowControl : std::uint8_t { credits, pfc, none };
inline constexpr std::array<std::string_view, 3> flow_control_names{"credits", "pfc", "none"};

/// Random early marking. The chance rises from nothing at `min` to `probability` at `max`, and
/// beyond that every packet is marked. Both are for each cable.
struct EcnSpec {
  Bytes min;
  Bytes max;
  double probability = 0;
};

/// The settings of one link, for each of its cables and lanes.
struct PortSpec {
  /// Where it enters a switch, or without flow control where it leaves one.
  Bytes buffer;
  /// The rate for which PFC keeps headroom in it.
  Rate rate;
  /// Of the queue where it leaves a switch.
  EcnSpec ecn;
};

/// How the NICs and switches handle packets: the section `cluster.packets`. What is left empty here
/// is `auto` there, and follows each link or path.
struct PacketSpec {
  Bytes mtu;
  Bytes header;
  /// Bytes on the wire over those of the transport's usual packets, whose headers a calibrated
  /// efficiency already counts. It is at least 1.
  double header_excess = 1;
  std::optional<Bytes> buffer;
  /// The transport's, which suits short cables.
  Bytes usual_buffer;
  FlowControl flow_control = FlowControl::credits;
  /// A packet moves up one virtual lane at each switch, which breaks cycles of waiting.
  int lanes = 1;
  /// Without flow control: the silence after which a sender goes back.
  std::optional<Time> timeout;

  /// Null for none. Switches then mark nothing.
  const CongestionScheme* scheme = nullptr;
  CongestionScheme::Maker make_control;
  std::optional<Bytes> mark_from;
  std::optional<Bytes> mark_all_above;
  double mark_probability = 0;

  /// The buffer's place in the scenario, for messages.
  std::string where;

  /// The largest on the wire.
  [[nodiscard]] Bytes packet() const { return mtu + header; }
  [[nodiscard]] bool lossless() const { return flow_control != FlowControl::none; }
  /// What can still arrive over a link after its far end has asked it to stop.
  [[nodiscard]] Bytes headroom(Rate capacity, Time latency) const;
  /// Two packets more, so that a link is not stopped by the one passing through.
  [[nodiscard]] Bytes least_buffer(Rate capacity, Time latency) const {
    return headroom(capacity, latency) + 2 * packet();
  }
  /// For a cable of this rate and latency.
  [[nodiscard]] PortSpec port(Rate capacity, Time latency) const;
  /// For a connection with this round trip when every queue is empty.
  [[nodiscard]] Time timeout_over(Time round_trip) const;
};

const KeyTable& packet_keys();

/// The defaults follow the cluster's transport; an `ideal` one has no headers. Adds to `warnings`
/// the keys that can have no effect.
PacketSpec read_packet_spec(const Field& section, const topology::Cluster& cluster, bool ideal,
                            std::vector<std::string>& warnings);

}  // namespace weft::backends
