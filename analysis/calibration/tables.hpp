#pragma once

// `score` and `calibrate`, for tables of every kind.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "core/value.hpp"

namespace weft::collectives {
class Algorithm;
}

namespace weft::analysis {

/// Of a profile of collectives. The figures of inference engines count as the GPUs'.
enum class ProfilePart : std::uint8_t { gpus, network };

struct TableTask {
  /// Tables, logs or manifests, all of one kind.
  std::vector<std::string> paths;
  /// Part of a scenario, which holds against what the rows say.
  Value scenario = Value::map();
  /// Where a score writes each row as a scenario.
  std::optional<std::string> export_folder;
  /// What a fit may change, if not everything.
  std::optional<ProfilePart> only;
  /// Adds the details that only a page needs.
  bool for_page = false;
  std::span<const collectives::Algorithm* const> algorithms;
  ProgressListener on_progress;
};

/// Predicts each row, and returns a result document. A row that cannot be simulated makes it a
/// failed one; a file that cannot be read, or whose units cannot be right, throws InputError.
Value score_tables(const TableTask& task);

struct Calibration {
  Value document;
  /// The text of a cluster file.
  std::string file;
};

/// Fits a profile to the rows. The file has `provenance` as a comment under its title. Throws
/// InputError.
Calibration calibrate_tables(const TableTask& task, const std::string& provenance);

}  // namespace weft::analysis
