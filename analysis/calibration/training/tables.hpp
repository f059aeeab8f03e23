#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/calibrate.hpp"
#include "analysis/calibration/training/runs.hpp"

namespace weft::analysis {

enum class TableKind : std::uint8_t { collectives, training_runs, kernels };

/// Tells tables apart by their headers. Throws InputError if they are not all of one kind.
TableKind kind_of_tables(std::span<const std::string> paths);

/// Whether it has a cluster preset or a cluster file.
bool names_cluster(const Value& document);

/// The runs of all the tables. What `document` says, such as a cluster, overrides each row.
std::vector<TrainingRun> read_runs_on(std::span<const std::string> paths, const Value& document);

/// Each distinct assumption once, with the first row that needs it and how many do.
std::vector<std::string> list_assumptions(std::span<const TrainingRun> runs);

/// Predicts each run. Unless `export_folder` is empty, also writes each there as a scenario.
TableReport score_training_runs(std::span<const std::string> paths, const Value& document,
                                const std::string& export_folder);

/// Fits a GPU's compute profile, starting from the cluster in `document` or the runs' own GPU.
Calibration calibrate_on_runs(std::span<const std::string> paths, const Value& document);
Calibration calibrate_on_kernels(std::span<const std::string> paths, const Value& document);

}  // namespace weft::analysis
