#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/collectives/sweep.hpp"
#include "collectives/nccl/tuner.hpp"
#include "collectives/plan/bounds.hpp"
#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

struct Candidate {
  collectives::Choice choice;
  Time time;
  std::optional<Time> estimate;
  /// Rounds of messages on one channel.
  int steps = 0;
  /// Payload in one direction, on the busiest link of each kind.
  Bytes nvlink;
  Bytes network;
  /// The link that is busiest in the longest phase, and the share of the time that it is busy.
  /// Where that is low, latency or a channel's own rate is the limit.
  std::string binding_link;
  double busy = 0;
};

void count_link_bytes(const topology::Fabric& fabric, const collectives::Load& load,
                      Candidate& candidate) {
  std::map<LinkId, double> carried;
  for (std::size_t phase = 0; phase < load.phases.size(); ++phase) {
    for (const collectives::Footprint& fluid : (*load.pattern)[phase].fluids) {
      for (const LinkUse& use : fluid) carried[use.link] += use.weight * load.phases[phase].bytes;
    }
  }
  for (const auto& [id, bytes] : carried) {
    const topology::Link& link = fabric.link(id);
    if (link.kind == topology::LinkKind::pcie) continue;
    Bytes& most = link.kind == topology::LinkKind::nvlink ? candidate.nvlink : candidate.network;
    most = std::max(most, Bytes::rounded(bytes / link.cables));
  }
}

Candidate assess(Testbed& testbed, const collectives::Collective& collective,
                 const collectives::Choice& choice) {
  const collectives::Load load = testbed.planner.plan(testbed.group, collective, choice);
  Candidate candidate{.choice = choice,
                      .time = testbed.time(load),
                      .estimate = collectives::nccl_estimate(testbed.group.team, collective,
                                                             *choice.algorithm, choice.protocol,
                                                             testbed.scenario.collectives.profile)};
  const collectives::Call call{testbed.group.team, collective, choice.channels};
  if (call.ranks() > 1) candidate.steps = choice.algorithm->schedule(call, 0).steps;
  count_link_bytes(testbed.fabric, load, candidate);
  const auto longest =
      std::ranges::max_element(load.phases, {}, &collectives::LoadPhase::time_alone);
  const collectives::Bottleneck tightest =
      (*load.pattern)[longest - load.phases.begin()].bottleneck(longest->efficiency);
  if (tightest.link != no_link && longest->bytes > 0) {
    candidate.binding_link = testbed.fabric.link_name(tightest.link);
    candidate.busy = transfer_time(longest->bytes, tightest.rate) /
                     std::max(longest->time_alone(), Time::from_picoseconds(1));
  }
  return candidate;
}

/// Fastest first.
std::vector<Candidate> candidates(Testbed& testbed, const collectives::Collective& collective,
                                  const collectives::Choice& chosen) {
  std::vector<Candidate> all{assess(testbed, collective, chosen)};
  for (const collectives::Algorithm* algorithm : collectives::all_algorithms()) {
    for (const collectives::Protocol protocol : collectives::all_protocols) {
      if (collectives::why_not(*algorithm, testbed.group.team, collective.operation, protocol))
        continue;
      const collectives::Choice choice = testbed.planner.choose(
          testbed.group, collective, {.algorithm = algorithm, .protocol = protocol});
      if (choice != chosen) all.push_back(assess(testbed, collective, choice));
    }
  }
  std::ranges::stable_sort(all, {}, &Candidate::time);
  return all;
}

Value candidate_fields(const Candidate& candidate, bool chosen) {
  Value fields = Value::map();
  fields.set("algorithm", candidate.choice.algorithm->name());
  fields.set("protocol", to_string(candidate.choice.protocol));
  fields.set("channels", candidate.choice.channels);
  fields.set("steps", candidate.steps);
  fields.set("chosen", chosen);
  fields.set("time_s", candidate.time.seconds());
  fields.set("nccl_estimate_s", candidate.estimate ? candidate.estimate->seconds() : Value());
  fields.set("nvlink_bytes", candidate.nvlink.count());
  fields.set("network_bytes", candidate.network.count());
  fields.set("binding_link", candidate.binding_link.empty() ? Value() : candidate.binding_link);
  fields.set("binding_link_busy", candidate.busy);
  return fields;
}

std::vector<std::string> candidate_cells(const Candidate& candidate, bool chosen) {
  return {fmt::format("{} {}", chosen ? '*' : ' ', candidate.choice.algorithm->name()),
          std::string(to_string(candidate.choice.protocol)),
          std::to_string(candidate.choice.channels),
          std::to_string(candidate.steps),
          microseconds(candidate.time),
          candidate.estimate ? microseconds(*candidate.estimate) : "-",
          to_string(candidate.nvlink),
          to_string(candidate.network),
          candidate.binding_link.empty() ? "-" : candidate.binding_link,
          fmt::format("{:.0f}%", 100 * candidate.busy)};
}

}  // namespace

void explain_sweep(Testbed& testbed, collectives::Operation operation, std::span<const Bytes> sizes,
                   SweepReport& report) {
  Value& explanations = report.fields.set("explanations", Value::list());
  for (const Bytes size : sizes) {
    const collectives::Collective collective{operation, size};
    const collectives::Choice chosen = testbed.planner.choose(testbed.group, collective);
    const Time bound = collectives::bandwidth_bound(testbed.group.team, collective);
    Value& explanation = explanations.push(Value::map());
    explanation.set("bytes", size.count());
    explanation.set("lower_bound_s", bound.seconds());
    Value& list = explanation.set("candidates", Value::list());
    TextTable table({"  algorithm", "protocol", ">channels", ">steps", ">time (us)",
                     ">NCCL expects", ">on NVLink", ">on a network link", "binding link", ">busy"});
    for (const Candidate& candidate : candidates(testbed, collective, chosen)) {
      list.push(candidate_fields(candidate, candidate.choice == chosen));
      table.add(candidate_cells(candidate, candidate.choice == chosen));
    }
    report.text += fmt::format("\n{}: the bandwidth lower bound is {} us; * marks the choice\n{}",
                               to_string(size), microseconds(bound), table.str());
  }
  std::string unable;
  for (const collectives::Algorithm* algorithm : collectives::all_algorithms()) {
    const auto why = algorithm->obstacle(testbed.group.team);
    if (why && algorithm->implements(operation)) {
      unable += fmt::format("{} is no candidate: {}\n", algorithm->name(), *why);
    }
  }
  if (!unable.empty()) report.text += "\n" + unable;
}

}  // namespace weft::analysis
