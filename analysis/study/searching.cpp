#include "analysis/study/searching.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/search/document.hpp"
#include "analysis/search/settings.hpp"
#include "analysis/search/subject.hpp"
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

void check_searchable(const Value& scenario, collectives::AddedAlgorithms algorithms) {
  const SearchSubject subject(scenario, algorithms);
  try {
    simulation::read_scenario(scenario, algorithms);
  } catch (const UnknownKey&) {
    throw;
  } catch (const InputError&) {
    return;  // the scenario's own layout need not be valid, since the search replaces it
  }
}

BestLayout find_best_layout(Value scenario, Value settings, const SearchOptions& options) {
  const SearchOutcome outcome =
      search_layouts(std::move(scenario), read_search_settings(Field(settings)), options);
  const bool fits = !outcome.candidates.empty();
  const SearchCandidate& best = fits ? outcome.candidates.front() : outcome.closest.value();
  BestLayout found{.layout = best.set, .result = best.document};
  Value& warnings = *found.result.find("warnings");
  if (!fits) warnings.push(describe_misfit(outcome));
  for (const std::string& warning : outcome.warnings) warnings.push(warning);
  return found;
}

}  // namespace weft::analysis
