#include "reports/text/simai_text.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/data.hpp"

namespace weft::reports {

std::string describe_simai(const Value& document) {
  const Data estimate(document);
  const Data details = estimate["details"];
  TextTable table({"", ">"});
  table.add({"Step time", to_string(estimate["step_time_s"].time())});
  for (const Data& part : estimate["breakdown_s"].items())
    table.add({"  " + part.key(), to_string(part.time())});
  const std::string network = details["cluster"].present()
                                  ? details["cluster"].text()
                                  : "Bandwidths from " + details["bandwidths_file"].text();
  return fmt::format("{}\n{}\n\n{}\nWrote {}\n", join(details["workload"].texts(), "\n"), network,
                     table.str(), estimate["file"].text());
}

}  // namespace weft::reports
