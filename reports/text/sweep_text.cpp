#include "reports/text/sweep_text.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "core/units.hpp"
#include "reports/data.hpp"
#include "reports/delays.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/cost_text.hpp"
#include "reports/text/findings_text.hpp"
#include "reports/text/service_text.hpp"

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
    if ((text == "1" && !chosen.key().ends_with(".replicas")) || text == "[]") continue;
    if (chosen.items().size() > 4) text = "[" + chosen.items().front().text() + ", ...]";
    const char* pool = chosen.key().starts_with("workload.prefill.") ? "prefill." : "";
    parts.push_back(fmt::format("{}{}={}", pool, split(chosen.key(), '.').back(), text));
  }
  return join(parts, " ");
}

/// A cell for each of the headings in table_of_cases.
std::vector<std::string> cells_of_case(const Data& fields) {
  const Data result = fields["result"];
  const auto time = [&](const char* key) {
    return result.at(key).present() ? to_string(result.at(key).time()) : "";
  };
  const auto rate = [&](const char* key) {
    return result[key].present() ? describe_amount(result[key]) : "";
  };
  const std::optional<Contention> lost = contention_of(result);
  const bool trains = result["wall_time_s"].present();
  return {printable(fields["name"].text()),
          verdict_on_case(fields),
          time("step_time_s"),
          trains ? describe_long_seconds(result["wall_time_s"].number_or_zero()) : "",
          trains ? fmt::format("{:.1f}%", 100 * result["goodput"].number_or_zero()) : "",
          time("ttft_s.mean"),
          time("tpot_s.mean"),
          time("latency_s.mean"),
          rate("output_tokens_per_s"),
          rate("goodput_per_s"),
          service_verdict(result),
          lost && lost->is_notable() ? fmt::format("{:.1f}%", 100 * lost->share) : "",
          printable(describe_bottleneck(result)),
          layout_of_case(fields),
          printable(fields["reason"].text())};
}

std::string table_of_cases(const std::vector<Data>& cases) {
  std::vector<std::string> headings{"Case",       "Status",     ">Step",      ">To train",
                                    ">Goodput",   ">Mean TTFT", ">Mean TPOT", ">Mean latency",
                                    ">Tokens/s",  ">Goodput/s", "Limits",     ">Contention",
                                    "Bottleneck", "Layout",     "Reason"};
  std::vector<std::vector<std::string>> rows(cases.size());
  std::ranges::transform(cases, rows.begin(), cells_of_case);
  // The columns between the status and the reason are shown only if some case fills them.
  for (auto column = std::ssize(headings) - 2; column > 1; --column) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].empty(); })) continue;
    headings.erase(headings.begin() + column);
    for (std::vector<std::string>& row : rows) row.erase(row.begin() + column);
  }
  TextTable table(headings);
  for (std::vector<std::string>& row : rows) table.add(std::move(row));
  return table.str();
}

std::string frontier_of_cases(Data frontier, const std::vector<Data>& cases) {
  if (!frontier.present()) return "";
  const std::vector<Data> fields = frontier["fields"].items();
  const std::string title =
      printable(fmt::format("frontier of {} against {}", fields.at(0).key(), fields.at(1).key()));
  std::vector<Data> best;
  std::ranges::copy_if(cases, std::back_inserter(best),
                       [](Data each) { return each["on_frontier"].is_true(); });
  if (best.empty()) return "No case qualifies for the " + title + ".\n\n";
  const auto figure = [](Data each, Data field) {
    return each["result"].at(field.key()).number_or_zero();
  };
  std::ranges::stable_sort(best, {}, [&](Data each) {
    return std::pair(each["frontier_group"].integer(), figure(each, fields[0]));
  });
  const bool is_split =
      best.front()["frontier_group"].integer() != best.back()["frontier_group"].integer();
  TextTable table({"case", ">" + printable(fields[0].key()), ">" + printable(fields[1].key())});
  for (const Data& each : best) {
    table.add({printable(each["name"].text()), describe_sum(figure(each, fields[0])),
               describe_sum(figure(each, fields[1]))});
  }
  return fmt::format("The {}, which no case {}beats in both:\n{}\n", title,
                     is_split ? "of the same work " : "", table.str("  "));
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
  const std::string text = table_of_cases(cases) + "\n" + describe_findings(Data(document)) +
                           frontier_of_cases(Data(document)["frontier"], cases) +
                           tally_of_cases(cases);
  if (!details["folder"].present()) return text + "\nNothing was simulated.\n";

  const auto resumed = static_cast<std::int64_t>(details["resumed"].number_or_zero());
  return fmt::format("Output folder: {}\n\n{}{}\n", printable(details["folder"].text()), text,
                     resumed > 0 ? " " + with_commas(resumed) + " from an earlier run." : "");
}

}  // namespace weft::reports
