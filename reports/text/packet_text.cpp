#include "reports/text/packet_text.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::reports {
namespace {

std::string queues_table(Data all, Data links) {
  TextTable table({"link", ">peak queue", ">pauses", ">paused", ">marks", ">drops"});
  const auto add = [&table](const std::string& name, Data counts) {
    table.add({name, to_string(counts["peak_queue_bytes"].bytes()),
               with_commas(counts["pauses"].integer()), to_string(counts["paused_s"].time()),
               with_commas(counts["marks"].integer()), with_commas(counts["drops"].integer())});
  };
  add("all", all);
  for (const Data& link : links.items()) add(link["name"].text(), link);
  return table.str("  ");
}

}  // namespace

std::string describe_packets(Data run) {
  const Data packets = run["packets"];
  const Data details = run["details"]["packets"];
  if (packets["sent"].integer() == 0) return "";
  TextTable table({"", ""});
  const Data congestion = details["congestion_control"];
  table.add({"control", fmt::format("flow: {}, congestion: {}", details["flow_control"].text(),
                                    congestion.present() ? congestion.text() : "none")});
  std::string sent = fmt::format("{} in {}", with_commas(packets["sent"].integer()),
                                 counted(packets["flows"].integer(), "flow"));
  if (details["lossless"].is_false()) {
    sent += fmt::format(", with {} and {}",
                        counted(packets["retransmissions"].integer(), "retransmission"),
                        counted(packets["timeouts"].integer(), "timeout"));
  }
  table.add({"sent", sent});
  const auto at = [&](const char* key) { return to_string(packets["flow_time_s"][key].time()); };
  table.add({"flow time", fmt::format("median {}, 90% {}, 99% {}, longest {}", at("p50"), at("p90"),
                                      at("p99"), at("max"))});
  const Time fluid = packets["fluid_step_time_s"].time();
  table.add(
      {"as fluids", fmt::format("the step takes {} on the flow backend; here {:+.1f}%",
                                to_string(fluid), 100 * (run["step_time_s"].time() / fluid - 1))});
  std::string limits;
  for (const Data& limit : details["limits"].items()) limits += "  " + limit.text() + ".\n";
  return "\nPackets:\n" + table.str("  ") + "\nQueues:\n" +
         queues_table(packets, details["worst_links"]) + limits;
}

}  // namespace weft::reports
