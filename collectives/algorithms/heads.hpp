#pragma once

#include <cstdint>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives::algorithms {

/// The shape that NVLS, NVLSTree and CollNet share. In each domain, a few heads each collect one
/// part of the buffer. Heads of the same rail combine their parts over the network, and each head
/// then spreads its part through its domain. All stages overlap, chunk by chunk.
struct HeadPlan {
  enum class Inside : std::uint8_t { nvswitch, direct };
  enum class Across : std::uint8_t { switches, tree };

  Inside inside;
  Across across;
};

class HeadAlgorithm : public Algorithm {
 public:
  explicit HeadAlgorithm(HeadPlan plan) : plan_(plan) {}

  [[nodiscard]] bool supports(Protocol protocol) const final {
    return protocol == Protocol::simple;
  }
  [[nodiscard]] std::optional<std::string> operation_obstacle(const Team& team,
                                                              Operation operation) const final;
  [[nodiscard]] Schedule schedule(const Call& call, int channel) const final;
  void lay_out(const Call& call, PatternBuilder& pattern) const final;
  [[nodiscard]] Time start(const Pricing& pricing) const final;
  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const final;

 private:
  HeadPlan plan_;
};

/// The most GPUs that NCCL joins in one multicast group.
inline constexpr int most_heads = 32;

/// The channels that NCCL opens for NVLS, and gives a call of this size.
int nvls_channels(const Team& team, const Collective& collective, const Profile& profile);

bool has_nvswitches(const Team& team);
/// Why the team cannot use the NVSwitch's reduction, or that of the network's switches, if so.
std::optional<std::string> nvswitch_obstacle(const Team& team);
std::optional<std::string> sharp_obstacle(const Team& team);

}  // namespace weft::collectives::algorithms
