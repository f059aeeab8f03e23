#include "reports/text/sweep_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "core/units.hpp"
#include "reports/data.hpp"

namespace weft::reports {
namespace {

std::string verdict_on_case(const Data& fields) {
  return fields["missed"].items().empty() ? fields["status"].text() : "missed";
}

/// "tp=8 pp=4", without what is 1 or empty, and with long lists cut short.
std::string layout_of_case(const Data& fields) {
  std::vector<std::string> parts;
  for (const Data& chosen : fields["layout"].items()) {
    std::string text = chosen.text();
    if (text == "1" || text == "[]") continue;
    if (chosen.items().size() > 4) text = "[" + chosen.items().front().text() + ", ...]";
    parts.push_back(std::string(split(chosen.key(), '.').back()) + "=" + text);
  }
  return join(parts, " ");
}

std::string step_of_case(const Data& fields) {
  const std::optional<double> seconds = fields["result"]["step_time_s"].number();
  return seconds ? to_string(Time::from_seconds(*seconds)) : "";
}

std::string table_of_cases(const std::vector<Data>& cases) {
  const bool searched =
      std::ranges::any_of(cases, [](const Data& each) { return each["layout"].present(); });
  const bool timed =
      std::ranges::any_of(cases, [](const Data& each) { return !step_of_case(each).empty(); });
  const auto row = [&](std::vector<std::string> cells) {
    if (!searched) cells.erase(cells.begin() + 3);
    if (!timed) cells.erase(cells.begin() + 2);
    return cells;
  };
  TextTable table(row({"Case", "Status", ">Step", "Layout", "Reason"}));
  for (const Data& each : cases) {
    table.add(row({printable(each["name"].text()), verdict_on_case(each), step_of_case(each),
                   layout_of_case(each), printable(each["reason"].text())}));
  }
  return table.str();
}

/// "8 cases: 5 ok, 1 missed an expectation, 2 invalid."
std::string tally_of_cases(const std::vector<Data>& cases) {
  std::vector<std::string> parts;
  for (const std::string verdict : {"ok", "missed", "invalid", "failed"}) {
    const std::int64_t count = std::ranges::count(cases, verdict, verdict_on_case);
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", with_commas(count),
                                verdict == "missed" ? "missed an expectation" : verdict));
  }
  return fmt::format("{}{}{}.", counted(std::ssize(cases), "case"), parts.empty() ? "" : ": ",
                     join(parts));
}

}  // namespace

std::string describe_sweep(const Value& document) {
  const std::vector<Data> cases = Data(document)["cases"].items();
  const Data details = Data(document)["details"];
  const std::string text = table_of_cases(cases) + "\n" + tally_of_cases(cases);
  if (!details["folder"].present()) return text + "\nNothing was simulated.\n";

  const auto resumed = static_cast<std::int64_t>(details["resumed"].number_or_zero());
  return fmt::format("Output folder: {}\n\n{}{}\n", printable(details["folder"].text()), text,
                     resumed > 0 ? " " + with_commas(resumed) + " from an earlier run." : "");
}

}  // namespace weft::reports
