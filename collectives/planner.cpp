#include "collectives/planner.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "collectives/best/cohort.hpp"
#include "collectives/nccl/tuner.hpp"
#include "collectives/plan/price.hpp"
#include "collectives/rccl/choices.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/reachability.hpp"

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

std::string describe_unmatched(const Rule& rule) {
  std::string text = rule.where + ": this rule matched no collective";
  if (rule.from_file) {
    for (std::size_t i = 0; i < operation_names.size(); ++i) {
      if (rule.from_file->implements(static_cast<Operation>(i)))
        text += fmt::format("; its algorithm is for {}", operation_names[i]);
    }
  }
  const auto [least, most] = rule.file_sizes;
  if (least > Bytes()) text += fmt::format("; its file's minBytes is {}", to_exact_string(least));
  if (most < SizeRange().most)
    text += fmt::format("; its file's maxBytes is {}", to_exact_string(most));
  return text;
}

bool is_joined(const Team& team, const topology::Reachability& reach) {
  return std::ranges::all_of(std::views::iota(0, team.size()),
                             [&](int rank) { return reach.joins(team.gpu(0), team.gpu(rank)); });
}

/// Whether an inference engine would have left this to NCCL after looking at it.
bool is_handed_over(const Collective& collective, const Algorithm& algorithm) {
  return collective.operation == Operation::all_reduce && &algorithm != &algorithms::one_shot() &&
         &algorithm != &algorithms::two_shot();
}

