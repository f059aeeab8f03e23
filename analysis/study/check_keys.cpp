#include "analysis/study/check_keys.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace weft::analysis {
namespace {

void add_keys_within(const Value& value, const std::string& key, std::set<std::string>& keys) {
  keys.insert(key);
  for (const Value& child : value.children()) add_keys_within(child, key + "." + child.key(), keys);
}

/// The keys that a case sets, with those inside its values.
std::set<std::string> keys_set_by(const Case& chosen) {
  std::set<std::string> keys;
  for (const Setting& setting : chosen.settings) {
    add_keys_within(*setting.value, std::string(setting.key), keys);
  }
  return keys;
}

/// Reads cases that have the same keys until one is accepted.
void check_alike(const std::vector<const Case*>& cases, const CaseReader& read) {
  std::string refusal;
  std::set<const Value*> did_not_help;
  const auto tried = [&](const Setting& setting) { return did_not_help.contains(setting.value); };
  for (const Case* each : cases) {
    if (!refusal.empty() && std::ranges::all_of(each->settings, tried)) continue;
    const CaseOutcome outcome = read(*each);
    // One that crashes or hangs is left to fail in its turn.
    if (outcome.status != CaseStatus::invalid) return;
    if (!outcome.unknown_key) continue;
    if (refusal.empty()) refusal = outcome.error;
    for (const Setting& setting : each->settings) did_not_help.insert(setting.value);
  }
  if (!refusal.empty()) throw InputError(refusal);
}

}  // namespace

void check_keys(const Study& study, std::span<const std::size_t> known_good,
                const CaseReader& read) {
  std::map<std::set<std::string>, std::vector<const Case*>> alike;
  for (const Case& each : study.cases) alike[keys_set_by(each)].push_back(&each);
  for (const std::size_t index : known_good) alike.erase(keys_set_by(study.cases[index]));
  for (const auto& [keys, cases] : alike) check_alike(cases, read);
}

}  // namespace weft::analysis
