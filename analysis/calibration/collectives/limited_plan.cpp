#include "analysis/calibration/collectives/limited_plan.hpp"

#include <algorithm>

#include "collectives/nccl/tuner.hpp"

namespace weft::analysis {
namespace {

using collectives::Choice;
using collectives::Collective;

bool allows(const std::vector<std::string>& names, const std::string& forced,
            std::string_view name) {
  return forced.empty() ? names.empty() || std::ranges::count(names, name) > 0 : forced == name;
}

/// The least estimate among what is allowed. With nothing allowed that can run, NCCL takes a ring.
collectives::Rule least_allowed(const Testbed& testbed, const Measurement& row,
                                const Collective& collective) {
  collectives::Rule rule{.algorithm = collectives::find_algorithm("ring"), .where = row.where()};
  const collectives::Team& team = testbed.group.team;
  std::optional<Time> least;
  for (const collectives::Algorithm* algorithm : collectives::all_algorithms()) {
    if (!allows(row.limits.algorithms, row.algorithm, algorithm->name())) continue;
    for (const collectives::Protocol protocol : collectives::all_protocols) {
      if (!allows(row.limits.protocols, row.protocol, to_string(protocol))) continue;
      const auto time = nccl_estimate(team, collective, *algorithm, protocol,
                                      testbed.scenario.collectives.profile);
      if (!time || (least && time >= least) ||
          why_not(*algorithm, team, collective.operation, protocol))
        continue;
      least = time;
      rule.algorithm = algorithm;
      rule.protocol = protocol;
    }
  }
  return rule;
}

}  // namespace

collectives::Load plan_as_measured(Testbed& testbed, const Measurement& row) {
  collectives::Planner& planner = testbed.planner;
  const ChoiceLimits& limits = row.limits;
  const Collective collective{row.operation, row.size};
  const bool limited = (!limits.algorithms.empty() || !limits.protocols.empty()) &&
                       collectives::is_vendors(testbed.scenario.collectives.library);
  Choice choice =
      limited ? planner.choose(testbed.group, collective, least_allowed(testbed, row, collective))
              : planner.choose(testbed.group, collective);
  constexpr int most_channels = 64;
  // The least is that of the communicator, of which a small call still uses only a few.
  if (limits.fewest_channels && choice.channels < *limits.fewest_channels &&
      choice.channels == choice.algorithm->channels(testbed.group.team, {row.operation, 16_GiB},
                                                    choice.protocol,
                                                    testbed.scenario.collectives.profile)) {
    choice.channels = std::min(*limits.fewest_channels, most_channels);
  }
  choice.channels = std::min(choice.channels, limits.most_channels.value_or(choice.channels));
  return planner.plan(testbed.group, collective, choice);
}

}  // namespace weft::analysis
