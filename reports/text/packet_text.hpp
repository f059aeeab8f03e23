#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// Part of a run's summary. Empty unless it sent packets.
std::string describe_packets(Data run);

}  // namespace weft::reports
