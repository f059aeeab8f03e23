#include "reports/text/packet_report.hpp"

#include <set>

#include <fmt/core.h>

#include "backends/packet/congestion/packet_spec.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::reports {
namespace {

/// The deepest queues and then the links paused longest, at most `each` of either and none twice.
std::vector<Share<backends::QueueCounts>> worst_links(const backends::PacketResult& packets,
                                                      std::size_t each) {
  std::vector<Share<backends::QueueCounts>> links;
  std::set<std::string> listed;
  for (const std::span worst : {std::span(packets.deepest), std::span(packets.most_paused)}) {
    for (const Share<backends::QueueCounts>& link : worst.first(std::min(each, worst.size()))) {
      if (listed.insert(link.name).second) links.push_back(link);
    }
  }
  return links;
}

std::string describe_queues(const backends::PacketResult& packets) {
  TextTable table({"link", ">peak queue", ">pauses", ">paused", ">marks", ">drops"});
  const auto add = [&table](const std::string& name, const backends::QueueCounts& counts) {
    table.add({name, to_string(counts.peak_queue), with_commas(counts.pauses),
               to_string(counts.paused), with_commas(counts.marks), with_commas(counts.drops)});
  };
  add("all", packets);
  for (const auto& [name, counts] : worst_links(packets, 3)) add(name, counts);
  return "\nQueues:\n" + table.str("  ");
}

}  // namespace

std::string describe_packets(const simulation::Scenario& scenario,
                             const simulation::Result& result) {
  if (!result.packets || result.packets->sent == 0) return "";
  const backends::PacketResult& packets = *result.packets;
  const backends::PacketSpec& spec = *scenario.simulation.packets;
  TextTable table({"", ""});
  table.add({"control", fmt::format("flow: {}, congestion: {}",
                                    name_in(backends::flow_control_names, spec.flow_control),
                                    spec.scheme != nullptr ? spec.scheme->name : "none")});
  std::string sent =
      fmt::format("{} in {}", with_commas(packets.sent), counted(packets.flows, "flow"));
  if (!spec.lossless()) {
    sent += fmt::format(", with {} and {}", counted(packets.retransmissions, "retransmission"),
                        counted(packets.timeouts, "timeout"));
  }
  table.add({"sent", sent});
  const auto& [p50, p90, p99, max] = packets.flow_time;
  table.add({"flow time", fmt::format("median {}, 90% {}, 99% {}, longest {}", to_string(p50),
                                      to_string(p90), to_string(p99), to_string(max))});
  table.add({"as fluids", fmt::format("the step takes {} on the flow backend; here {:+.1f}%",
                                      to_string(packets.fluid_step_time),
                                      100 * (result.step_time / packets.fluid_step_time - 1))});
  return "\nPackets:\n" + table.str("  ") + describe_queues(packets);
}

}  // namespace weft::reports
