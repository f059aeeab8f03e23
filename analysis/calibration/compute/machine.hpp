#pragma once

#include <string>

#include "analysis/calibration/table_kind.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::analysis {

/// Whether a scenario has a cluster preset or a cluster file.
bool names_cluster(const Value& document);

/// The machine whose compute profile is fitted.
struct Machine {
  /// Its `cluster`, `collectives` and `compute` sections, with any cluster file taken in.
  Value sections;
  models::GpuProfile gpu;
  /// If only PCIe joins its GPUs.
  std::optional<double> pcie_efficiency;
};

/// The document must name a cluster. Throws InputError.
Machine read_machine(Value document, const TableTask& task);

/// TableFit::conclude for a compute profile. `noun` is what one row measures, such as "kernel".
std::string conclude_compute_fit(const Machine& machine, const FitOutcome& outcome,
                                 const std::string& noun, TableReport& report);

}  // namespace weft::analysis
