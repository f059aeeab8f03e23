#include "analysis/collectives/explain.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "collectives/bounds/shortfall.hpp"
#include "collectives/nccl/tuner.hpp"
#include "core/text.hpp"
#include "topology/tiers.hpp"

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
  std::vector<double> carried(fabric.graph().links.size());
  for (std::size_t phase = 0; phase < load.phases.size(); ++phase) {
    for (const collectives::Footprint& fluid : (*load.pattern)[phase].fluids) {
      for (const LinkUse& use : fluid) carried[use.link] += use.weight * load.phases[phase].bytes;
    }
  }
  for (LinkId id = 0; const double bytes : carried) {
    const topology::Link& link = fabric.link(id++);
    if (bytes == 0 || link.kind == topology::LinkKind::pcie) continue;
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
    candidate.busy =
        transfer_time(longest->bytes, tightest.rate) /
        std::max(longest->time_alone() - testbed.overlap(load), Time::from_picoseconds(1));
  }
  return candidate;
}

/// Fastest first.
std::vector<Candidate> candidates(Testbed& testbed, const collectives::Collective& collective,
                                  const collectives::Choice& chosen,
                                  std::span<const collectives::Algorithm* const> algorithms) {
  std::vector<Candidate> all{assess(testbed, collective, chosen)};
  for (const collectives::Algorithm* algorithm : algorithms) {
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

}  // namespace

Value cut_fields(const topology::Fabric& fabric, const collectives::Cut& cut, Bytes size) {
  constexpr std::size_t most_named = 8;
  Value fields = Value::map();
  fields.set("sets", cut.sets);
  fields.set("ranks", format_index_list(cut.ranks));
  fields.set("bytes", std::round(cut.volume * size.real()));
  fields.set("bandwidth_bytes_per_s", cut.bandwidth.bytes_per_second());
  std::map<int, std::int64_t> cables;
  for (const LinkId link : cut.links)
    cables[topology::tier_of(fabric, link)] += fabric.link(link).cables;
  Value& by_tier = fields.set("links_by_tier", Value::map());
  for (const auto& [tier, count] : cables) by_tier.set(topology::tier_name(fabric, tier), count);
  Value& names = fields.set("first_links", Value::list());
  for (const LinkId link : std::span(cut.links).first(std::min(most_named, cut.links.size())))
    names.push(fabric.link_name(link));
  return fields;
}

Value explain_collective(Testbed& testbed, const collectives::Collective& collective,
                         const collectives::Cut& cut,
                         std::span<const collectives::Algorithm* const> algorithms) {
  const collectives::Choice chosen = testbed.planner.choose(testbed.group, collective);
  Value explanation = Value::map();
  explanation.set("bytes", collective.size.count());
  explanation.set("lower_bound_s", cut.time(collective.size).seconds());
  explanation.set("cut",
                  cut.links.empty() ? Value() : cut_fields(testbed.fabric, cut, collective.size));
  const collectives::Load load = testbed.planner.plan(testbed.group, collective, chosen);
  const auto shortfall =
      collectives::explain_shortfall(testbed.group.team, load, cut, {load.time_alone()});
  explanation.set(
      "far_above_bound",
      shortfall ? fmt::format("{} {}", chosen.algorithm->name(), shortfall->text) : Value());
  Value& list = explanation.set("candidates", Value::list());
  if (collectives::is_skipped(collective)) return explanation;
  for (const Candidate& candidate : candidates(testbed, collective, chosen, algorithms)) {
    list.push(candidate_fields(candidate, candidate.choice == chosen));
  }
  return explanation;
}

}  // namespace weft::analysis
