#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string_view>

#include "core/units.hpp"

namespace weft::inline core {
class Field;
class KeyTable;
}  // namespace weft::inline core

namespace weft::backends {

/// What a sender may do. Sizes and rates here are on the wire, headers included.
struct Allowance {
  Rate rate = Rate::unlimited();
  /// The most that may be unacknowledged. One packet always may.
  Bytes window = Bytes(std::numeric_limits<std::int64_t>::max());
};

/// What comes back to a sender about one of its packets.
struct Feedback {
  Time now;
  Time round_trip;
  /// Acknowledged for the first time.
  Bytes acknowledged;
  /// A switch set its ECN bit.
  bool marked = false;
};

/// The congestion control of one queue pair.
class CongestionControl {
 public:
  CongestionControl() = default;
  CongestionControl(const CongestionControl&) = delete;
  CongestionControl& operator=(const CongestionControl&) = delete;
  virtual ~CongestionControl() = default;

  /// Asked before each packet, and after each of the calls below.
  virtual Allowance allowance(Time now) = 0;
  virtual void on_sent(Time /*now*/, Bytes /*size*/) {}
  virtual void on_feedback(const Feedback& feedback) = 0;
  /// The sender is going back to send packets again.
  virtual void on_loss(Time /*now*/) {}
};

/// What a queue pair knows of its path when it opens.
struct PathFacts {
  Time now;
  Rate line_rate;
  /// With every queue empty.
  Time round_trip;
  Bytes packet;
};

/// To add a scheme, write a file beside dcqcn.cpp and list it in congestion_control.cpp.
struct CongestionScheme {
  using Maker = std::function<std::unique_ptr<CongestionControl>(const PathFacts&)>;

  std::string_view name;
  /// Otherwise it is sure to hear only of marked packets, which saves an event for each other one.
  bool hears_every_packet = false;
  /// Its parameters are in a section that bears its name.
  std::string_view help;
  const KeyTable* keys = nullptr;
  Maker (*read)(const Field& section) = nullptr;
};

std::span<const CongestionScheme> congestion_schemes();

CongestionScheme dcqcn_scheme();
CongestionScheme window_scheme();

}  // namespace weft::backends
