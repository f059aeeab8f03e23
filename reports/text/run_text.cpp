#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/text/packet_report.hpp"
#include "reports/text/run_report.hpp"
#include "topology/survey/inventory.hpp"

namespace weft::reports {
namespace {

constexpr std::size_t most_transfers = 6;

const backends::StageResult& fullest_stage(const simulation::Result& result) {
  return *std::ranges::max_element(result.stages, {}, &backends::StageResult::peak_memory);
}

template <class Amount>
std::string in_percent(const std::vector<Share<Amount>>& shares) {
  Amount total{};
  for (const auto& share : shares) total += share.amount;
  std::vector<std::string> parts;
  for (const auto& [name, amount] : shares) {
    if (total > Amount() && amount / total >= 0.005) {
      parts.push_back(fmt::format("{} {:.0f}%", name, 100 * (amount / total)));
    }
  }
  return join(parts);
}

std::string headline(const simulation::Scenario& scenario, const simulation::Result& result) {
  TextTable table({"", ""});
  table.add({"Step time", to_string(result.step_time)});
  if (result.training) {
    table.add(
        {"Throughput", fmt::format("{} tokens/s/GPU, {:.1f}% MFU",
                                   with_commas(std::llround(result.training->tokens_per_s_per_gpu)),
                                   100 * result.training->mfu)});
  }
  if (const backends::StageResult& stage = fullest_stage(result); stage.peak_memory > Bytes()) {
    std::string text = fmt::format("{} on {}", to_string(stage.peak_memory), stage.name);
    if (result.training)
      text += result.training->fits_in_memory ? ", which fits" : ", which does NOT fit";
    table.add({"Peak memory", text});
    if (stage.memory.size() > 1) table.add({"", in_percent(stage.memory)});
  }
  if (scenario.workload.flow_count > 0)
    table.add({"Mean flow time", to_string(result.mean_flow_time)});
  if (result.lost_to_contention.value_or(Time()) / std::max(result.step_time, 1_ns) >= 0.0005) {
    table.add({"Contention",
               fmt::format("costs {} of that ({:.1f}%)", to_string(*result.lost_to_contention),
                           100 * (*result.lost_to_contention / result.step_time))});
  }
  return table.str();
}

std::string jobs(const simulation::Result& result) {
  if (result.jobs.empty()) return "";
  TextTable table({"job", ">start", ">time", ">alone", ">slowdown"});
  for (const simulation::JobResult& job : result.jobs) {
    table.add({job.name, to_string(job.start), to_string(job.end - job.start),
               to_string(job.time_alone), fmt::format("{:.3f}x", job.slowdown())});
  }
  return "\nJobs:\n" + table.str("  ");
}

std::string links(const simulation::Result& result) {
  TextTable table({"tier", ">mean use", "hottest link", ">its use", "its traffic"});
  bool any = false;
  for (const backends::TierResult& tier : result.tiers) {
    // PCIe mostly repeats the NICs' traffic, and is worth a line only when it is the tighter.
    const bool repeats =
        tier.name == "pcie" &&
        std::ranges::any_of(result.tiers, [&](const backends::TierResult& other) {
          return other.name == "nic" && other.mean_utilisation > tier.mean_utilisation;
        });
    if (tier.hottest.empty() || repeats) continue;
    const backends::LinkResult& link = tier.hottest.front();
    table.add({tier.name, fmt::format("{:.1f}%", 100 * tier.mean_utilisation), link.name(),
               fmt::format("{:.1f}%", 100 * link.mean_utilisation), in_percent(link.traffic)});
    any = true;
  }
  return any ? "\nLinks:\n" + table.str("  ") : "";
}

std::string breakdown(const simulation::Scenario& scenario, const simulation::Result& result) {
  if (result.step_time == Time() || scenario.workload.flow_count > 0 || !result.jobs.empty())
    return "";
  TextTable table({"", ">", ">", ""});
  for (std::size_t i = 0; i < workload::part_names.size(); ++i) {
    const auto part = static_cast<workload::Part>(i);
    const Time time = result.breakdown[part];
    if (time == Time() && result.hidden[part] == Time()) continue;
    std::string note;
    if (part == workload::Part::compute && result.kernels.size() > 1)
      note = in_percent(result.kernels);
    if (result.hidden[part] > Time()) {
      note = fmt::format("and {} hidden under compute", to_string(result.hidden[part]));
    }
    table.add({std::string(workload::part_names.at(i)), to_string(time),
               fmt::format("{:.1f}%", 100 * (time / result.step_time)), note});
  }
  const std::string& stage =
      result.stages[scenario.workload.program_of_rank[result.busiest_rank]].name;
  const bool staged = result.stages.size() > 1 && result.training;
  return fmt::format("\nThe step on rank {}{}, which has the most compute:\n{}",
                     result.busiest_rank, staged ? fmt::format(" ({})", stage) : "",
                     table.str("  "));
}

std::string transfers(const simulation::Result& result) {
  if (result.transfers.empty()) return "";
  TextTable table({"group", ">of rank", ">ranks", "operation", ">total size", ">count", ">each",
                   ">alone", "algorithm", "bound by"});
  const std::size_t shown = std::min(most_transfers, result.transfers.size());
  for (const backends::TransferSummary& each : std::span(result.transfers).first(shown)) {
    table.add({each.group, std::to_string(each.first_rank), with_commas(each.ranks), each.operation,
               to_string(each.size), with_commas(each.count), to_string(each.time),
               to_string(each.time_alone),
               each.algorithm.empty() ? "-" : fmt::format("{}/{}", each.algorithm, each.protocol),
               each.binding_link.empty() ? "latency or copy rate" : each.binding_link});
  }
  const std::string which =
      shown < result.transfers.size()
          ? fmt::format(" (the longest {} of {} kinds)", shown, result.transfers.size())
          : "";
  return fmt::format("\nCommunication{}:\n{}", which, table.str("  "));
}

}  // namespace

std::string describe_shares(const std::vector<Share<Time>>& shares) {
  return in_percent(shares);
}

std::string describe_shares(const std::vector<Share<double>>& shares) {
  return in_percent(shares);
}

std::string describe_cluster(const topology::Cluster& cluster) {
  return topology::describe_cluster(cluster);  // TRANSITIONAL
}

std::string describe_scenario(const simulation::Scenario& scenario) {
  TextTable table({"", ""});
  for (const std::string& line : scenario.workload.description) {
    table.add({&line == scenario.workload.description.data() ? "Workload" : "", line});
  }
  table.add({"Cluster", topology::describe_cluster(scenario.cluster)});
  if (const auto cost = topology::cost_of(scenario.cluster)) table.add({"Cost", to_string(*cost)});
  return table.str();
}

std::string describe_method(const simulation::Scenario& scenario,
                            const simulation::Result& result) {
  std::string method =
      fmt::format("The {} backend replayed {} of {} in {}",
                  name_in(backends::backend_names, scenario.simulation.backend),
                  with_commas(result.replayed_ranks), counted(scenario.workload.ranks(), "rank"),
                  counted(result.events, "event"));
  if (!result.folding_limited_by.empty()) {
    method += fmt::format("; folding was limited by {}", join(result.folding_limited_by, " and "));
  }
  return method + ".";
}

std::string describe_result(const simulation::Scenario& scenario,
                            const simulation::Result& result) {
  return "\n" + headline(scenario, result) + jobs(result) + breakdown(scenario, result) +
         transfers(result) + links(result) + describe_packets(scenario, result) + "\n" +
         describe_method(scenario, result) + "\n";
}

}  // namespace weft::reports
