#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::inline core {
class Table;
}  // namespace weft::inline core

namespace weft::analysis {

/// A peak of memory, and whose it is.
struct MeasuredPeak {
  enum class Of : std::uint8_t { any_rank, first_rank, last_rank };

  Bytes size;
  Of of = Of::any_rank;
};

/// One row of a table of training runs; docs/training.md lists the columns.
struct TrainingRun {
  std::string id;     ///< Its `run_id`, or else its place.
  std::string place;  ///< "runs.csv:12".
  std::string grade;
  std::string gpu;  ///< Empty if the table leaves it to --cluster.
  std::string stack;
  Value scenario;
  std::optional<Time> measured;
  std::optional<MeasuredPeak> measured_memory;
  std::optional<MeasuredPeak> measured_reserved;
  /// False if it ran out of memory. Empty if the table does not say, or it failed somehow.
  std::optional<bool> fitted_in_memory;
  /// In a fit, beside other rows.
  double weight = 1;
  /// What the row leaves unsaid, and what was taken in its place.
  std::vector<std::string> assumptions;
  /// About its whole table; only the first row has any.
  std::vector<std::string> table_warnings;
  /// Why the row makes no scenario; empty if it makes one.
  std::string error;

  /// Grade C marks a row that is too poorly described to be scored.
  [[nodiscard]] bool scored() const { return measured && grade != "C"; }
  [[nodiscard]] bool has_experts() const;
};

/// Throws InputError if a needed column is missing or there are no rows. A bad row only has its
/// `error` set.
std::vector<TrainingRun> read_training_runs(Table table);
std::vector<TrainingRun> read_training_runs(const std::string& path);

}  // namespace weft::analysis
