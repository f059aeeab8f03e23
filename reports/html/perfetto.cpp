#include "reports/html/perfetto.hpp"

#include <fmt/core.h>

#include "reports/html/format.hpp"

namespace weft::reports::html {

Html perfetto_controls(Data result, const Html& others, Page& page) {
  page.data("trace", result.at("details.page.trace").value());
  page.use("trace");
  page.use("perfetto_trace");
  page.use("perfetto");
  const Html button =
      element("button", {{"type", "button"}, {"data-does", "perfetto"}}, "Open in Perfetto");
  return tag("div", "controls", others + button) +
         element("p", {{"class", "handover"}, {"role", "status"}});
}

Html trace_left_out(Data result, double seconds) {
  const Data until = result.at("details.page.trace.until_s");
  if (!until.present()) return {};
  const Html text = tag(
      "b", fmt::format("To keep the page small, its trace holds only the first {} of {}. ",
                       show(until.number_or_zero(), Unit::seconds), show(seconds, Unit::seconds)));
  if (const Data file = result.at("details.trace"); file.present())
    return text + "This run wrote its own trace to " + tag("code", file.text()) + ". ";
  return text + "For the whole trace, repeat the " + tag("code", "weft run") + " command with " +
         tag("code", "--trace step.pftrace") + ", and open that file at ui.perfetto.dev. ";
}

}  // namespace weft::reports::html
