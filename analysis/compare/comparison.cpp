#include "analysis/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/compare/choices.hpp"
#include "analysis/compare/findings.hpp"
#include "analysis/compare/setting_in_effect.hpp"
#include "analysis/compare/settings.hpp"
#include "analysis/compare/ties.hpp"
#include "core/dotted.hpp"
#include "core/errors.hpp"
#include "core/printable.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

using Results = std::vector<StoredResult>;

constexpr std::size_t most_settings_in_label = 4;

/// There is no percentage of zero, unless nothing changed.
Value change_between(double from, double to) {
  const double percent = from == to ? 0 : 100 * (to - from) / from;
  Value change = Value::map();
  change.set("change", from == to ? 0 : to - from);
  change.set("percent", std::isfinite(percent) ? Value(percent) : Value());
  return change;
}

Value difference_between(const StoredResult& first, const StoredResult& second) {
  Value difference = Value::map();
  for (const std::string_view key : headline_figures) {
    const std::optional<double> from = first.figure(key);
    const std::optional<double> to = second.figure(key);
    if (from && to) difference.set_path(key, change_between(*from, *to));
  }
  Value& parts = difference.set(first.breakdown_key(), Value::map());
  for (const StoredResult* source : {&first, &second}) {
    for (const Value& part : source->breakdown().children())
      parts.set(part.key(), change_between(first.part(part.key()), second.part(part.key())));
  }
  const Value* before = first.document.find("critical_path_s");
  const Value* after = second.document.find("critical_path_s");
  if (before == nullptr || after == nullptr) return difference;
  Value& path = difference.set("critical_path_s", Value::map());
  for (const Value& part : after->children()) {
    path.set(part.key(), change_between(find_number(*before, part.key()).value_or(0),
                                        to_number(part.text()).value_or(0)));
  }
  return difference;
}

/// The last part of a key, unless that leaves it unclear.
std::string short_name(const std::string& key, const std::vector<std::string>& keys) {
  const std::vector<std::string_view> path = split(key, '.');
  const bool is_vague = path.back() == "preset" || path.back() == "name" || path.back() == "kind";
  std::string name(path.back());
  if (is_vague && path.size() > 1) name = fmt::format("{}.{}", path[path.size() - 2], name);
  const auto ends_so = [&](const std::string& other) { return other.ends_with("." + name); };
  if (std::ranges::count_if(keys, ends_so) > 1) return key;
  return name.ends_with(".preset") ? name.substr(0, name.rfind('.')) : name;
}

std::vector<std::string> label_results(const Results& results,
                                       const std::vector<std::string>& keys) {
  std::vector<std::string> plain;
  for (const StoredResult& result : results) {
    std::vector<std::string> parts;
    for (const std::string& key :
         std::span(keys).first(std::min(keys.size(), most_settings_in_label))) {
      parts.push_back(short_name(key, keys) + "=" +
                      brief_setting(setting_in_effect(result.document, key)));
    }
    if (keys.size() > parts.size()) parts.emplace_back("...");
    plain.push_back(keys.empty() ? result.file : join(parts));
  }
  std::vector<std::string> labels = plain;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (std::ranges::count(plain, plain[i]) > 1) labels[i] += fmt::format(" ({})", i + 1);
  }
  return labels;
}

/// In the run's own words if it has them, since its peak of tensors alone may be below the GPU's
/// size.
std::string misfit_of(const StoredResult& result) {
  const char* misfit = "does not fit in memory";
  const Value warnings = setting_of(result.document, "warnings");
  for (const Value& warning : warnings.children()) {
    if (warning.text().starts_with(misfit)) return printable(warning.text());
  }
  return misfit;
}

/// What would make a difference between the figures misleading.
std::vector<std::string> caveats(const Results& results, const std::vector<std::string>& defaults) {
  std::vector<std::string> warnings;
  std::set<std::string> releases;
  for (const StoredResult& result : results) {
    releases.insert(brief_setting(*result.document.find("weft_version")));
    if (!fits_in_memory(result.document))
      warnings.push_back(result.file + ": this layout " + misfit_of(result));
    const Value* overloaded = result.document.find("overloaded");
    if (overloaded != nullptr && overloaded->text() == "true") {
      warnings.push_back(
          result.file + ": this service is overloaded, so its latencies depend on how long it ran");
    }
    if (result.figure("rejected").value_or(0) > 0)
      warnings.push_back(result.file + ": its figures leave out the requests that it rejected");
  }
  if (releases.size() > 1) {
    warnings.push_back(
        "the results are from different releases of Weft, whose models may differ: " +
        join(std::vector(releases.begin(), releases.end())));
  } else if (!std::ranges::all_of(results, is_from_earlier_build)) {
    for (const StoredResult& result : results) {
      if (!is_from_earlier_build(result)) continue;
      warnings.push_back(result.file +
                         ": it is from an earlier build of Weft, whose models may differ");
    }
  }
  if (!defaults.empty()) {
    warnings.push_back("these differ too, and are taken for defaults that have changed since: " +
                       join(defaults));
  }
  return warnings;
}

