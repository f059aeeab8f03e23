#include "analysis/calibration/training/tables.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "core/output_file.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/yaml.hpp"
#include "reports/text/training_report.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {
namespace {

TableKind kind_of_table(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return TableKind::collectives;
  const std::string text = read_text_file(path);
  if (Table::has_header(text, {"gbs", "real_ms"})) return TableKind::training_runs;
  const bool has_shapes = Table::has_header(text, {"k", "kv_heads", "kv_head_num"});
  return has_shapes && Table::has_header(text, {"time_us"}) ? TableKind::kernels
                                                            : TableKind::collectives;
}

/// The preset behind the cluster that `document` names; empty if it names none.
std::string preset_of(Value document) {
  if (!names_cluster(document)) return "";
  document.erase("workload");
  if (document.find("cluster")->find("gpus") == nullptr) document.set_path("cluster.gpus", 1);
  return simulation::read_setting(std::move(document)).cluster.preset;
}

void move_to(TrainingRun& run, const Value& document, const std::string& preset) {
  if (!preset.empty()) {
    Value& cluster = *run.scenario.find("cluster");
    cluster.erase("preset");
    if (!run.gpu.empty() && run.gpu != preset) {
      run.assumptions.push_back(
          fmt::format("it ran on {}, and is predicted on {}", run.gpu, preset));
      cluster.children().remove_if([](const Value& entry) { return entry.key() != "gpus"; });
    }
  } else if (run.gpu.empty()) {
    run.error = run.place + ": gpu: the row names none; give one, or use --cluster";
  }
  Value scenario = document;
  scenario.fill_from(run.scenario);
  run.scenario = std::move(scenario);
  if (const Value* chosen = run.scenario.find("workload")->find("stack")) {
    run.stack = (chosen->is_map() ? chosen->find("preset") : chosen)->text();
  }
}

/// Numbered, so that it is unique, and made only of characters that are safe in a path.
std::string file_name(const TrainingRun& run, std::size_t row) {
  std::string name = run.id == run.place ? "run" : run.id.substr(0, 100);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return fmt::format("{:03}-{}.yaml", row + 1, name);
}

/// Resolved, so that it stands without the table or any cluster file.
void export_run(const TrainingRun& run, const std::string& path) {
  OutputFile file(path);
  file.write(to_yaml(simulation::read_scenario(run.scenario).resolved));
  file.commit();
}

PredictedRow for_report(const ScoredRun& score) {
  const TrainingRun& run = *score.run;
  PredictedRow row{.name = run.id, .scored = run.scored(), .note = score.error};
  if (run.measured) row.measured_s = run.measured->seconds();
  if (run.measured_memory) row.measured_memory_bytes = run.measured_memory->real();
  if (!score.error.empty()) return row;
  row.predicted_s = score.predicted.seconds();
  row.predicted_memory_bytes = score.predicted_memory.real();
  if (!score.fits_in_memory) row.note = "predicted not to fit";
  if (run.grade == "C") row.note = "not scored: grade C";
  return row;
}

}  // namespace

TableKind kind_of_tables(std::span<const std::string> paths) {
  const TableKind kind = kind_of_table(paths.front());
  for (const std::string& path : paths.subspan(1)) {
    if (kind_of_table(path) == kind) continue;
    throw InputError(fmt::format(
        "{} and {} measure different things; give collectives, training runs and kernels in "
        "separate commands",
        paths.front(), path));
  }
  return kind;
}

bool names_cluster(const Value& document) {
  const Value* cluster = document.find("cluster");
  return cluster != nullptr &&
         (cluster->find("preset") != nullptr || cluster->find("file") != nullptr);
}

std::vector<TrainingRun> read_runs_on(std::span<const std::string> paths, const Value& document) {
  const std::string preset = preset_of(document);
  std::vector<TrainingRun> runs;
  for (const std::string& path : paths) {
    for (TrainingRun& run : read_training_runs(path)) {
      if (run.error.empty()) move_to(run, document, preset);
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::vector<std::string> list_assumptions(std::span<const TrainingRun> runs) {
  std::map<std::string, std::vector<const TrainingRun*>> rows;
  for (const TrainingRun& run : runs) {
    for (const std::string& assumption : run.assumptions) rows[assumption].push_back(&run);
  }
  std::vector<std::string> warnings;
  for (const auto& [assumption, its] : rows) {
    const std::int64_t more = std::ssize(its) - 1;
    warnings.push_back(
        fmt::format("{}: {}{}", its.front()->place, assumption,
                    more > 0 ? fmt::format(" ({})", counted(more, "more row")) : ""));
  }
  return warnings;
}

TableReport score_training_runs(std::span<const std::string> paths, const Value& document,
                                const std::string& export_folder) {
  const std::vector<TrainingRun> runs = read_runs_on(paths, document);
  std::vector<ScoredRun> scores;
  TableReport report{.warnings = list_assumptions(runs)};
  OutputBatch exported;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const ScoredRun& score = scores.emplace_back(score_run(runs[row]));
    report.rows.push_back(for_report(score));
    if (!score.error.empty()) {
      report.errors.push_back(score.error);
    } else if (!export_folder.empty()) {
      export_run(runs[row], export_folder + "/" + file_name(runs[row], row));
    }
  }
  exported.commit();
  report.fields = reports::training_score_fields(scores);
  report.text = reports::describe_training_scores(scores);
  return report;
}

}  // namespace weft::analysis
