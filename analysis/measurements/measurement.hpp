#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/plan/operation.hpp"
#include "core/units.hpp"
#include "topology/cluster.hpp"

namespace weft::analysis {

/// What NCCL was left to choose among. Empty means anything.
struct ChoiceLimits {
  std::vector<std::string> algorithms;
  std::vector<std::string> protocols;
  std::optional<int> fewest_channels;
  std::optional<int> most_channels;
};

/// The hardware and software under which a collective was timed. Empty means not stated.
struct Conditions {
  std::optional<int> nodes;
  /// The GPUs that took part on each node, which may be fewer than it has.
  std::optional<int> gpus_per_node;
  std::optional<int> nodes_per_domain;
  std::optional<int> nics_per_node;
  std::optional<Rate> nic_bandwidth;
  std::optional<topology::Transport> transport;
  /// Forced, as in "nvls_tree" and "ll128". Empty where the library chose.
  std::string algorithm;
  std::string protocol;
  ChoiceLimits limits;
  /// Other keys of a scenario that held for this run, such as cluster.nvls.
  std::map<std::string, std::string> settings;
  /// As the file names it, and the cluster preset for it if there is one.
  std::string device;
  std::string preset;
  /// One of `library_names`; never empty in a Measurement.
  std::string library;
  /// Its release, as in "NCCL 2.29.2".
  std::string software;
};

/// One row of a table or log of collectives.
struct Measurement : Conditions {
  std::string file;
  int line = 0;
  /// Shared by the rows of one curve: the table's `source_id`, or a name made for it.
  std::string series;
  std::optional<char> grade;  ///< From 'A' to 'C'.
  collectives::Operation operation = collectives::Operation::all_reduce;
  int ranks = 0;
  Bytes size;  ///< As in nccl-tests: the whole buffer.
  std::optional<int> element_bytes;
  std::optional<Time> time;  ///< Positive.
  /// Why the row should be predicted but neither fitted nor scored. Usually empty.
  std::string excluded;
  /// Of a table's row that could not be read: why, with its place. Only `file` and `line` then
  /// hold.
  std::string refusal;
  /// Second measurements of the same point, which are reported but not scored.
  std::optional<Time> in_place_time;
  std::optional<Time> repeat_time;

  /// "h200.csv:12".
  [[nodiscard]] std::string where() const;
};

struct Measurements {
  std::vector<Measurement> rows;
  std::vector<std::string> warnings;
};

/// Reads tables, logs and manifests, telling them apart by content (docs/measurements.md). Rows
/// keep their order, and each file gives at least one. Throws InputError.
Measurements read_measurements(std::span<const std::string> paths);

/// The same, but a row of a table that cannot be read is kept with its `refusal`, unless no row of
/// that table can be.
Measurements read_measurements_and_refusals(std::span<const std::string> paths);

/// "h100" for "NVIDIA H100 80GB HBM3". Empty if no preset describes the device.
std::string preset_for_device(std::string_view device);

}  // namespace weft::analysis
