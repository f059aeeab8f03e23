#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// A number to about four digits, or "-" if it is absent.
std::string describe_amount(Data figure);

/// What a run's summary says of a service, between the scenario and the files that were written.
std::string describe_service(Data run);

/// The same for a search of deployments.
std::string describe_service_search(Data search);

/// The rows of a score of serving runs.
std::string describe_serving_rows(Data score);

/// The `summary` of a score or a calibration of serving runs. Empty if nothing was scored.
std::string describe_serving_errors(Data summary);

}  // namespace weft::reports
