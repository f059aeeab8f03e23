#include "analysis/study/summary.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/study/case_name.hpp"
#include "analysis/study/case_settings.hpp"
#include "core/dotted.hpp"
#include "core/printable.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

constexpr std::size_t most_warnings = 5;
constexpr std::array<std::string_view, 3> not_worth_a_column{"version", "weft_version",
                                                             "busiest_rank"};
constexpr auto tabulated_sections = std::to_array<std::string_view>(
    {"breakdown_s", "critical_path_s", "bottleneck", "jobs", "ttft_s", "tpot_s", "itl_s",
     "latency_s", "request_breakdown_s"});
/// The page shows these too.
constexpr std::array<std::string_view, 3> sections_in_details{"warnings", "limits", "pools"};

/// A value from the study file, in which all scalars are text, with the types that it seems to
/// have.
Value with_types(Value value) {
  for (Value& child : value.children()) child.assign(with_types(child));
  if (value.kind() != Value::Kind::text) return value;
  const std::string& text = value.text();
  if (text == "true" || text == "false") return text == "true";
  if (const auto integer = to_integer(text)) return *integer;
  if (const auto number = to_number(text)) return *number;
  return value;
}

bool is_tabulated(const Value& field) {
  if (field.is_list() || field.is_map())
    return std::ranges::count(tabulated_sections, field.key()) > 0;
  return std::ranges::count(not_worth_a_column, field.key()) == 0;
}

void add_leaves(const Value& value, const std::string& key, std::vector<std::string>& leaves) {
  if (!value.is_list() && !value.is_map()) leaves.push_back(key);
  int index = 0;
  for (const Value& child : value.children()) {
    add_leaves(child, key + "." + (value.is_list() ? std::to_string(index++) : child.key()),
               leaves);
  }
}

/// The result fields that results.csv shows, in the order in which the cases bring them.
Value list_columns(const Value& cases, const std::vector<Objective>& objectives) {
  Value columns = Value::list();
  std::set<std::string> listed;
  for (const Value& each : cases.children()) {
    const Value* result = each.find("result");
    if (result == nullptr) continue;
    std::vector<std::string> keys;
    for (const Value& field : result->children()) {
      if (is_tabulated(field)) add_leaves(field, field.key(), keys);
    }
    for (const Value& expected : each.find("expect")->children()) {
      if (expected.find("value") != nullptr) keys.push_back(expected.find("field")->text());
    }
    for (const Objective& objective : objectives) keys.push_back(objective.field);
    for (const std::string& key : keys) {
      if (listed.insert(key).second) columns.push(key);
    }
  }
  return columns;
}

void keep_only_shown(Value& result, const std::vector<Expectation>& expectations,
                     const std::vector<Objective>& objectives) {
  const auto is_named = [&](std::string_view key) {
    const auto names_it = [&](const auto& each) { return split(each.field, '.').front() == key; };
    return std::ranges::any_of(expectations, names_it) || std::ranges::any_of(objectives, names_it);
  };
  result.children().remove_if([&](const Value& field) {
    return !is_tabulated(field) && std::ranges::count(sections_in_details, field.key()) == 0 &&
           !is_named(field.key());
  });
  if (Value* pools = result.find("pools"); pools != nullptr && !is_named("pools")) {
    for (Value& pool : pools->children())
      pool.children().remove_if([](const Value& field) { return field.key() != "breakdown_s"; });
  }
}

Value limits_of(const Expectation& expectation) {
  Value fields = Value::map();
  fields.set("field", expectation.field);
  if (expectation.min) fields.set("min", *expectation.min);
  if (expectation.max) fields.set("max", *expectation.max);
  if (expectation.equals) fields.set("equals", with_types(*expectation.equals));
  return fields;
}

