#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/plan/operation.hpp"
#include "collectives/plan/profile.hpp"
#include "core/presets.hpp"
#include "topology/cluster.hpp"

namespace weft::collectives {

class Algorithm;

/// `best` is no real library: it takes whatever has the least simulated time.
enum class Library : std::uint8_t { nccl, rccl, best, trtllm_1_0, trtllm, vllm, sglang };
inline constexpr std::array<std::string_view, 7> library_names{
    "nccl", "rccl", "best", "trtllm-1.0", "trtllm", "vllm", "sglang"};

/// NCCL, or AMD's port of it. The profile's generation says which of the two runs.
constexpr bool is_vendors(Library library) {
  return library < Library::best;
}

/// Inference engines have their own kernels for small all-reduces.
constexpr bool is_engine(Library library) {
  return library > Library::best;
}

/// Whose kernels `one_shot` and `two_shot` are.
constexpr Library engine_behind(Library library) {
  return is_engine(library) ? library : Library::trtllm;
}

/// Both ends are included.
struct SizeRange {
  Bytes least;
  Bytes most{std::numeric_limits<std::int64_t>::max()};

  [[nodiscard]] bool holds(Bytes size) const { return least <= size && size <= most; }
};

/// Overrides the library's choice for the collectives that it matches.
struct Rule {
  std::optional<std::string> group;
  std::optional<Operation> operation;
  Bytes min_size;
  Bytes max_size{std::numeric_limits<std::int64_t>::max()};

  const Algorithm* algorithm = nullptr;
  /// Owns the algorithm if it came from a file.
  std::shared_ptr<const Algorithm> from_file;
  /// The sizes that the file says it is for.
  SizeRange file_sizes;
  std::optional<Protocol> protocol;
  std::optional<int> channels;

  /// Its place in the scenario, for messages.
  std::string where;

  /// A rule without an operation matches those that its algorithm and protocol can run.
  [[nodiscard]] bool matches(std::string_view group_name, const Collective& collective) const;
};

/// The `collectives` section.
struct CollectiveSettings {
  Library library = Library::nccl;
  /// Whether a GPU may send through another GPU's NIC, to stay on the destination's rail.
  bool pxn = true;
  /// The first match wins.
  std::vector<Rule> rules;
  Profile profile;
};

/// One for each cluster preset, under the same name.
PresetShelf library_presets();
/// What all of those share: the costs of each transport.
PresetShelf shared_library_presets();

/// `rccl` for a cluster preset of AMD's GPUs, and `nccl` for any other name.
Library vendors_library(std::string_view preset);

/// Algorithms that rules may name besides the built-in ones. They must outlive the settings.
using AddedAlgorithms = std::span<const Algorithm* const>;

/// The resolved section keeps only the transport and library in use, and any that the user wrote.
CollectiveSettings read_collective_settings(const Field& section, const topology::Cluster& cluster,
                                            AddedAlgorithms added = {});

}  // namespace weft::collectives
