#include "simulation/override.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "models/architecture/model.hpp"
#include "simulation/scenario_keys.hpp"
#include "workload/training/keys.hpp"

namespace weft::simulation {

namespace {

/// Refuses a key that is right but for its section, as `fabric.kind` is.
void check_section(const Value& document, std::string_view key) {
  const auto& keys = keys_of<ScenarioKeys>();
  const std::string_view first = split(key, '.').front();
  const auto declares = [first](const KeyTable& table) {
    return std::ranges::count(table.entries(), first, &KeyEntry::name) > 0;
  };
  if (declares(keys)) return;
  const Value* work = document.find(keys.workload);
  const bool is_of_work = work != nullptr && work->find(first) != nullptr;
  if (!is_of_work && !declares(keys_of<ScenarioClusterKeys>())) return;
  throw InputError(fmt::format("--set: unknown key '{}'; did you mean '{}.{}'?", key,
                               is_of_work ? std::string_view(keys.workload) : keys.cluster, key));
}

}  // namespace

void expand_short_form(Value& document, std::string_view key) {
  const auto parts = split(key, '.');
  if (parts.size() < 3) return;
  const auto& keys = keys_of<workload::TrainingKeys>();
  const bool has_short_form =
      parts[0] == keys_of<ScenarioKeys>().workload
          ? parts[1] == keys.model || parts[1] == keys.stack || parts[1] == "engine"
          : key.starts_with("cluster.power.");
  if (!has_short_form) return;
  Value* section = document.find(parts[0]);
  Value* named = section != nullptr ? section->find(parts[1]) : nullptr;
  if (named == nullptr || !named->is_scalar()) return;
  const Value name = *named;
  named->assign(Value::map());
  named->set(parts[1] == keys.model && models::names_model_file(name.text()) ? "file" : "preset",
             name);
}

void set_scenario_key(Value& document, std::string_view key, Value value) {
  expand_short_form(document, key);
  document.set_path(key, std::move(value));
}

void apply_override(Value& document, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(
        fmt::format("--set {}: expected KEY=VALUE, such as workload.parallel.tp=4", assignment));
  }
  const std::string_view key = trim(std::string_view(assignment).substr(0, equals));
  check_section(document, key);
  set_scenario_key(document, key, parse_yaml_option(assignment.substr(equals + 1), "--set"));
}

}  // namespace weft::simulation