/// Releases add keys and fill in presets, so a term that is only filled in tells no works apart.
std::vector<Work> works_of(const Results& results, const std::vector<std::string>& keys) {
  std::vector<Work> works;
  std::map<std::string, std::size_t> holders;
  for (const StoredResult& result : results) {
    for (const WorkTerm& term : works.emplace_back(work_of(result.document))) ++holders[term.key];
  }
  const auto is_filled_in = [&](const WorkTerm& term) {
    const auto is_within = [&](const std::string& key) {
      return (key + ".").starts_with(term.key + ".");
    };
    const bool may_be =
        holders[term.key] < results.size() || term.key.find(".model.") != std::string::npos;
    return may_be && std::ranges::none_of(keys, is_within);
  };
  for (Work& work : works) std::erase_if(work, is_filled_in);
  return works;
}

Findings gather_findings(const Results& results, const std::vector<std::string>& keys) {
  Findings findings(keys);
  for (std::size_t i = 0; Work & work : works_of(results, keys)) {
    std::vector<ResolvedSetting> settings;
    for (const std::string& key : keys) {
      settings.push_back({setting_in_effect(results[i].document, key),
                          find_dotted(results[i].scenario(), key) != nullptr});
    }
    findings.add(i, settings, &results[i].document, std::move(work));
    ++i;
  }
  return findings;
}

Value comparison_fields(const Results& results, const std::vector<std::string>& keys) {
  const std::vector<std::string> labels = label_results(results, keys);
  Findings findings = gather_findings(results, keys);
  Value found = findings.conclude();
  Value fields = Value::map();
  Value& entries = fields.set("results", Value::list());
  for (std::size_t i = 0; const StoredResult& result : results) {
    Value& entry = entries.push(Value::map());
    entry.set("file", result.file);
    entry.set("label", labels[i]);
    entry.set("set", findings.settings_of(i));
    entry.set("work", findings.work_of(i++).value_or(0));
    entry.set("result", result.document);
  }
  Value& ties = fields.set("ties", Value::list());
  for (std::size_t first = 0; first < results.size(); ++first) {
    for (std::size_t second = first + 1; second < results.size(); ++second) {
      if (findings.work_of(first) != findings.work_of(second) ||
          !are_tied(results[first].document, results[second].document))
        continue;
      Value& pair = ties.push(Value::list());
      for (const std::size_t place : {first, second}) pair.push(static_cast<int>(place));
    }
  }
  fields.set("findings", std::move(found));
  if (results.size() == 2) fields.set("difference", difference_between(results[0], results[1]));
  return fields;
}

void refuse_mixed_kinds(const Results& results) {
  const auto service = std::ranges::find(results, true, &StoredResult::is_service);
  const auto step = std::ranges::find(results, false, &StoredResult::is_service);
  if (service == results.end() || step == results.end()) return;
  throw InputError(
      fmt::format("{} is of a service and {} of one step, which have no time in common; compare "
                  "services with services, and steps with steps",
                  service->file, step->file));
}

}  // namespace

Value compare_results(const Results& results) {
  refuse_mixed_kinds(results);
  std::vector<std::string> keys = differing_settings(results);
  const std::vector<std::string> defaults = take_changed_defaults(keys, results);
  std::vector<std::string> warnings = caveats(results, defaults);
  ChoiceChanges choices;
  for (std::size_t i = 0; const std::string& label : label_results(results, keys)) {
    choices.add(i, label, results[i].document, std::ranges::count(keys, "collectives.library") > 0);
    ++i;
  }
  if (auto warning = choices.warning()) warnings.push_back(std::move(*warning));
  Value document = result_document(comparison_fields(results, keys), warnings);
  Value& settings = details_of(document).set("settings", Value::map());
  for (const std::string& key : keys) {
    Value& values = settings.set(key, Value::list());
    for (const StoredResult& result : results)
      values.push(brief_setting(setting_in_effect(result.document, key)));
  }
  return document;
}

}  // namespace weft::analysis