void add_service_reasons(const Value& result, std::vector<std::string>& reasons) {
  const Value* limits = result.find("limits");
  if (limits == nullptr) return;
  const auto text_at = [](const Value& map, std::string_view key) {
    const Value* found = map.find(key);
    return found != nullptr ? found->text() : "";
  };
  if (text_at(result, "overloaded") == "true") reasons.emplace_back("is overloaded");
  if (const std::int64_t rejected = to_integer(text_at(result, "rejected")).value_or(0);
      rejected > 0)
    reasons.push_back("rejects " + counted(rejected, "request"));
  if (const std::int64_t failed = to_integer(text_at(result, "failed")).value_or(0); failed > 0)
    reasons.push_back("loses " + counted(failed, "request"));
  for (const Value& limit : limits->children()) {
    if (text_at(limit, "met") == "false")
      reasons.push_back("misses its limit on " + text_at(limit, "name"));
  }
}

/// Why a case is not simply fine, if it is not.
std::string reason_for(const CaseOutcome& outcome, const Value& missed) {
  if (outcome.status != CaseStatus::ok) return outcome.error;
  std::vector<std::string> reasons;
  for (const Value& miss : missed.children()) reasons.push_back(miss.text());
  if (!fits_in_memory(outcome.result)) reasons.emplace_back("does not fit in memory");
  add_service_reasons(outcome.result, reasons);
  return join(reasons, "; ");
}

}  // namespace

Summary::Summary(const Study& study, Options options)
    : study_(study), options_(options), settings_(single_settings(study)), findings_(settings_) {}

void Summary::note_presence(const Expectation& expectation, const Value& result, bool present) {
  if (present) {
    absences_[expectation.where].clear();
  } else if (!absences_.contains(expectation.where)) {
    absences_[expectation.where] = explain_absence(result, expectation.field);
  }
}

Value Summary::judge(const Case& chosen, const CaseOutcome& outcome) {
  Value verdicts = Value::map();
  Value& expect = verdicts.set("expect", Value::list());
  Value& missed = verdicts.set("missed", Value::list());
  for (const Expectation& expectation : *chosen.expectations) {
    Value& entry = expect.push(limits_of(expectation));
    if (outcome.status != CaseStatus::ok) continue;
    if (options_.dry_run) {
      note_presence(expectation, outcome.outline,
                    may_come_to_hold(outcome.outline, expectation.field));
      continue;
    }
    const Value* found = find_dotted(outcome.result, expectation.field);
    note_presence(expectation, outcome.result, found != nullptr);
    if (found != nullptr && found->is_scalar()) entry.set("value", *found);
    const std::optional<std::string> miss = expectation.miss(outcome.result);
    entry.set("met", !miss);
    if (miss) missed.push(*miss);
  }
  if (!missed.children().empty()) ++missed_;
  return verdicts;
}

void Summary::check_objectives(const Value& result) {
  for (const Objective& objective : study_.frontier) {
    const std::string fault = objective.fault_in(result, options_.dry_run);
    if (const auto [known, added] = absences_.try_emplace(objective.where, fault); fault.empty())
      known->second.clear();
  }
}

void Summary::note_warnings(std::size_t index, const Value& result) {
  const Value* warnings = result.find("warnings");
  if (warnings == nullptr) return;
  for (const Value& text : warnings->children()) {
    Warning& warning = warnings_.try_emplace(text.text(), Warning{index}).first->second;
    warning.first_case = std::min(warning.first_case, index);
    ++warning.cases;
  }
}

