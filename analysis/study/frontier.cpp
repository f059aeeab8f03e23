#include "analysis/study/frontier.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "core/dotted.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// Rates, and shares of the time that is used well.
bool is_a_gain(std::string_view field) {
  const std::string_view name = split(field, '.').back();
  return name.find("_per_s") != std::string_view::npos || name == "tflops_per_gpu" ||
         name == "mfu" || name == "goodput";
}

std::optional<double> figure_of_case(const Value& fields, std::string_view field) {
  const Value* result = fields.find("result");
  return result != nullptr ? find_number(*result, field) : std::nullopt;
}

/// Appends the first of these fields that some case has, unless it is an objective already.
void add_first_known(std::initializer_list<std::string_view> fields, const Value& cases,
                     std::vector<Objective>& objectives) {
  for (const std::string_view field : fields) {
    if (std::ranges::count(objectives, field, &Objective::field) == 0 &&
        std::ranges::any_of(cases.children(), [field](const Value& each) {
          return figure_of_case(each, field).has_value();
        }))
      return objectives.push_back({std::string(field)});
  }
}

bool is_a_ratio(const Objective& objective) {
  return is_a_gain(objective.field) || objective.field.find("_per_") != std::string::npos;
}

struct Contender {
  /// Only those of one group can beat each other.
  std::size_t group;
  /// Less is better.
  std::array<double, 2> figures;
  Value* fields;
};

/// A case with a reason does not fit, or misses a limit or an expectation.
std::vector<Contender> list_contenders(const std::vector<Objective>& objectives,
                                       std::span<const Rivalry> rivalries, Value& cases) {
  const bool by_family = std::ranges::any_of(objectives, is_a_ratio);
  std::vector<Contender> contenders;
  for (std::size_t i = 0; Value & each : cases.children()) {
    const std::size_t group = by_family ? rivalries[i].family : rivalries[i].work;
    ++i;
    if (each.find("result") != nullptr) each.set("frontier_group", group);
    const std::optional<double> first = figure_of_case(each, objectives[0].field);
    const std::optional<double> second = figure_of_case(each, objectives[1].field);
    if (!first || !second || !each.find("reason")->text().empty()) continue;
    contenders.push_back({group,
                          {objectives[0].more_is_better ? -*first : *first,
                           objectives[1].more_is_better ? -*second : *second},
                          &each});
  }
  return contenders;
}

}  // namespace

std::string Objective::fault_in(const Value& result, bool is_outline) const {
  const Value* found = find_dotted(result, field);
  if (found == nullptr)
    return is_outline && may_come_to_hold(result, field) ? "" : explain_absence(result, field);
  if (found->kind() == Value::Kind::null || to_number(found->text())) return "";
  return fmt::format("'{}' is not a number", field);
}

std::vector<Objective> read_objectives(const Field& given) {
  std::vector<Objective> objectives;
  if (given.is_map()) {
    for (const Field& entry : given.entries())
      objectives.push_back({entry.key(), entry.one_of(direction_names) == 1, entry.where()});
  } else {
    for (const Field& item : given.one_or_more()) {
      if (item.text().empty()) item.fail("name a field of the result, such as power_w");
      objectives.push_back({item.text(), is_a_gain(item.text()), item.where()});
    }
  }
  if (objectives.empty() || objectives.size() > 2 ||
      (objectives.size() == 2 && objectives[0].field == objectives[1].field))
    given.fail("name one field of the result, or two that differ, such as [power_w, step_time_s]");
  return objectives;
}

Value mark_frontier(std::vector<Objective> objectives, std::span<const Rivalry> rivalries,
                    Value& cases) {
  if (objectives.empty()) add_first_known({"cost", "power_w"}, cases, objectives);
  if (objectives.size() == 1)
    add_first_known({"wall_time_s", "step_time_s", "latency_s.mean"}, cases, objectives);
  if (objectives.size() == 1 && !objectives[0].where.empty())
    add_first_known({"cost", "power_w", "gpus"}, cases, objectives);  // time itself was named
  if (objectives.size() < 2) return {};

  Value frontier = Value::map();
  Value& directions = frontier.set("fields", Value::map());
  for (const Objective& objective : objectives)
    directions.set(objective.field, direction_names.at(objective.more_is_better ? 1 : 0));
  Value& names = frontier.set("cases", Value::list());
  for (Value& each : cases.children()) each.set("on_frontier", false);

  std::vector<Contender> contenders = list_contenders(objectives, rivalries, cases);
  std::ranges::stable_sort(
      contenders, {}, [](const Contender& each) { return std::pair(each.group, each.figures); });
  const Contender* last = nullptr;
  for (const Contender& each : contenders) {
    if (last != nullptr && last->group == each.group && each.figures[1] >= last->figures[1] &&
        each.figures != last->figures)
      continue;
    last = &each;
    each.fields->set("on_frontier", true);
    names.push(each.fields->find("name")->text());
  }
  return frontier;
}

}  // namespace weft::analysis
