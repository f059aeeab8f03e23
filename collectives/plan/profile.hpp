#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "collectives/plan/protocol.hpp"
#include "core/keys.hpp"
#include "core/units.hpp"

namespace weft::collectives {

/// Which of the library's built-in tables applies. `ideal` has no overheads to weigh.
enum class Generation : std::uint8_t { ideal, ampere, hopper, blackwell, cdna3, cdna4 };
inline constexpr std::array<std::string_view, 6> generation_names{"ideal",     "ampere", "hopper",
                                                                  "blackwell", "cdna3",  "cdna4"};

/// On these, RCCL stands in for NCCL.
constexpr bool is_amds(Generation generation) {
  return generation >= Generation::cdna3;
}

/// The second stands for 2.29.3 too. It expects less of LL128 rings on Blackwell.
enum class NcclRelease : std::uint8_t { v2_29_7, v2_29_2 };
inline constexpr std::array<std::string_view, 2> nccl_release_names{"2.29.7", "2.29.2"};

// What each quantity below means is written once, in profile.cpp, whence it reaches users' files.

/// What NCCL achieves over a transport, whatever the GPUs.
struct NetworkCosts {
  Time latency;
  Time flush;
  Time message;
  Time ll_message;
  Time peer;
  Rate ll_rate = Rate::unlimited();
  Bytes eager_limit;
  Time rendezvous;
  double efficiency = 1;
  double p2p_efficiency = 1;
  double sharp_efficiency = 1;
};

/// What changes where the GPUs of a node reach each other over PCIe.
struct PcieCosts {
  Time latency;
  Rate rate = Rate::unlimited();
  Rate socket_rate = Rate::unlimited();
  double efficiency = 1;
};

/// An inference engine's own all-reduce kernels, and the sizes at which it switches.
struct InferenceCosts {
  /// Engines have thresholds for up to 2, 4 and 8 ranks.
  using Limits = std::array<Bytes, 3>;

  Time launch;
  Time peer;
  Time barrier;
  Time handover;
  Rate block_rate;
  double one_shot_efficiency = 1;
  double two_shot_efficiency = 1;
  Limits one_shot_limit;
  Limits two_shot_limit;
};

/// The largest group and message among the measurements behind a profile.
struct CalibratedRange {
  int ranks = 0;
  Bytes size;
};

/// What a communication library really achieves on some hardware, as a few physical quantities.
struct Profile {
  Generation generation = Generation::ideal;
  /// Empty for the first.
  std::optional<NcclRelease> nccl_release;
  /// Thread blocks for a collective inside one NVLink domain.
  int channels = 1;
  int nvls_channels = 1;
  /// Empty if the profile was not fitted.
  std::optional<CalibratedRange> calibrated;
  /// What one connection may have in flight. It is set, not fitted.
  ByProtocol<Bytes> buffer = default_buffer;

  Time launch;
  Time channel_start;
  Time simple_setup;
  ByProtocol<Time> hop;
  ByProtocol<Rate> channel_rate;
  Rate copy_rate;
  Rate tree_rate;
  Rate fork_rate;
  Rate connection_rate;
  double nvlink_efficiency = 1;
  double ll128_efficiency = 1;
  Time drift;

  Time nvls_latency;
  Time nvls_step;
  Rate nvls_rate;

  Time p2p_setup;
  Time p2p_peer;
  Rate p2p_ll_rate;
  Rate p2p_rate;
  double p2p_efficiency = 1;

  Rate tuner_ll_limit;

  /// Of the cluster's transport.
  NetworkCosts network;
  PcieCosts pcie;
  /// Of the library in use; TensorRT-LLM's under NCCL, for a rule that forces such a kernel.
  InferenceCosts inference;
};

/// One quantity of a profile that calibration can fit.
struct Parameter {
  std::string_view key;
  /// A plain number is a share of a link's nominal rate.
  std::variant<Time*, Rate*, double*, Bytes*> place;
  std::string_view meaning;
  /// In most presets of measured systems.
  Basis basis = Basis::fitted;
  /// It decides what runs rather than how long that takes, so times jump as it changes.
  bool selects = false;
};

// These lists declare the keys: a line here is read, fitted and put in the schema.

/// Those at the top level of the profile.
std::vector<Parameter> parameters_of(Profile& profile);
std::vector<Parameter> parameters_of(NetworkCosts& network);
std::vector<Parameter> parameters_of(PcieCosts& pcie);
std::vector<Parameter> parameters_of(InferenceCosts& inference);

}  // namespace weft::collectives
