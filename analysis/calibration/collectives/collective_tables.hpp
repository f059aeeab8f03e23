#pragma once

// Tables and logs of collectives, as a kind of table.

#include <memory>

#include "analysis/calibration/table_kind.hpp"
#include "analysis/measurements/measurement.hpp"

namespace weft::analysis {

/// These take the rows as given, and of the task, all but its paths. Testbeds says how the task's
/// scenario and the rows make the hardware.
std::unique_ptr<TableScore> score_of_collectives(Measurements measured, const TableTask& task);
/// If the scenario names no preset and the rows are from several, only the transports that they
/// share are fitted.
std::unique_ptr<TableFit> fit_of_collectives(Measurements measured, const TableTask& task,
                                             ProgressMeter& progress);

/// So far without a prediction.
PageRow page_row_of(const Measurement& row);

}  // namespace weft::analysis
