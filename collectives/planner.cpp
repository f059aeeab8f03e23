#include "collectives/planner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/tuner.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

void check_rule(const Rule& rule, const Communicator& communicator, Operation operation) {
  if (rule.algorithm == nullptr) return;
  const Algorithm& algorithm = *rule.algorithm;
  std::optional<std::string> why = algorithm.obstacle(communicator.team);
  if (rule.protocol && !algorithm.supports(*rule.protocol)) {
    why = fmt::format("it has no {} protocol", to_string(*rule.protocol));
  }
  if (!algorithm.implements(operation)) why = "it does not implement that operation";
  if (!why) return;

  std::vector<std::string> able;
  for (const Algorithm* other : all_algorithms()) {
    if (other->implements(operation) && !other->obstacle(communicator.team)) {
      able.emplace_back(other->name());
    }
  }
  throw InputError(fmt::format("{}: {} cannot run {} on {} of group '{}': {}. Valid here: {}",
                               rule.where, algorithm.name(), to_string(operation),
                               counted(communicator.team.size(), "rank"), communicator.name, *why,
                               join(able)));
}

LoadPhase price(const PhasePattern& pattern, const Algorithm& algorithm, const Pricing& pricing) {
  const Pace pace = algorithm.pace(pattern, pricing);
  LoadPhase phase{.delay = pace.delay,
                  .bytes = pattern.fluids.empty() ? 0 : pricing.bytes(pattern),
                  .efficiency = pace.efficiency,
                  .cap = pace.cap,
                  .alone = pattern.bottleneck(pace.efficiency)};
  if (phase.bytes == 0) {
    phase.delay += pace.chain;
    phase.alone = {};
    return phase;
  }
  // Latency overlaps transfer, so a long chain shows as a lower rate and frees the links. A chain
  // that matches the transfer to within rounding leaves the link as the cause.
  if (pace.chain > transfer_time(phase.bytes, pace.rate(pattern)) + Time::from_picoseconds(1)) {
    phase.cap = Rate(phase.bytes / pace.chain.seconds());
  }
  if (phase.cap < phase.alone.rate) phase.alone = {.rate = phase.cap};
  return phase;
}

}  // namespace

Planner::Planner(const Fabric& fabric, const CollectiveSettings& settings)
    : fabric_(&fabric),
      settings_(&settings),
      builder_(fabric),
      rule_matched_(settings.rules.size()) {}

Communicator Planner::open(std::string name, std::vector<GpuId> gpus) const {
  return {.name = std::move(name), .team = Team(*fabric_, std::move(gpus), settings_->pxn)};
}

const Rule* Planner::find_rule(const Communicator& communicator, const Collective& collective) {
  for (std::size_t i = 0; i < settings_->rules.size(); ++i) {
    const Rule& rule = settings_->rules[i];
    if (!rule.matches(communicator.name, collective)) continue;
    rule_matched_[i] = true;
    check_rule(rule, communicator, collective.operation);
    return &rule;
  }
  return nullptr;
}

Choice Planner::choose(const Communicator& communicator, const Collective& collective) {
  static const Rule no_rule{.where = "collectives"};
  const Rule* matched = find_rule(communicator, collective);
  const Rule& rule = matched != nullptr ? *matched : no_rule;
  const Team& team = communicator.team;

  // What the library would never pick is still there for a rule to force, so it ranks last.
  Choice best;
  Time least = Time::never();
  for (const Algorithm* algorithm : all_algorithms()) {
    if (rule.algorithm != nullptr && algorithm != rule.algorithm) continue;
    if (!algorithm->implements(collective.operation) || algorithm->obstacle(team)) continue;
    for (const Protocol protocol : {Protocol::simple, Protocol::ll128, Protocol::ll}) {
      if (!algorithm->supports(protocol) || rule.protocol.value_or(protocol) != protocol) continue;
      const Time estimate =
          nccl_estimate(team, collective, *algorithm, protocol, settings_->profile.generation)
              .value_or(Time::never());
      if (best.algorithm == nullptr || estimate < least) {
        best = {.algorithm = algorithm, .protocol = protocol};
        least = estimate;
      }
    }
  }
  if (best.algorithm == nullptr) {
    throw InputError(fmt::format("{}: no algorithm runs {}{}", rule.where,
                                 to_string(collective.operation),
                                 rule.protocol ? " with that protocol" : ""));
  }
  best.channels = rule.channels.value_or(
      best.algorithm->channels(team, collective, best.protocol, settings_->profile));
  return best;
}

std::shared_ptr<const Pattern> Planner::pattern_for(Communicator& communicator, const Call& call,
                                                    const Algorithm& algorithm) {
  const Collective& wanted = call.collective;
  // A single message's pattern is cheap, and a group can have a great many.
  const bool keep = wanted.peer < 0;
  for (const Communicator::Cached& cached : communicator.patterns) {
    const Collective& had = cached.collective;
    if (keep && cached.algorithm == &algorithm && cached.channels == call.channels &&
        had.operation == wanted.operation && had.root == wanted.root &&
        had.pair_sizes == wanted.pair_sizes) {
      return cached.pattern;
    }
  }
  algorithm.lay_out(call, builder_);
  auto pattern = std::make_shared<const Pattern>(builder_.finish());
  if (keep) communicator.patterns.push_back({&algorithm, call.channels, wanted, pattern});
  return pattern;
}

Load Planner::plan(Communicator& communicator, const Collective& collective, const Choice& choice) {
  Load load{.choice = choice};
  if (communicator.team.size() == 1) {  // nothing leaves the GPU
    load.pattern = std::make_shared<const Pattern>(1);
    load.phases.emplace_back();
  } else {
    const Call call{communicator.team, collective, choice.channels};
    load.pattern = pattern_for(communicator, call, *choice.algorithm);
    for (const PhasePattern& phase : *load.pattern) {
      load.phases.push_back(
          price(phase, *choice.algorithm, {call, choice.protocol, settings_->profile}));
    }
  }
  load.phases.front().delay += settings_->profile.launch;
  return load;
}

std::vector<std::string> Planner::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < rule_matched_.size(); ++i) {
    if (!rule_matched_[i]) {
      warnings.push_back(settings_->rules[i].where + ": this rule matched no collective");
    }
  }
  return warnings;
}

}  // namespace weft
