#include "analysis/compare/effects.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>

namespace weft::analysis {
namespace {

/// Settings that change together, as one.
struct Factor {
  std::vector<std::size_t> settings;
  /// By run, numbered as they are met.
  std::vector<std::size_t> choices;
};

/// What each run chose for a setting. A default that is the same in all runs is as good as stated.
/// One that follows from other settings is no choice, so all such count as one.
std::vector<std::size_t> choices_for(std::size_t setting, std::span<const TimedRun> runs) {
  std::set<std::size_t> defaults;
  for (const TimedRun& run : runs) {
    if (!run.levels[setting].stated) defaults.insert(run.levels[setting].value);
  }
  std::map<std::optional<std::size_t>, std::size_t> numbers;
  std::vector<std::size_t> choices;
  for (const TimedRun& run : runs) {
    const Level level = run.levels[setting];
    const bool follows = !level.stated && defaults.size() > 1;
    const auto choice = follows ? std::nullopt : std::optional(level.value);
    choices.push_back(numbers.try_emplace(choice, numbers.size()).first->second);
  }
  return choices;
}

std::vector<Factor> factors_among(std::span<const TimedRun> runs) {
  std::vector<Factor> factors;
  for (std::size_t setting = 0; setting < runs.front().levels.size(); ++setting) {
    std::vector<std::size_t> choices = choices_for(setting, runs);
    if (std::ranges::max(choices) == 0) continue;
    if (const auto twin = std::ranges::find(factors, choices, &Factor::choices);
        twin != factors.end()) {
      twin->settings.push_back(setting);
    } else {
      factors.push_back({{setting}, std::move(choices)});
    }
  }
  return factors;
}

/// Runs that differ in one factor at most, by the values of its settings.
using Rivals = std::map<std::vector<std::size_t>, const TimedRun*>;

std::vector<Rivals> rivals_in(const Factor& factor, const std::vector<Factor>& factors,
                              std::span<const TimedRun> runs) {
  std::map<std::vector<std::size_t>, Rivals> otherwise_equal;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::vector<std::size_t> rest;
    for (const Factor& other : factors) {
      if (&other != &factor) rest.push_back(other.choices[run]);
    }
    std::vector<std::size_t> values;
    for (const std::size_t setting : factor.settings)
      values.push_back(runs[run].levels[setting].value);
    otherwise_equal[rest].try_emplace(values, &runs[run]);
  }
  std::vector<Rivals> sets;
  for (auto& [rest, rivals] : otherwise_equal) {
    if (rivals.size() > 1) sets.push_back(std::move(rivals));
  }
  return sets;
}

Effect effect_within(const std::vector<Rivals>& sets) {
  const auto time_of = [](const Rivals::value_type& entry) { return entry.second->time; };
  const auto ends_of = [&](const Rivals& rivals) {
    return std::ranges::minmax_element(rivals, {}, time_of);
  };
  const auto spread_of = [&](const Rivals& rivals) {
    return time_of(*ends_of(rivals).max) / time_of(*ends_of(rivals).min);
  };
  const Rivals& widest = *std::ranges::max_element(sets, {}, spread_of);
  const auto [faster, slower] = ends_of(widest);
  Effect effect{.faster = faster->second->place,
                .slower = slower->second->place,
                .most = spread_of(widest),
                .least = spread_of(widest)};
  for (const Rivals& rivals : sets) {
    const auto from = rivals.find(faster->first);
    const auto to = rivals.find(slower->first);
    if (from == rivals.end() || to == rivals.end()) continue;
    effect.least = std::min(effect.least, time_of(*to) / time_of(*from));
    ++effect.pairs;
  }
  return effect;
}

}  // namespace

Effects effects_among(std::span<const TimedRun> runs) {
  Effects found;
  if (runs.size() < 2) return found;
  const std::vector<Factor> factors = factors_among(runs);
  for (const Factor& factor : factors) {
    if (const std::vector<Rivals> sets = rivals_in(factor, factors, runs); sets.empty()) {
      std::ranges::copy(factor.settings, std::back_inserter(found.inseparable));
    } else {
      found.effects.emplace_back(effect_within(sets)).settings = factor.settings;
    }
  }
  std::ranges::stable_sort(found.effects, std::greater(), &Effect::most);
  return found;
}

}  // namespace weft::analysis
