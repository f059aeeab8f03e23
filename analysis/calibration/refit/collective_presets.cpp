#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/collectives/collective_tables.hpp"
#include "analysis/calibration/comment.hpp"
#include "analysis/calibration/refit/steps.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// A fitted file names its sources, so they go by their places within the data.
Measurements read_planned_tables(const Field& fit, const Field& collectives,
                                 const RefitTask& task) {
  const std::string folder = task.data + "/collectives/";
  std::vector<std::string> paths;
  for (const std::string& name : texts_in_plan(fit["tables"]))
    paths.push_back(folder + name + ".csv");
  Measurements measured = read_measurements(paths);
  for (const std::string& source : texts_in_plan(collectives["leave_out"])) {
    std::erase_if(measured.rows,
                  [&](const Measurement& row) { return row.series.starts_with(source); });
  }
  if (measured.rows.empty()) fit["tables"].fail("every row is left out");
  for (Measurement& row : measured.rows) {
    row.file.erase(0, folder.size());
    if (row.series.starts_with(folder)) row.series.erase(0, folder.size());
    if (const Field twin = collectives["same_as"][row.preset]; twin.present()) {
      row.device = row.preset = twin.text();
    }
  }
  return measured;
}

/// Adds the credit to a fitted file's comment, and drops its hardware, which is in
/// topology/presets.
std::string as_preset(std::string_view file, const std::string& credit) {
  std::string text;
  bool in_cluster = false;
  for (const std::string_view line : split(trim(file), '\n')) {
    if (!line.starts_with(' ')) in_cluster = line.starts_with("cluster:");
    if (line.starts_with("version:")) text += as_comment(credit);
    if (!in_cluster) text += fmt::format("{}\n", line);
  }
  return text;
}

/// Returns the text of the preset. `tables` need not have its paths or its start.
std::string fit_preset(const Field& fit, const Field& collectives, TableTask tables,
                       const RefitTask& task) {
  collectives.allow_keys({"credit", "leave_out", "same_as", "systems", "transports"});
  fit.allow_keys({"start", "tables"});
  tables.scenario.set_path("cluster.file", fit["start"].path());
  ProgressMeter progress;
  const auto rows =
      fit_of_collectives(read_planned_tables(fit, collectives, task), tables, progress);
  const FitOutcome outcome = fit_and_validate(rows->model(), progress);
  task.on_errors(fit.key() + ", fitted", statistics_of(errors_of(outcome.fitted)));
  if (!outcome.held_out.empty()) {
    task.on_errors(fit.key() + ", held out", statistics_of(errors_of(outcome.held_out)));
  }
  TableReport report;
  return as_preset(rows->conclude(outcome, report), collectives["credit"].text());
}

}  // namespace

void refit_system(const std::string& preset, const Field& collectives, const RefitTask& task) {
  TableTask tables{.only = ProfilePart::gpus};
  tables.scenario.set_path("cluster.preset", preset);
  const std::string text = fit_preset(collectives["systems"][preset], collectives, tables, task);

  const auto path_of = [&](const std::string& name) {
    return fmt::format("{}/collectives/presets/{}.yaml", task.top, name);
  };
  OutputBatch files;
  write_preset(path_of(preset), text);
  for (const Field& twin : collectives["same_as"].entries()) {
    if (twin.text() != preset) continue;
    write_preset(path_of(twin.key()),
                 fmt::format("# Collectives on {}: the same as on {}{}", twin.key(), preset,
                             text.substr(text.find('\n'))));
  }
  files.commit();
}

void refit_transports(const Field& collectives, const RefitTask& task) {
  write_preset(task.top + "/collectives/presets/shared/transports.yaml",
               fit_preset(collectives["transports"], collectives, {}, task));
}

}  // namespace weft::analysis
