#include <list>

#include <fmt/core.h>
#include <weft/weft.hpp>

#include "api/added_algorithm.hpp"
#include "backends/simulate.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "tools/report/document.hpp"
#include "tools/report/run_report.hpp"
#include "tools/study/expectation.hpp"
#include "workload/override.hpp"
#include "workload/scenario.hpp"
#include "workload/training/recipes.hpp"

// Here Scenario, Result and the errors are the public classes; the internal ones need `weft::`.
namespace weft::v1 {
namespace {

template <class Work>
auto with_public_errors(Work work) {
  try {
    return work();
  } catch (const weft::InputError& error) {
    throw InputError(error.what());
  } catch (const weft::RunError& error) {
    throw RunError(error.what());
  }
}

std::string_view describe_kind(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::text:
      return "text";
    case Value::Kind::integer:
    case Value::Kind::number:
      return "a number";
    case Value::Kind::boolean:
      return "a boolean";
    case Value::Kind::list:
      return "a list";
    case Value::Kind::map:
      return "a map";
    case Value::Kind::null:
      break;
  }
  return "null";
}

/// The text of a field, which must be of the same kind as `sample`.
const std::string& field_like(const Value& sample, const Value& document, std::string_view field) {
  const Value* found = find_dotted(document, field);
  if (found == nullptr) {
    throw InputError(
        fmt::format("the result has no '{}': {}", field, explain_absence(document, field)));
  }
  if (describe_kind(*found) != describe_kind(sample)) {
    throw InputError(fmt::format("the result's '{}' is {}, not {}", field, describe_kind(*found),
                                 describe_kind(sample)));
  }
  return found->text();
}

Value run(const Value& document, const std::vector<Registration>& registrations,
          const std::string& trace_file) {
  std::list<AddedAlgorithm> added;
  std::vector<const weft::Algorithm*> algorithms;
  for (const Registration& each : registrations) algorithms.push_back(&added.emplace_back(each));
  const weft::Scenario scenario = read_scenario(document, algorithms);

  const auto timeline = trace_file.empty() ? nullptr : open_timeline(trace_file, {});
  const weft::Result result = weft::simulate(scenario, {.timeline = timeline.get()});
  if (timeline) timeline->finish();
  return result_document(result_fields(scenario, result), result.warnings);
}

}  // namespace

std::string_view version() {
  return weft_version();
}

struct Scenario::Content {
  Value document = Value::map().locate(Location::named("scenario"));
  std::vector<Registration> algorithms;
};

Scenario::Scenario() : content_(std::make_unique<Content>()) {}
Scenario::Scenario(const Scenario& other) : content_(std::make_unique<Content>(*other.content_)) {}
Scenario::~Scenario() = default;

Scenario& Scenario::operator=(const Scenario& other) {
  if (this != &other) content_ = std::make_unique<Content>(*other.content_);
  return *this;
}

Scenario Scenario::from_file(const std::string& path) {
  Scenario scenario;
  scenario.content_->document = with_public_errors([&] { return read_yaml_file(path); });
  return scenario;
}

Scenario Scenario::from_text(std::string_view text) {
  Scenario scenario;
  scenario.content_->document =
      with_public_errors([&] { return parse_yaml(text, {.name = "scenario"}); });
  return scenario;
}

Scenario Scenario::from_recipe(std::string_view name) {
  Scenario scenario;
  scenario.content_->document =
      with_public_errors([&] { return find_recipe(std::string(name)).scenario; });
  return scenario;
}

Scenario& Scenario::set(std::string_view key, std::string_view value) {
  with_public_errors(
      [&] { set_scenario_key(content_->document, key, parse_yaml_option(value, "set()")); });
  return *this;
}

Scenario& Scenario::add_algorithm(std::string name, std::vector<Operation> operations,
                                  Algorithm algorithm) {
  Registration added{std::move(name), std::move(operations), std::move(algorithm)};
  with_public_errors([&] { check_registration(added, content_->algorithms); });
  content_->algorithms.push_back(std::move(added));
  return *this;
}

struct Result::Content {
  Value document;
};

Result::Result(std::shared_ptr<const Content> content) : content_(std::move(content)) {}

double Result::step_time_s() const {
  return number("step_time_s");
}

std::vector<std::string> Result::warnings() const {
  std::vector<std::string> warnings;
  for (const Value& warning : content_->document.find("warnings")->children()) {
    warnings.push_back(warning.text());
  }
  return warnings;
}

double Result::number(std::string_view field) const {
  return to_number(field_like(0, content_->document, field)).value();
}

std::string Result::text(std::string_view field) const {
  return field_like("", content_->document, field);
}

bool Result::boolean(std::string_view field) const {
  return field_like(true, content_->document, field) == "true";
}

std::string Result::json() const {
  return to_json(content_->document);
}

Result simulate(const Scenario& scenario, const std::string& trace_file) {
  const Scenario::Content& content = *scenario.content_;
  Value document =
      with_public_errors([&] { return run(content.document, content.algorithms, trace_file); });
  return Result(std::make_shared<const Result::Content>(Result::Content{std::move(document)}));
}

}  // namespace weft::v1
