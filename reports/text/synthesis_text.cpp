#include "reports/text/synthesis_text.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/text/collective_text.hpp"
#include "reports/text/report_line.hpp"

namespace weft::reports {
namespace {

std::string as_share(Data share) {
  return fmt::format("{:.1f}%", 100 * share.number_or_zero());
}

std::string table_of_tiers(Data result) {
  TextTable table({"tier", ">links", ">idle", ">mean use", ">highest"});
  for (const Data& tier : result["tiers"].items()) {
    table.add({tier["name"].text(), with_commas(tier["links"].integer()),
               with_commas(tier["idle_links"].integer()), as_share(tier["mean_busy"]),
               as_share(tier["most_busy"])});
  }
  return "\nLinks, counting each direction:\n" + table.str("  ");
}

}  // namespace

std::string describe_synthesis(const Value& document) {
  const Data result(document);
  const Time time = result["time_s"].time();
  const Time bound = result["lower_bound_s"].time();
  TextTable table({"", ""});
  table.add({"Collective",
             fmt::format("{} of {} on {}", result["op"].text(), to_string(result["bytes"].bytes()),
                         counted(result["ranks"].integer(), "rank"))});
  table.add({"Cluster", result["details"]["cluster"].text()});
  table.add(
      {"Schedule",
       fmt::format("{} in {}, proved right; {} on {}", counted(result["chunks"].integer(), "chunk"),
                   counted(result["steps"].integer(), "step"), result["protocol"].text(),
                   counted(result["channels"].integer(), "channel"))});
  table.add({"Time", fmt::format("{}, an algorithm bandwidth of {:.2f} GB/s", to_string(time),
                                 result["algbw_bytes_per_s"].number_or_zero() / 1e9)});
  table.add({"Lower bound", bound > Time() ? fmt::format("{}; the time is {:.3f} times that",
                                                         to_string(bound), time / bound)
                                           : to_string(bound)});
  table.add(
      {"Busiest link", fmt::format("{}, for {} of the time", result["bottleneck"]["link"].text(),
                                   as_share(result["bottleneck"]["busy"]))});
  const Data output = result["details"]["output"];
  return table.str() + table_of_tiers(result) + describe_cut(result["bottleneck"]["cut"]) +
         (output.present() ? "\nSchedule: " + output.text() + "\n" : "") + report_line(result);
}

}  // namespace weft::reports