std::vector<topology::Demands> demands_by_phase(const Pattern& pattern) {
  std::vector<topology::Demands> phases(pattern.size());
  for (std::size_t i = 0; i < pattern.size(); ++i)
    phases[i].add(pattern[i].demands, pattern[i].volume);
  return phases;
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
      rule_matched_(settings.rules.size()) {
  const Profile& profile = settings.profile;
  aids_->efficiency = {profile.nvlink_efficiency, 1, profile.network.efficiency};
}

Communicator Planner::open(std::string name, std::vector<topology::GpuId> gpus) const {
  return {.name = std::move(name),
          .team = Team(*fabric_, std::move(gpus), settings_->pxn, aids_.get())};
}

std::vector<Communicator> Planner::open_together(const std::vector<Group>& groups) const {
  const topology::Reachability reach(*fabric_);
  std::vector<Communicator> all;
  all.reserve(groups.size());  // the cohorts point into it
  std::vector<std::shared_ptr<Cohort>> cohorts;
  std::set<int> jobs;
  std::map<Cohort*, std::set<int>> jobs_of;
  for (const Group& each : groups) {
    Communicator& group = all.emplace_back(open(each.name, each.gpus));
    // One that faults have cut off would rule out everything for the rest.
    if (!reach.whole() && !is_joined(group.team, reach)) continue;
    const auto found = std::ranges::find_if(
        cohorts, [&](const auto& cohort) { return cohort->admits(group.team); });
    group.cohort =
        found != cohorts.end() ? *found : cohorts.emplace_back(std::make_shared<Cohort>());
    group.cohort->add(group.team);
    jobs.insert(each.job);
    jobs_of[group.cohort.get()].insert(each.job);
  }
  for (const auto& [cohort, own] : jobs_of) {
    if (own != jobs) cohort->expect_strangers();
  }
  return all;
}

bool Planner::may_choose_by_time() const {
  return chooses_by_time(nullptr) ||
         std::ranges::any_of(settings_->rules,
                             [this](const Rule& rule) { return chooses_by_time(rule.algorithm); });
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

Choice Planner::choose(Communicator& communicator, const Collective& collective) {
  static const Rule no_rule{.where = "collectives"};
  // DeepEP brings its own kernels to this group, whatever the library.
  static const Rule deepep{.algorithm = &algorithms::low_latency(), .where = "collectives"};
  const bool is_deepeps =
      collective.operation == Operation::alltoall && communicator.name == "ep_low_latency";
  const Rule* matched = find_rule(communicator, collective);
  if (matched != nullptr) return choose(communicator, collective, *matched);
  if (!is_deepeps) return choose(communicator, collective, no_rule);
  check_rule(deepep, communicator, collective.operation);
  return {deepep.algorithm};
}

Choice Planner::choose(Communicator& communicator, const Collective& collective, const Rule& rule) {
  check_rule(rule, communicator, collective.operation);
  const Team& team = communicator.team;
  if (!chooses_by_time(rule.algorithm) || team.size() == 1 || is_skipped(collective))
    return library_choice(team, collective, rule);
  Cohort::Fixed fixed{rule.algorithm, rule.protocol, rule.channels};
  if (!fixed.channels && fixed.algorithm != nullptr)
    fixed.channels = fixed.algorithm->fixed_channels();
  if (!communicator.cohort) communicator.cohort = std::make_shared<Cohort>();
  return communicator.cohort->choose(
      {team, collective, fixed, settings_->profile, builder_, back_to_back_},
      [&] { return library_choice(team, collective, rule); });
}

Choice Planner::library_choice(const Team& team, const Collective& collective,
                               const Rule& rule) const {
  const Profile& profile = settings_->profile;

  const Algorithm* algorithm = rule.algorithm;
  if (algorithm == nullptr && !rule.protocol && is_engine(settings_->library)) {
    algorithm = inference_algorithm(team, collective, profile.inference);
  }
  const bool amd = is_amds(profile.generation);
  if (algorithm == nullptr)
    algorithm = &(amd ? rccl_algorithm : nccl_algorithm)(team, collective, rule.protocol, profile);
  const Protocol protocol =
      rule.protocol ? *rule.protocol
                    : (amd ? rccl_protocol : nccl_protocol)(team, collective, *algorithm, profile);
  if (!algorithm->supports(protocol)) {
    throw InputError(fmt::format("{}: no algorithm runs {} with {}", rule.where,
                                 to_string(collective.operation), to_string(protocol)));
  }
  return {
      algorithm, protocol,
      rule.channels ? *rule.channels : algorithm->channels(team, collective, protocol, profile)};
}

Communicator::Cached& Planner::pattern_for(Communicator& communicator, const Call& call,
                                           const Algorithm& algorithm,
                                           Communicator::Cached& spare) {
  const Collective& wanted = call.collective;
  // A single message's pattern is cheap, and a group can have a great many.
  const bool keep = wanted.peer < 0;
  for (Communicator::Cached& cached : communicator.patterns) {
    const Collective& had = cached.collective;
    if (keep && cached.algorithm == &algorithm && cached.channels == call.channels &&
        had.operation == wanted.operation && had.root == wanted.root &&
        had.pair_sizes == wanted.pair_sizes) {
      return cached;
    }
  }
  builder_.discard();  // whatever an error has left
  if (fabric_->cluster().fabric.routing == topology::Routing::ugal) builder_.list_demands();
  algorithm.lay_out(call, builder_);
  spare = {&algorithm, call.channels, wanted, std::make_shared<const Pattern>(builder_.finish())};
  return keep ? communicator.patterns.emplace_back(std::move(spare)) : spare;
}

std::vector<topology::Demands> Planner::demands(Communicator& communicator,
                                                const Collective& collective,
                                                const Choice& choice) {
  if (communicator.team.size() == 1 || is_skipped(collective)) return {};
  builder_.discard();
  builder_.list_demands();
  choice.algorithm->lay_out({communicator.team, collective, choice.channels}, builder_);
  return demands_by_phase(builder_.finish());
}

/// A small transfer builds no queue, and so keeps to the shortest paths and their latency.
Load Planner::price_under_ugal(Communicator::Cached& cached, const Pricing& pricing,
                               const Balance* crowd) {
  const auto lay_out = [&](Balance balance) {
    const auto moves_some = [](const auto& shares) { return !shares->by_leaves.empty(); };
    if (std::ranges::none_of(balance, moves_some)) return cached.pattern;
    builder_.follow(std::move(balance));
    cached.algorithm->lay_out(pricing.call, builder_);
    return std::make_shared<const Pattern>(builder_.finish());
  };
  if (crowd == nullptr && !cached.balanced)
    cached.balanced = lay_out(balance_phases(*fabric_, demands_by_phase(*cached.pattern)));
  const std::shared_ptr<const Pattern> pattern =
      crowd != nullptr ? lay_out(*crowd) : cached.balanced;
  Load minimal = price_pattern(cached.pattern, *cached.algorithm, pricing);
  if (pattern == cached.pattern) return minimal;

  Load balanced = price_pattern(pattern, *cached.algorithm, pricing);
  const auto time_in_crowd = [&](const Load& load, double topology::ValiantShares::* busiest) {
    Time total;
    for (std::size_t i = 0; const LoadPhase& phase : load.phases) {
      const topology::ValiantShares* shares = (*pattern)[i++].shares.get();
      const double seconds =
          shares != nullptr ? shares->*busiest * pricing.call.collective.size.real() : 0;
      total += std::max(phase.time_alone(),
                        phase.delay + Time::from_seconds(seconds / phase.efficiency.network));
    }
    return total;
  };
  const bool gains = time_in_crowd(balanced, &topology::ValiantShares::after) <
                     time_in_crowd(minimal, &topology::ValiantShares::before);
  return gains ? std::move(balanced) : std::move(minimal);
}

Load Planner::plan(Communicator& communicator, const Collective& collective, const Choice& choice,
                   const Balance* crowd) {
  const Call call{communicator.team, collective, choice.channels};
  const Pricing pricing{call, choice.protocol, settings_->profile};
  if (call.ranks() == 1 || is_skipped(collective)) {  // nothing leaves the GPU
    return {.collective = collective,
            .choice = choice,
            .pattern = std::make_shared<const Pattern>(1),
            .phases = {{.delay = is_skipped(collective) ? Time() : pricing.profile.launch}},
            .buffer = pricing.profile.buffer[choice.protocol]};
  }
  Communicator::Cached spare{};
  Communicator::Cached& cached = pattern_for(communicator, call, *choice.algorithm, spare);
  Load load = fabric_->cluster().fabric.routing == topology::Routing::ugal
                  ? price_under_ugal(cached, pricing, crowd)
                  : price_pattern(cached.pattern, *choice.algorithm, pricing);
  if (is_engine(settings_->library) && is_handed_over(collective, *choice.algorithm)) {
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
  if (settings_->library == Library::nccl && is_amds(settings_->profile.generation)) {
    warnings.emplace_back(
        "collectives.library is nccl, which on AMD's GPUs is RCCL, as in PyTorch");
  }
  for (std::size_t i = 0; i < rule_matched_.size(); ++i) {
    if (!rule_matched_[i]) {
      warnings.push_back(describe_unmatched(settings_->rules[i]));
    }
  }
  return warnings;
}

std::optional<std::string> Planner::beyond_calibration() const {
  const auto& calibrated = settings_->profile.calibrated;
  return calibrated ? describe_excess(planned_, *calibrated) : std::nullopt;
}

}  // namespace weft::collectives
