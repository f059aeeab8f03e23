#include "analysis/compare/findings.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>
#include <utility>

#include "analysis/compare/settings.hpp"
#include "analysis/compare/ties.hpp"
#include "core/dotted.hpp"

namespace weft::analysis {
namespace {

/// A result is judged by the first that it has.
constexpr std::array<std::string_view, 3> time_measures{"latency_s.mean", "wall_time_s",
                                                        "step_time_s"};
constexpr std::string_view gpu_hours = "gpu_hours";
constexpr std::array<std::string_view, 3> rate_measures{"output_tokens_per_s_per_gpu", gpu_hours,
                                                        "tokens_per_s_per_gpu"};

std::pair<std::string_view, double> first_figure(const Value& result,
                                                 std::span<const std::string_view> fields) {
  for (const std::string_view field : fields) {
    if (const auto figure = find_number(result, field)) return {field, *figure};
  }
  return {};
}

bool is_denied(const Value& owner, std::string_view key) {
  const Value* found = owner.find(key);
  return found != nullptr && found->text() == "false";
}

Value list_of_positions(const std::vector<std::size_t>& positions) {
  Value list = Value::list();
  for (const std::size_t position : positions) list.push(position);
  return list;
}

/// Those at the front of a ranking whose figures tie with the first's.
template <class Figure>
std::vector<std::size_t> leaders_of(std::vector<std::size_t> ranking, Figure figure) {
  ranking.erase(std::ranges::find_if(ranking,
                                     [&](std::size_t each) {
                                       return !are_close(figure(each), figure(ranking.front()));
                                     }),
                ranking.end());
  return ranking;
}

}  // namespace

bool fits_in_memory(const Value& result) {
  const auto overflows = [](const Value& job) { return is_denied(job, "fits_in_memory"); };
  const Value* jobs = result.find("jobs");
  return !overflows(result) &&
         (jobs == nullptr || std::ranges::none_of(jobs->children(), overflows));
}

void Findings::add(std::size_t place, const std::vector<ResolvedSetting>& settings,
                   const Value* result, Work work) {
  Run& run = by_place_[place];
  for (const ResolvedSetting& setting : settings) {
    const auto [known, added] =
        known_values_.try_emplace(show_setting(setting.value), values_.size());
    if (added) values_.push_back(setting.value);
    run.levels.push_back({known->second, setting.stated});
  }
  if (result == nullptr) return;
  std::tie(run.measure, run.time) = first_figure(*result, time_measures);
  if (run.measure.empty()) return;
  std::tie(run.rate_measure, run.rate) = first_figure(*result, rate_measures);
  run.gpus = find_number(*result, "scenario.workload.gpus")
                 .value_or(find_number(*result, "gpus").value_or(0));
  run.fits = fits_in_memory(*result);
  run.within_limits = !is_denied(*result, "meets_limits");

  std::string spelling(run.measure);
  for (const WorkTerm& term : work) spelling += "\n" + term.text + "\n" + term.identity;
  const auto [known, added] = known_works_.try_emplace(spelling + identity_of(work), works_.size());
  if (added) works_.push_back(std::move(work));
  run.work = known->second;
}

/// The first run to have a value lends it its spelling and its number, whichever ended first.
void Findings::unify_spellings() {
  std::vector<std::string> identities(values_.size());
  std::ranges::transform(values_, identities.begin(), identity_of_setting);
  const std::vector<Value> as_met = std::exchange(values_, {});
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    std::map<std::string_view, std::size_t> first;
    for (Run& run : runs_) {
      std::size_t& value = run.levels[key].value;
      const auto [known, added] = first.try_emplace(identities[value], values_.size());
      if (added) values_.push_back(as_met[value]);
      value = known->second;
    }
  }
}

void Findings::number_works() {
  std::vector<Work> spelled = std::exchange(works_, {});
  std::vector<std::optional<std::size_t>> number_of(spelled.size());
  std::map<std::string, std::size_t> works;
  std::map<std::string, std::size_t> families;
  for (Run& run : runs_) {
    if (!run.work) continue;
    std::optional<std::size_t>& number = number_of[*run.work];
    if (!number) {
      Work& work = spelled[*run.work];
      const std::string measure(run.measure);
      const auto [known, added] = works.try_emplace(measure + identity_of(work), works.size());
      number = known->second;
      if (added) {
        Work family = without_amounts(work);
        const auto [kin, is_first] =
            families.try_emplace(measure + identity_of(family), families.size());
        if (is_first) family_works_.push_back(std::move(family));
        families_.push_back(kin->second);
        works_.push_back(std::move(work));
      }
    }
    run.work = number;
  }
}

