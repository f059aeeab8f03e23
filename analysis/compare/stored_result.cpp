#include "analysis/compare/stored_result.hpp"

#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "core/dotted.hpp"
#include "core/field.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::analysis {
namespace {

constexpr std::string_view wanted = "compare reads what 'weft run SCENARIO --json' prints";
/// Beyond any real figure, and far enough from overflow to take differences.
constexpr double largest_figure = 1e18;
constexpr double longest_seconds = 9e6;

std::optional<double> number_at(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr ? to_number(value->text()) : std::nullopt;
}

void locate_all(Value& value, const Location& location) {
  value.locate(location);
  for (Value& child : value.children()) locate_all(child, location);
}

/// Of a document that is not a run's result, known by a field that only its command writes.
std::string_view command_of(const Value& document) {
  constexpr auto marks = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"cases", "sweep"},
      {"candidates", "search"},
      {"results", "compare"},
      {"switches", "topology"},
      {"recipes", "presets"},
      {"yaml", "presets"},
      {"breakdown_s", "simai"},
      {"file", "calibrate"},
      {"summary", "score"},
      {"rows", "collective"},
      {"scenario", "run --dry-run"},
  });
  for (const auto& [field, command] : marks) {
    if (document.find(field) != nullptr) return command;
  }
  return "";
}

Value parse(const std::string& path) {
  if (std::filesystem::is_directory(std::filesystem::path(path) / "cases"))
    throw InputError(fmt::format(
        "{0} is a study's folder; name its results, as in {0}/cases/*/result.json", path));
  const std::string text = read_text_file(path);
  try {
    return from_json(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; {}", path, error.what(), wanted));
  }
}

void check_figure(const Field& root, std::string_view dotted_key) {
  const std::vector<std::string_view> path = split(dotted_key, '.');
  if (!root[path.front()].present()) return;
  const Field figure = path.size() == 1 ? root[path.front()] : root[path.front()][path.back()];
  if (!figure.present()) return;
  // Answers of one token have no time between tokens, and contention is not always measured.
  const bool is_contention = path.front() == "lost_to_contention_s";
  if ((is_contention || path.front() == "tpot_s") && figure.value().kind() == Value::Kind::null)
    return;
  Value kept = figure.value();  // reading would turn a count into a real number
  const bool is_time = path.front().ends_with("_s") && !path.front().ends_with("_per_s") &&
                       path.front() != "wall_time_s";  // which no Time has to hold
  static_cast<void>(figure.number(is_contention ? -longest_seconds : 0,
                                  is_time ? longest_seconds : largest_figure));
  if (kept.kind() == Value::Kind::integer) figure.value().assign(std::move(kept));
}

/// The fields that a comparison of services cannot do without.
void check_service_result(const Field& root) {
  for (const char* latency : {"ttft_s", "latency_s"})
    static_cast<void>(root[latency]["mean"].value());
  static_cast<void>(root["output_tokens_per_s_per_gpu"].value());
}

}  // namespace

std::optional<double> StoredResult::figure(std::string_view key) const {
  return find_number(document, key);
}

double StoredResult::part(std::string_view name) const {
  return number_at(breakdown(), name).value_or(0);
}

StoredResult read_stored_result(const std::string& path) {
  return check_stored_result({path, parse(path)});
}

StoredResult check_stored_result(StoredResult stored) {
  locate_all(stored.document, Location::named(stored.file));
  const Field root(stored.document);
  if (!root.is_map() || !root["weft_version"].present()) {
    root.fail(fmt::format("this is not a result of Weft; {}", wanted));
  }
  check_format_version(root);
  if (root["error"].present()) root.fail("the run that wrote this failed: " + root["error"].text());
  const char* headline = stored.is_service() ? "ttft_s" : "step_time_s";
  if (!root[headline].present() || !root["scenario"].present()) {
    if (const std::string_view command = command_of(stored.document); !command.empty()) {
      root.fail(fmt::format("this is from 'weft {}'; {}", command, wanted));
    }
  }
  static_cast<void>(root[headline].value());
  if (stored.is_service()) check_service_result(root);
  static_cast<void>(root["scenario"].entries());
  for (const Field& part : root[stored.breakdown_key()].entries()) {
    static_cast<void>(part.number(0, longest_seconds));
  }
  if (root["critical_path_s"].present()) {
    for (const Field& part : root["critical_path_s"].entries())
      static_cast<void>(part.number(0, longest_seconds));
  }
  for (const char* end : {"step_time_low_s", "step_time_high_s"}) {
    if (root[end].present()) static_cast<void>(root[end].number(0, longest_seconds));
  }
  for (const std::string_view figure : headline_figures) check_figure(root, figure);
  return stored;
}

}  // namespace weft::analysis
