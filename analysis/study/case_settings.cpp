#include "analysis/study/case_settings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/compare/setting_in_effect.hpp"
#include "core/dotted.hpp"
#include "core/errors.hpp"

namespace weft::analysis {
namespace {

/// `model: x` is short for `model: {preset: x}`, so they are one key. A cluster's stays as it is.
std::string without_preset(const std::string& key) {
  const bool is_long_form = key.ends_with(".preset") && key != "cluster.preset";
  return is_long_form ? key.substr(0, key.rfind('.')) : key;
}

void add_single_keys(const std::string& key, const Value& value, std::vector<std::string>& keys) {
  if (!value.is_map()) {
    if (std::ranges::count(keys, without_preset(key)) == 0) keys.push_back(without_preset(key));
    return;
  }
  for (const Value& entry : value.children()) {
    // The parts of such a name would be taken for a path.
    if (entry.key().find('.') != std::string::npos) return add_single_keys(key, Value(), keys);
    add_single_keys(key + "." + entry.key(), entry, keys);
  }
}

/// A preset stands for the map that it has become.
const Value* setting_in(const Value* scenario, const std::string& key) {
  const Value* found = scenario != nullptr ? find_dotted(*scenario, key) : nullptr;
  if (found == nullptr || found->kind() == Value::Kind::null) return nullptr;
  const Value* preset = found->is_map() ? found->find("preset") : nullptr;
  return preset != nullptr ? preset : found;
}

}  // namespace

std::vector<std::string> single_settings(const Study& study) {
  std::map<std::string_view, std::vector<const Value*>> given;
  std::set<const Value*> seen;
  for (const Case& each : study.cases) {
    for (const Setting& setting : each.settings) {
      if (seen.insert(setting.value).second) given[setting.key].push_back(setting.value);
    }
  }
  std::vector<std::string> keys;
  for (const std::string& key : study.keys) {
    for (const Value* value : given[key]) add_single_keys(key, *value, keys);
    // A map also takes away what the scenario had there.
    const Value* replaced = find_dotted(study.scenario, key);
    if (replaced != nullptr && std::ranges::any_of(given[key], &Value::is_map))
      add_single_keys(key, *replaced, keys);
  }
  return keys;
}

std::vector<ResolvedSetting> resolve_settings(const Study& study, const Case& chosen,
                                              const std::vector<std::string>& keys,
                                              const Value* result) {
  Value written = Value::map();
  try {
    written = study.scenario_of(chosen);
  } catch (const InputError&) {
    result = nullptr;  // the case is invalid, and its error says why
  }
  const Value* resolved = result != nullptr ? result->find("scenario") : nullptr;
  std::vector<ResolvedSetting> settings;
  for (const std::string& key : keys) {
    const Value* stated = setting_in(&written, key);
    const Value* found = setting_in(resolved, key);
    // Reading fills lists and maps with defaults, and makes paths absolute.
    const bool is_plain = found != nullptr && found->is_scalar() && !found->text().starts_with('/');
    const Value* value = is_plain || stated == nullptr ? found : stated;
    if (value != nullptr) {
      settings.push_back({*value, stated != nullptr});
    } else {
      settings.push_back({result != nullptr ? setting_in_effect(*result, key) : Value(), false});
    }
  }
  return settings;
}

}  // namespace weft::analysis