void Summary::add(std::size_t index, CaseOutcome outcome) {
  const Case& chosen = study_.cases[index];
  Value& fields = cases_[index] = Value::map();
  fields.set("name", chosen.name);
  if (!chosen.named_case.empty()) fields.set("case", chosen.named_case);
  Value& set = fields.set("set", Value::map());
  for (const Setting& setting : chosen.settings) set.set(setting.key, with_types(*setting.value));
  fields.set("status", name_in(case_status_names, outcome.status));
  const Value verdicts = judge(chosen, outcome);
  fields.set("reason", reason_for(outcome, *verdicts.find("missed")));
  fields.fill_from(verdicts);
  if (outcome.layout.is_map()) fields.set("layout", std::move(outcome.layout));
  if (!options_.dry_run) fields.set("folder", case_folder(chosen));

  const Value* result = outcome.status == CaseStatus::ok ? &outcome.result : nullptr;
  std::vector<ResolvedSetting> settings = resolve_settings(study_, chosen, settings_, result);
  for (ResolvedSetting& setting : settings) setting.value = with_types(setting.value);
  findings_.add(index, settings, result, result != nullptr ? work_of(*result) : Work());

  ++counts_[outcome.status];
  if (outcome.build_is_unknown) ++of_unknown_build_;
  if (outcome.status != CaseStatus::ok) {
    fields.set("error", outcome.error);
    if (index == 0) error_of_first_case_ = outcome.error;
    return;
  }
  note_warnings(index, outcome.result);
  const auto sets_library = [](const Setting& setting) {
    return setting.key == "collectives" || setting.key == "collectives.library";
  };
  choices_.add(index, chosen.name, outcome.result,
               std::ranges::any_of(chosen.settings, sets_library));
  check_objectives(options_.dry_run ? outcome.outline : outcome.result);
  if (!options_.whole_results)
    keep_only_shown(outcome.result, *chosen.expectations, study_.frontier);
  fields.set("result", std::move(outcome.result));
}

std::size_t Summary::count(CaseStatus status) const {
  const auto found = counts_.find(status);
  return found == counts_.end() ? 0 : found->second;
}

std::optional<std::string> Summary::fault_of_study() const {
  for (const auto& [where, why] : absences_) {
    if (!why.empty()) return fmt::format("{}: {}", where, why);
  }
  if (count(CaseStatus::invalid) < size()) return std::nullopt;
  return "every case is invalid; the first: " + error_of_first_case_;
}

void Summary::add_findings(Value& cases, Value& fields) {
  Value found = findings_.conclude();
  std::vector<Rivalry> rivalries;
  for (std::size_t i = 0; Value & each : cases.children()) {
    each.set("settings", findings_.settings_of(i));
    if (const auto work = findings_.work_of(i)) each.set("work", *work);
    rivalries.push_back({findings_.work_of(i).value_or(0), findings_.family_of(i).value_or(0)});
    ++i;
  }
  // A shard cannot tell what the other cases beat.
  if (options_.dry_run || size() < study_.cases.size()) return;
  if (Value frontier = mark_frontier(study_.frontier, rivalries, cases); frontier.is_map())
    fields.set("frontier", std::move(frontier));
  fields.set("findings", std::move(found));
}

Value Summary::take_document() {
  Value cases = Value::list();
  for (auto& [index, fields] : cases_) cases.push(std::move(fields));
  Value fields = result_document(Value::map(), warnings());
  fields.set("study", study_.name());
  Value& keys = fields.set("keys", Value::list());
  for (const std::string& key : study_.keys) keys.push(key);
  fields.set("columns", list_columns(cases, study_.frontier));
  add_findings(cases, fields);
  fields.set("cases", std::move(cases));
  return fields;
}

std::vector<std::string> Summary::warnings() const {
  std::vector<std::pair<std::string, Warning>> commonest(warnings_.begin(), warnings_.end());
  std::ranges::stable_sort(commonest, [](const auto& a, const auto& b) {
    return std::pair(b.second.cases, a.second.first_case) <
           std::pair(a.second.cases, b.second.first_case);
  });
  std::vector<std::string> lines;
  for (const auto& [text, warning] : commonest) {
    if (lines.size() == most_warnings) {
      lines.push_back(
          fmt::format("{} in the cases' own results",
                      counted(std::ssize(commonest) - std::ssize(lines), "more warning")));
      break;
    }
    const auto others = static_cast<std::int64_t>(warning.cases) - 1;
    lines.push_back(fmt::format("{}{}: {}", printable(study_.cases[warning.first_case].name),
                                others > 0 ? " and " + counted(others, "other case") : "", text));
  }
  if (auto warning = choices_.warning()) lines.push_back(std::move(*warning));
  if (of_unknown_build_ > 0) {
    lines.push_back(
        fmt::format("{} came from an earlier release, whose answers may differ from this one's; a "
                    "run without --merge redoes that",
                    counted(static_cast<std::int64_t>(of_unknown_build_), "case")));
  }
  return lines;
}

}  // namespace weft::analysis
