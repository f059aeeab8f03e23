#include "analysis/study/expectation.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "analysis/study/study_keys.hpp"
#include "core/dotted.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// A number in the field's own unit, or a quantity if the field's name says what that unit is.
std::optional<double> read_limit(const Field& limit, const std::string& field) {
  if (!limit.present()) return std::nullopt;
  if (!to_number(limit.text())) {
    for (const std::string_view part : split(field, '.')) {
      if (part.ends_with("bytes_per_s")) return limit.rate().bytes_per_second();
      if (part.ends_with("_s") && !part.ends_with("_per_s")) return limit.time().seconds();
      if (part.ends_with("bytes")) return limit.bytes().real();
    }
  }
  return limit.number(std::numeric_limits<double>::lowest());
}

Expectation read_expectation(const Field& entry) {
  Expectation wanted{.field = entry.key(), .where = entry.where()};
  if (entry.is_scalar()) {
    if (to_number(entry.text())) {
      entry.fail(fmt::format("give a number its limits, such as {{max: {}}}", entry.text()));
    }
    const std::string word = lowercase(entry.text());
    wanted.equals = word == "true" || word == "false" ? word : entry.text();
    return wanted;
  }
  for (const Field& inner : entry.entries()) {
    if (inner.is_map())
      inner.fail(fmt::format("write '{}.{}' as one key", entry.key(), inner.key()));
  }
  const auto& keys = keys_of<LimitKeys>();
  keys.check(entry);
  wanted.min = read_limit(entry[keys.min], wanted.field);
  wanted.max = read_limit(entry[keys.max], wanted.field);
  if (!wanted.min && !wanted.max) entry.fail("give 'min', 'max' or both");
  if (wanted.min && wanted.max && *wanted.min > *wanted.max) entry.fail("'min' is above 'max'");
  return wanted;
}

/// Short, unless that would make it look like the limit that it broke.
std::string beside(double number, double limit) {
  const std::string brief = fmt::format("{:.6g}", number);
  return brief == fmt::format("{:.6g}", limit) ? fmt::format("{}", number) : brief;
}

}  // namespace

std::optional<std::string> Expectation::miss(const Value& result) const {
  const Value* found = find_dotted(result, field);
  if (found == nullptr) return fmt::format("the result has no {}", field);
  if (found->kind() == Value::Kind::null) return fmt::format("{} was not measured", field);
  if (!found->is_scalar()) return fmt::format("{} has parts; name one of them", field);
  if (equals) {
    if (found->text() == *equals) return std::nullopt;
    return fmt::format("{} is {}, not {}", field, found->text(), *equals);
  }
  const std::optional<double> number = to_number(found->text());
  if (!number) return fmt::format("{} is {}, not a number", field, found->text());
  if (min && *number < *min) {
    return fmt::format("{} is {}, below {}", field, beside(*number, *min), *min);
  }
  if (max && *number > *max) {
    return fmt::format("{} is {}, above {}", field, beside(*number, *max), *max);
  }
  return std::nullopt;
}

std::vector<Expectation> read_expectations(const Field& section,
                                           std::vector<Expectation> inherited) {
  if (!section.present()) return inherited;
  for (const Field& entry : section.entries()) {
    std::erase_if(inherited, [&](const Expectation& old) { return old.field == entry.key(); });
    inherited.push_back(read_expectation(entry));
  }
  return inherited;
}

}  // namespace weft::analysis
