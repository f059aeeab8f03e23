#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/request.hpp"
#include "core/output_file.hpp"
#include "simulation/result.hpp"
#include "simulation/run_options.hpp"
#include "simulation/scenario.hpp"
#include "simulation/serving/result.hpp"

namespace weft::api {

/// The traces, tables and exports that a run writes. They are opened before it starts.
class RunOutputs {
 public:
  /// Both must outlive it. Throws InputError for an output that this run cannot give.
  RunOutputs(const Request& request, const simulation::Scenario& scenario);

  /// With which a simulation feeds them.
  [[nodiscard]] const simulation::RunOptions& options() const { return options_; }

  /// The exports, which need no simulation. Adds to `warnings` what Chakra cannot express.
  void write_workload(std::vector<std::string>& warnings);
  void write_result(const simulation::Result& result);
  void write_result(const simulation::ServingResult& result);

 private:
  void check_options() const;

  const Request& request_;
  const simulation::Scenario& scenario_;
  simulation::RunOptions options_;
  std::unique_ptr<Timeline> timeline_;
  std::optional<OutputFile> flows_;
  std::optional<OutputFile> links_;
  std::optional<OutputFile> requests_;
  std::optional<OutputFile> program_;
};

}  // namespace weft::api
