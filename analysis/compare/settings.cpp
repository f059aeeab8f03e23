#include "analysis/compare/settings.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "analysis/compare/setting_in_effect.hpp"
#include "core/dotted.hpp"
#include "core/field.hpp"
#include "core/setting_size.hpp"
#include "core/text.hpp"
#include "models/kernels/engine_profile.hpp"
#include "simulation/scenario.hpp"
#include "workload/program/kinds.hpp"
#include "workload/serving/scheduler_settings.hpp"
#include "workload/training/job.hpp"

namespace weft::analysis {
namespace {

/// A list is one setting, except that each job has its own. Names that hold a dot are left out.
void collect_keys(const Value& value, const std::string& key, std::vector<std::string>& keys) {
  if (!value.is_map() && key != "jobs") {
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    return;
  }
  for (int index = 0; const Value& child : value.children()) {
    const std::string name = value.is_map() ? child.key() : std::to_string(index++);
    if (name.find('.') != std::string::npos) continue;
    collect_keys(child, key.empty() ? name : (key + ".").append(name), keys);
  }
}

/// An engine brings its figures, and to a service its scheduler's, which a prefill pool inherits.
void fill_engine(const Field& section) {
  const models::EngineProfile engine = models::engine_type().read(section["engine"]);
  if (section["kind"].text() != "serving") return;
  const Field scheduler = section["scheduler"].or_else(Value::map());
  workload::read_scheduler(scheduler, workload::scheduler_defaults(engine.name));
  if (section["prefill"].present())
    workload::read_scheduler(section["prefill"]["scheduler"].or_else(Value::map()),
                             scheduler.value());
}

void fill_workload(const Field& section, const Field& compute, topology::Cluster cluster) {
  if (section["gpus"].present()) cluster.gpus = section["gpus"].integer(1);
  section.value().erase("gpus");
  section.value().erase("placement");
  if (section["kind"].text() == "training") {
    workload::read_training_job({section, compute, cluster});
    return;
  }
  // Reading any other kind may open its files, so only its plain defaults are written in.
  const workload::WorkloadKind* kind = workload::workload_kind_type().read(section["kind"]);
  for (const KeyEntry& key : kind->keys.entries()) static_cast<void>(key.in(section));
  if (section["model"].present()) models::read_model(section["model"]);
  if (section["stack"].present()) models::read_stack_profile(section["stack"]);
  if (section["engine"].present()) fill_engine(section);
}

/// Fills in the defaults and presets of the part of a scenario that holds `path`. It opens none of
/// the files that the scenario names, which may be long gone.
Value filled_in(Value scenario, std::span<const std::string_view> path) {
  if (Value* section = scenario.find("collectives")) section->erase("rules");
  if (Value* section = scenario.find("compute")) section->erase("kernel_tables");
  simulation::Scenario setting = simulation::read_setting(std::move(scenario));
  const Field root(setting.resolved);
  if (path.front() == "compute") models::read_gpu_profile(root["compute"], setting.cluster.preset);
  if (path.front() == "workload") fill_workload(root["workload"], root["compute"], setting.cluster);
  if (path.front() == "jobs") {
    for (const Field& job : root["jobs"].items()) {
      job["workload"].value().set("gpus", job["gpus"].value());
      fill_workload(job["workload"], root["compute"], setting.cluster);
    }
  }
  return std::move(setting.resolved);
}

/// Whether the scenario would have the same value if it did not state it.
bool is_implied(const Value& scenario, const std::string& key) {
  const std::vector<std::string_view> path = split(key, '.');
  const Value* stated = find_dotted(scenario, key);
  if (stated == nullptr) return true;
  if (path.back() == "preset") return false;
  // An engine brings its own collectives.
  if (const Value* engine = find_dotted(scenario, "workload.engine.preset");
      engine != nullptr && key == "collectives.library")
    return stated->text() == engine->text();
  Value without = scenario;
  Value* section = path.size() > 1 ? find_dotted(without, key.substr(0, key.rfind('.'))) : &without;
  section->erase(path.back());
  try {
    return identity_of_setting(setting_of(filled_in(std::move(without), path), key)) ==
           identity_of_setting(*stated);
  } catch (const InputError&) {
    return false;  // it is required, or this release cannot tell
  }
}

/// Whether it is one of the many figures that a cluster file or a config.json may bring.
bool is_detail(const std::string& key) {
  if (key.ends_with(".preset") || key.ends_with(".name")) return false;
  return key.starts_with("collectives.profile.") || key.starts_with("compute.") ||
         key.starts_with("workload.model.") || key.starts_with("workload.engine.");
}

/// Whether it is a fitted figure, or a size that has become `auto`: a default that releases change.
bool is_refitted(const std::string& key, std::span<const StoredResult> results) {
  if (key.ends_with(".preset") || key.ends_with(".name")) return false;
  return key.starts_with("collectives.profile.") || key.starts_with("compute.") ||
         key.find("workload.stack.") != std::string::npos ||
         std::ranges::any_of(results, [&](const StoredResult& result) {
           return key.starts_with("cluster.packets.") &&
                  setting_of(result.scenario(), key).text() == "auto";
         });
}

}  // namespace

bool is_from_earlier_build(const StoredResult& result) {
  std::vector<std::string> stated;
  std::vector<std::string> filled;
  collect_keys(result.scenario(), "", stated);
  try {
    constexpr std::array<std::string_view, 1> part{"cluster"};
    collect_keys(filled_in(result.scenario(), part), "", filled);
  } catch (const InputError&) {
    return false;  // this release cannot tell
  }
  return std::ranges::any_of(
      filled, [&](const std::string& key) { return std::ranges::count(stated, key) == 0; });
}

std::vector<std::string> take_changed_defaults(std::vector<std::string>& keys,
                                               std::span<const StoredResult> results) {
  std::vector<const StoredResult*> earlier;
  std::vector<const StoredResult*> current;
  for (const StoredResult& result : results) {
    (is_from_earlier_build(result) ? earlier : current).push_back(&result);
  }
  if (earlier.empty() || current.empty()) return {};
  const auto is_users = [&](const std::string& key) {
    const auto as_first = [&](const StoredResult* result) {
      return identity_of_setting(setting_of(result->scenario(), key)) ==
             identity_of_setting(setting_of(earlier.front()->scenario(), key));
    };
    const auto implies = [&](const StoredResult* result) {
      return is_implied(result->scenario(), key);
    };
    return !is_refitted(key, results) || !std::ranges::all_of(earlier, as_first) ||
           !std::ranges::all_of(current, implies);
  };
  const auto defaults = std::ranges::stable_partition(keys, is_users);
  std::vector<std::string> taken(defaults.begin(), defaults.end());
  keys.erase(defaults.begin(), defaults.end());
  return taken;
}

Value setting_of(const Value& scenario, const std::string& dotted_key) {
  const Value* found = find_dotted(scenario, dotted_key);
  return found != nullptr ? *found : Value();
}

std::string show_setting(const Value& value) {
  if (value.kind() == Value::Kind::null) return "n/a";
  if (value.is_scalar()) return value.text();
  std::vector<std::string> items;
  for (const Value& child : value.children()) {
    items.push_back((value.is_map() ? child.key() + ": " : "") + show_setting(child));
  }
  return value.is_map() ? "{" + join(items) + "}" : "[" + join(items) + "]";
}

std::string brief_setting(const Value& value) {
  constexpr std::size_t longest_value = 40;
  std::string text = show_setting(value);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  if (text.size() <= longest_value) return text;
  std::size_t head = longest_value / 2;
  std::size_t tail = text.size() - head;
  while (head > 0 && (text[head] & 0xc0) == 0x80) --head;
  while ((text[tail] & 0xc0) == 0x80) ++tail;
  return text.substr(0, head) + "..." + text.substr(tail);
}

std::string identity_of_setting(const Value& value) {
  if (value.kind() == Value::Kind::null) return "";
  if (value.is_scalar()) {
    const std::optional<double> size = setting_size(value.text());
    // Converting a unit may cost the last digits, and a long seed needs all of its own.
    const bool is_exact = !size || (to_integer(value.text()) && *size >= 1e15);
    return is_exact ? value.text() : fmt::format("{:.15g}", *size);
  }
  std::vector<std::string> items;
  for (const Value& child : value.children())
    items.push_back((value.is_map() ? child.key() + ": " : "") + identity_of_setting(child));
  if (value.is_map()) std::ranges::sort(items);
  return "[" + join(items) + "]";
}

std::vector<std::string> differing_settings(std::span<const StoredResult> results) {
  std::vector<std::string> keys;
  for (const StoredResult& result : results) collect_keys(result.scenario(), "", keys);
  std::erase_if(keys, [&](const std::string& key) {
    const std::string first = identity_of_setting(setting_in_effect(results.front().document, key));
    const auto agrees = [&](const StoredResult& result) {
      return identity_of_setting(setting_in_effect(result.document, key)) == first;
    };
    const auto implies = [&](const StoredResult& result) {
      return is_implied(result.scenario(), key);
    };
    return std::ranges::all_of(results, agrees) || std::ranges::all_of(results, implies);
  });
  std::ranges::stable_sort(keys, {}, is_detail);
  return keys;
}

}  // namespace weft::analysis
