#include "analysis/calibration/collectives/collective_tables.hpp"

#include <fmt/core.h>

#include "analysis/calibration/collectives/grouped_errors.hpp"
#include "core/text.hpp"

namespace weft::analysis {

TableKind collective_tables() {
  return {.name = "collectives",
          .read_to_score =
              [](const TableTask& task, ProgressMeter& /*progress*/) {
                return score_of_collectives(read_measurements_and_refusals(task.paths), task);
              },
          .read_to_fit =
              [](const TableTask& task, ProgressMeter& progress) {
                return fit_of_collectives(read_measurements(task.paths), task, progress);
              },
          .fits_in_parts = true};
}

PageRow page_row_of(const Measurement& row) {
  PageRow shown{.name = row.where().substr(row.file.rfind('/') + 1), .scored = is_scored(row)};
  if (row.time) shown.measured_s = row.time->seconds();
  if (!row.excluded.empty()) shown.facts.set("note", "not scored: " + row.excluded);
  shown.facts.set("series", row.series);
  shown.facts.set(
      "curve", fmt::format("{} on {}", to_string(row.operation),
                           counted(row.ranks, row.preset.empty() ? "rank" : row.preset + " GPU")));
  shown.facts.set("bytes", row.size.real());
  shown.facts.set("bus_bytes", row.size.real() * collectives::bus_factor(row.operation, row.ranks));
  return shown;
}

}  // namespace weft::analysis
