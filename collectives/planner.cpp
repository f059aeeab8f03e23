#include "collectives/planner.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "collectives/nccl/tuner.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::collectives {
namespace {

void check_rule(const Rule& rule, const Communicator& communicator, Operation operation) {
  if (rule.algorithm == nullptr) return;
  const Algorithm& algorithm = *rule.algorithm;
  const auto why = why_not(algorithm, communicator.team, operation, rule.protocol);
  if (!why) return;

  std::vector<std::string> able;
  for (const Algorithm* other : all_algorithms()) {
    if (!why_not(*other, communicator.team, operation, rule.protocol)) {
      able.emplace_back(other->name());
    }
  }
  throw InputError(fmt::format("{}: {} cannot run {} on {} of group '{}': {}. Valid here: {}",
                               rule.where, algorithm.name(), to_string(operation),
                               counted(communicator.team.size(), "rank"), communicator.name, *why,
                               join(able)));
}

/// Lengthens the chain to what the buffers allow, and notes in the phase where they are the limit.
void limit_bytes_in_flight(const PhasePattern& pattern, const Pricing& pricing, Pace& pace,
                           LoadPhase& phase) {
  const Time on_links = pricing.on_links(pattern, pace.efficiency);
  const RemoteHop* slowest = nullptr;
  Time longest;
  for (const RemoteHop& hop : pattern.remote_hops) {
    const double payload = pricing.bytes(pattern) * hop.share / pace.buffers;
    const Time time = pricing.through_buffer(payload, hop.wire);
    if (time > on_links) phase.buffers_busy = std::max(phase.buffers_busy, time);
    const bool overflows = payload > pricing.profile.buffer[pricing.protocol].real();
    if (overflows && time > longest) std::tie(slowest, longest) = std::pair(&hop, time);
  }
  pace.chain = std::max(pace.chain, longest);
  // A ring's own chain waits for the same round trips, and may come out a little longer.
  if (longest > on_links && longest / pace.chain > 0.8) phase.starved = slowest;
}

LoadPhase price(const PhasePattern& pattern, const Algorithm& algorithm, const Pricing& pricing) {
  Pace pace = algorithm.pace(pattern, pricing);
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
  limit_bytes_in_flight(pattern, pricing, pace, phase);
  // Latency overlaps transfer, so a long chain shows as a lower rate and frees the links. A chain
  // that matches the transfer to within rounding leaves the link as the cause.
  if (pace.chain > transfer_time(phase.bytes, pace.rate(pattern)) + Time::from_picoseconds(1)) {
    phase.cap = Rate(phase.bytes / pace.chain.seconds());
  }
  if (phase.cap < phase.alone.rate) phase.alone = {.rate = phase.cap};
  return phase;
}

/// Whether an inference engine would have left this to NCCL after looking at it.
bool is_handed_over(const Collective& collective, const Algorithm& algorithm) {
  return collective.operation == Operation::all_reduce && &algorithm != &algorithms::one_shot() &&
         &algorithm != &algorithms::two_shot();
}

std::optional<std::string> describe_excess(const CalibratedRange& planned,
                                           const CalibratedRange& calibrated) {
  std::vector<std::string> excesses;
  if (planned.ranks > calibrated.ranks) {
    excesses.push_back(fmt::format("{} (calibrated up to {})", counted(planned.ranks, "rank"),
                                   with_commas(calibrated.ranks)));
  }
  if (planned.size > calibrated.size) {
    excesses.push_back(fmt::format("{} (calibrated up to {})", to_string(planned.size),
                                   to_string(calibrated.size)));
  }
  if (excesses.empty()) return std::nullopt;
  return "collective times are extrapolated to " + join(excesses, " and ");
}

}  // namespace

Planner::Planner(const topology::Fabric& fabric, const CollectiveSettings& settings)
    : fabric_(&fabric),
      settings_(&settings),
      builder_(fabric),
      rule_matched_(settings.rules.size()) {}

Communicator Planner::open(std::string name, std::vector<topology::GpuId> gpus) const {
  return {.name = std::move(name), .team = Team(*fabric_, std::move(gpus), settings_->pxn)};
}

const Rule* Planner::find_rule(const Communicator& communicator, const Collective& collective) {
  for (std::size_t i = 0; i < settings_->rules.size(); ++i) {
    const Rule& rule = settings_->rules[i];
    if (!rule.matches(communicator.name, collective)) continue;
    rule_matched_[i] = true;
    return &rule;
  }
  return nullptr;
}

Choice Planner::choose(const Communicator& communicator, const Collective& collective) {
  static const Rule no_rule{.where = "collectives"};
  const Rule* matched = find_rule(communicator, collective);
  return choose(communicator, collective, matched != nullptr ? *matched : no_rule);
}

Choice Planner::choose(const Communicator& communicator, const Collective& collective,
                       const Rule& rule) const {
  check_rule(rule, communicator, collective.operation);
  const Team& team = communicator.team;
  const Profile& profile = settings_->profile;

  const Algorithm* algorithm = rule.algorithm;
  if (algorithm == nullptr && !rule.protocol && settings_->library != Library::nccl) {
    algorithm = inference_algorithm(team, collective, profile.inference);
  }
  if (algorithm == nullptr) algorithm = &nccl_algorithm(team, collective, rule.protocol, profile);
  const Protocol protocol =
      rule.protocol ? *rule.protocol : nccl_protocol(team, collective, *algorithm, profile);
  if (!algorithm->supports(protocol)) {
    throw InputError(fmt::format("{}: no algorithm runs {} with {}", rule.where,
                                 to_string(collective.operation), to_string(protocol)));
  }
  return {
      algorithm, protocol,
      rule.channels ? *rule.channels : algorithm->channels(team, collective, protocol, profile)};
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
  const Call call{communicator.team, collective, choice.channels};
  const Pricing pricing{call, choice.protocol, settings_->profile};
  Load load{.collective = collective,
            .choice = choice,
            .buffer = pricing.profile.buffer[choice.protocol]};
  if (call.ranks() == 1 || is_skipped(collective)) {  // nothing leaves the GPU
    load.pattern = std::make_shared<const Pattern>(1);
    load.phases.push_back({.delay = is_skipped(collective) ? Time() : pricing.profile.launch});
    return load;
  }
  load.pattern = pattern_for(communicator, call, *choice.algorithm);
  for (const PhasePattern& phase : *load.pattern) {
    load.phases.push_back(price(phase, *choice.algorithm, pricing));
  }
  load.phases.front().delay += choice.algorithm->start(pricing);
  if (settings_->library != Library::nccl && is_handed_over(collective, *choice.algorithm)) {
    load.phases.front().delay += pricing.profile.inference.handover;
  }
  planned_.ranks = std::max(planned_.ranks, collective.peer >= 0 ? 2 : call.ranks());
  planned_.size = std::max(planned_.size, collective.size);
  return load;
}

void Planner::forget_warnings() {
  rule_matched_.assign(rule_matched_.size(), false);
  planned_ = {};
}

std::vector<std::string> Planner::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < rule_matched_.size(); ++i) {
    if (!rule_matched_[i]) {
      warnings.push_back(settings_->rules[i].where + ": this rule matched no collective");
    }
  }
  if (const auto& calibrated = settings_->profile.calibrated) {
    if (auto warning = describe_excess(planned_, *calibrated)) warnings.push_back(*warning);
  }
  return warnings;
}

}  // namespace weft::collectives
