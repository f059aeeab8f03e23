// The result document of a service, and its table of requests.
#pragma once

#include "core/output_file.hpp"
#include "simulation/scenario.hpp"
#include "simulation/serving/result.hpp"

namespace weft::simulation {

Value serving_document(const Scenario& scenario, const ServingResult& result);
/// Its JSON fields before a run, with nothing measured.
Value serving_outline(const Scenario& scenario);

/// A row for each request. It can be read back as a trace.
void write_requests_csv(const Scenario& scenario, const ServingResult& result, OutputFile& file);

}  // namespace weft::simulation
