#include "analysis/study/searching.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <fmt/format.h>

#include "analysis/search/document.hpp"
#include "analysis/search/settings.hpp"
#include "analysis/search/subject.hpp"
#include "analysis/serving/search.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

void add_pins(const std::string& key, const Value& value, Value& pins) {
  if (std::ranges::count(keys_of<SearchKeys>().dimensions, key, &SearchDimension::scenario_key) >
      0) {
    pins.set(split(key, '.').back(), Value::list()).locate(value.location()).push(value);
  } else if (value.is_map()) {
    for (const Value& child : value.children()) add_pins(key + "." + child.key(), child, pins);
  }
}

Value pins_of(const Case& chosen) {
  Value pins = Value::map();
  for (const Setting& setting : in_order_of_application(chosen.settings)) {
    add_pins(std::string(setting.key), *setting.value, pins);
  }
  return pins;
}

void check_service_search(Value scenario, Value settings) {
  constexpr std::array<std::string_view, 4> heeded{"tp", "pp", "ep", "keep"};
  for (const Field& entry : Field(settings).entries()) {
    if (std::ranges::count(heeded, entry.key()) == 0)
      entry.fail("this is for training; the search of a service takes tp, pp and ep");
  }
  const Field limits = Field(scenario)["workload"]["limits"];
  if (!limits.present())
    limits.fail("a search needs limits to meet, such as {ttft: 1s, tpot: 40ms}");
}

BestLayout find_best_deployment(const Value& scenario, const SearchSettings& settings,
                                const SearchOptions& options) {
  const ServingSearch search = search_deployments(scenario, settings, options);
  const DeploymentTrial& best = search.closest ? *search.closest : search.candidates.at(0);
  BestLayout found{.layout = best.deployment.settings(), .result = best.result};
  if (search.closest) {
    found.result.find("warnings")
        ->push(fmt::format("no deployment on up to {} meets the limits; this is the closest",
                           counted(search.gpus, "GPU")));
  }
  return found;
}

}  // namespace

void check_search(const Field& section, const Study& study) {
  for (const char* key : {"keep", "frontier"}) {
    if (section[key].present())
      section[key].fail("a study takes only the best layout of each case");
  }
  Value copy = Value::map();
  copy.set(section.key(), section.value());
  read_search_settings(Field(copy)[section.key()]);
  for (const Case& each : study.cases) {
    const Value pins = pins_of(each);
    for (const Value& pin : pins.children()) {
      if (!section[pin.key()].present()) continue;
      section[pin.key()].fail(fmt::format("{} pins this for its cases; keep one of the two",
                                          pin.location().describe()));
    }
  }
}

Value search_for(const Case& chosen, const Value& section) {
  Value settings = pins_of(chosen);
  settings.fill_from(section);
  settings.set("keep", 1);
  return settings;
}

void check_searchable(const Value& scenario, const Value& settings,
                      collectives::AddedAlgorithms algorithms) {
  if (is_serving_scenario(scenario)) {
    check_service_search(scenario, settings);
  } else {
    const SearchSubject subject(scenario, algorithms);
  }
  try {
    simulation::read_scenario(scenario, algorithms);
  } catch (const UnknownKey&) {
    throw;
  } catch (const InputError&) {
    return;  // the scenario's own layout need not be valid, since the search replaces it
  }
}

BestLayout find_best_layout(Value scenario, Value settings, const SearchOptions& options) {
  const SearchSettings wanted = read_search_settings(Field(settings));
  if (is_serving_scenario(scenario)) return find_best_deployment(scenario, wanted, options);
  const SearchOutcome outcome = search_layouts(std::move(scenario), wanted, options);
  const bool fits = !outcome.candidates.empty();
  const SearchCandidate& best = fits ? outcome.candidates.front() : outcome.closest.value();
  BestLayout found{.layout = best.set, .result = best.document};
  Value& warnings = *found.result.find("warnings");
  if (!fits) warnings.push(describe_misfit(outcome));
  for (const std::string& warning : outcome.warnings) warnings.push(warning);
  return found;
}

}  // namespace weft::analysis
