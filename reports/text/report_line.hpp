#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// The end of a summary, which names the page in `details.report`. Empty if none was written.
inline std::string report_line(Data document) {
  const Data path = document["details"]["report"];
  return path.present() ? "\nReport: " + path.text() + "\n" : "";
}

}  // namespace weft::reports
