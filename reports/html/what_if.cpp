#include "reports/html/what_if.hpp"

#include "core/text.hpp"
#include "reports/html/bars.hpp"
#include "reports/text/bottleneck_text.hpp"

namespace weft::reports::html {

void add_what_if(Data result, Page& page) {
  Bars chart{.unit = Unit::seconds};
  for (const Data& row : result["what_if"].items()) {
    const double saved = row["saves_s"].number_or_zero();
    chart.bars.push_back(
        {capitalised(describe_resource(row)), {{"", saved < 0 ? "worse" : "c0", saved}}});
  }
  const std::string whole =
      result["step_time_s"].present() ? "the step" : "a request's mean latency";
  page.section("What would help",
               "What each resource would take off " + whole + " if it alone were twice as fast.",
               chart.html());
}

}  // namespace weft::reports::html