void Findings::add_effects(const Positions& ranked, Value& fields) const {
  std::vector<TimedRun> timed;
  for (const std::size_t each : ranked) {
    if (runs_[each].time > 0) timed.push_back({each, runs_[each].time, runs_[each].levels});
  }
  const auto keys_of = [this](const std::vector<std::size_t>& settings) {
    Value list = Value::list();
    for (const std::size_t setting : settings) list.push(keys_[setting]);
    return list;
  };
  const Effects found = effects_among(timed);
  Value& effects = fields.set("effects", Value::list());
  for (const Effect& effect : found.effects) {
    Value& entry = effects.push(Value::map());
    entry.set("settings", keys_of(effect.settings));
    entry.set("faster", effect.faster);
    entry.set("slower", effect.slower);
    // A stored time may be as near to zero as it likes.
    entry.set("most", std::min(effect.most, 1e18));
    entry.set("least", std::min(effect.least, 1e18));
    entry.set("pairs", effect.pairs);
  }
  fields.set("inseparable", keys_of(found.inseparable));
}

Value Findings::rank(const Positions& members) const {
  const auto time_of = [this](std::size_t each) { return runs_[each].time; };
  // The time of a layout that does not fit is one that nobody can have.
  Positions too_large;
  Positions ranked;
  Positions fall_short;
  Positions sound;
  for (const std::size_t each : members) (runs_[each].fits ? ranked : too_large).push_back(each);
  for (const std::size_t each : ranked)
    (runs_[each].within_limits ? sound : fall_short).push_back(each);
  std::ranges::stable_sort(sound, {}, time_of);
  const Positions fastest = leaders_of(sound, time_of);
  Positions slowest = ranked;
  if (!fastest.empty()) {
    std::erase_if(slowest, [&](std::size_t each) {
      return time_of(each) < time_of(fastest[0]) || are_close(time_of(each), time_of(fastest[0]));
    });
  }
  std::ranges::stable_sort(slowest, std::greater(), time_of);

  Value fields = Value::map();
  fields.set("measure", runs_[members.front()].measure);
  fields.set("cases", list_of_positions(members));
  fields.set("too_large", list_of_positions(too_large));
  fields.set("fall_short", list_of_positions(fall_short));
  fields.set("fastest", list_of_positions(fastest));
  fields.set("slowest", list_of_positions(leaders_of(slowest, time_of)));
  add_effects(ranked.empty() ? members : ranked, fields);
  return fields;
}

/// Only where it says what time does not: where the GPUs, or the amount of work, differ.
Value Findings::rank_per_gpu() const {
  std::vector<Positions> members(family_works_.size());
  for (std::size_t each = 0; each < runs_.size(); ++each) {
    const Run& run = runs_[each];
    if (run.work && run.rate > 0 && run.fits) members[families_[*run.work]].push_back(each);
  }
  const auto gain_of = [this](std::size_t each) {
    return runs_[each].rate_measure == gpu_hours ? 1 / runs_[each].rate : runs_[each].rate;
  };
  const std::vector<Value> labels = distinguishing_terms(family_works_);
  Value rankings = Value::list();
  for (std::size_t family = 0; family < members.size(); ++family) {
    Positions& ranking = members[family];
    const bool varies = std::ranges::any_of(ranking, [&](std::size_t each) {
      return runs_[each].work != runs_[ranking[0]].work ||
             runs_[each].gpus != runs_[ranking[0]].gpus;
    });
    const std::size_t fall_short =
        std::erase_if(ranking, [this](std::size_t each) { return !runs_[each].within_limits; });
    if (!varies || ranking.empty()) continue;
    std::ranges::stable_sort(ranking, std::greater(), gain_of);
    const Positions best = leaders_of(ranking, gain_of);
    Value& fields = rankings.push(Value::map());
    fields.set("work", labels[family]);
    fields.set("measure", runs_[ranking[0]].rate_measure);
    fields.set("fall_short", fall_short);
    fields.set("best", list_of_positions(best));
    if (best.size() < ranking.size()) fields.set("worst", ranking.back());
  }
  return rankings;
}

Value Findings::conclude() {
  for (auto& [place, run] : by_place_) runs_.push_back(std::move(run));
  by_place_.clear();
  unify_spellings();
  number_works();
  std::vector<Positions> members(works_.size());
  for (std::size_t each = 0; each < runs_.size(); ++each) {
    if (const auto work = runs_[each].work) members[*work].push_back(each);
  }
  Value findings = Value::map();
  findings.set("tie", repeat_error);
  Value& works = findings.set("works", Value::list());
  for (std::size_t work = 0; Value & label : distinguishing_terms(works_)) {
    Value& fields = works.push(Value::map());
    fields.set("work", std::move(label));
    fields.fill_from(rank(members[work++]));
  }
  findings.set("per_gpu", rank_per_gpu());
  return findings;
}

Value Findings::settings_of(std::size_t position) const {
  Value settings = Value::map();
  for (std::size_t key = 0; key < keys_.size(); ++key)
    settings.set(keys_[key], values_[runs_[position].levels[key].value]);
  return settings;
}

std::optional<std::size_t> Findings::work_of(std::size_t position) const {
  return runs_[position].work;
}

std::optional<std::size_t> Findings::family_of(std::size_t position) const {
  const auto work = work_of(position);
  return work ? std::optional(families_[*work]) : std::nullopt;
}

}  // namespace weft::analysis
