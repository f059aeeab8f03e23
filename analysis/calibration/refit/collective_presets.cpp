// Fits the figures of collectives/presets where they stand, so that one which several systems share
// is fitted once, to the rows of them all.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/calibration/collectives/grouped_errors.hpp"
#include "analysis/calibration/collectives/profile_fit.hpp"
#include "analysis/calibration/refit/steps.hpp"
#include "collectives/built_in_profile.hpp"
#include "collectives/profile_keys.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

using Rows = std::vector<Measurement>;

/// "h100" or "shared/transports".
std::string planned_name(const collectives::PresetLine& line) {
  return fmt::format("{}{}", line.shared ? "shared/" : "", line.file->name);
}

bool begins_with_any(const Measurement& row, const Field& prefixes) {
  return std::ranges::any_of(prefixes.one_or_more(), [&](const Field& prefix) {
    return row.series.starts_with(prefix.text());
  });
}

Rows read_planned_rows(const Field& fit, const Field& collectives, const RefitTask& task) {
  std::vector<std::string> paths;
  for (const std::string& name : texts_in_plan(fit["tables"]))
    paths.push_back(fmt::format("{}/collectives/{}.csv", task.data, name));
  Rows rows = read_measurements(paths).rows;
  std::erase_if(rows, [&](const Measurement& row) {
    return !is_scored(row) || row.ranks == 1 || begins_with_any(row, collectives["leave_out"]);
  });
  if (fit["element_bytes"].present()) {
    const int wanted = fit["element_bytes"].integer(1);
    std::erase_if(
        rows, [=](const Measurement& row) { return row.element_bytes.value_or(wanted) != wanted; });
  }
  if (rows.empty()) fit["tables"].fail("every row is left out");
  return rows;
}

/// The built-in presets, with the figures that one fit of the plan may change.
class PresetFit {
 public:
  explicit PresetFit(const Field& fit) : testbeds_(Value::map(), {}, {}) {
    fit.allow_keys({"presets", "sections", "tables", "element_bytes", "hold_out"});
    if (fit["sections"].present()) sections_ = texts_in_plan(fit["sections"]);
    for (const Field& preset : fit["presets"].entries()) {
      Value file = read_yaml_file(preset.path());
      starts_[preset.key()] = Field(file)["collectives"]["profile"].value();
    }
  }

  /// From the plan's starts, whatever was fitted before.
  void fit(const Rows& rows) {
    for (auto& [name, figure] : figures_) figure.fitted.reset();
    for (const Measurement& row : rows) prepare(row);
    store_figures();
    const FitScope scope{.name_of = [this](const collectives::Parameter& parameter) {
      const auto found = names_.find(parameter.place);
      return found != names_.end() ? std::optional(found->second) : std::nullopt;
    }};
    ProgressMeter progress;
    for (const FittedValue& value : fit_profile(testbeds_, rows, scope, progress)) {
      if (value.determined) figures_.at(value.key).fitted = value.value;
    }
  }

  /// With the figures as the files will have them.
  std::vector<double> errors(const Rows& rows) {
    for (const Measurement& row : rows) prepare(row);
    store_figures();
    std::vector<double> all;
    for (const Measurement& row : rows) {
      all.push_back(testbeds_.of(row).time(testbeds_.plan(row)) / row.time.value_or(Time()) - 1);
    }
    return all;
  }

  void write(const std::string& top) const {
    std::map<std::string, std::vector<std::string>> files;
    for (const auto& [name, figure] : figures_) {
      std::vector<std::string>& lines = files[planned_name(figure.line)];
      if (lines.empty()) {
        for (const std::string_view line : split(trim(figure.line.file->text), '\n'))
          lines.emplace_back(line);
      }
      std::string& line = lines.at(figure.line.number - 1);
      line = fmt::format("{}: {}  # {}: {}", line.substr(0, line.find(':')),
                         figure.fitted.value_or(figure.start).text(),
                         figure.fitted ? "fitted" : "assumed", figure.copies.front().meaning);
    }
    OutputBatch batch;
    for (const auto& [name, lines] : files) {
      write_preset(fmt::format("{}/collectives/presets/{}.yaml", top, name),
                   join(lines, "\n") + "\n");
    }
    batch.commit();
  }

 private:
  /// One line of a preset, in the profile of every testbed that takes it from there.
  struct Figure {
    collectives::PresetLine line;
    Value start;
    std::optional<Value> fitted;
    std::vector<collectives::Parameter> copies;
  };

  void prepare(const Measurement& row) {
    Testbed& testbed = testbeds_.of(row);
    if (!prepared_.insert(&testbed).second) return;
    const Value profile = collectives::built_in_profile(testbed.scenario.cluster.preset);
    for (const auto& [section, parameters] : parameters_in_use(testbed, row)) {
      if (!sections_.empty() && std::ranges::count(sections_, section) == 0) continue;
      for (const collectives::Parameter& parameter : parameters) {
        add(*figure_in(profile, section, parameter.key), section, parameter);
      }
    }
  }

  static const Value* figure_in(const Value& profile, std::string_view section,
                                std::string_view key) {
    const Value* map = section.empty() ? &profile : profile.find(section);
    return map != nullptr ? map->find(key) : nullptr;
  }

  /// A figure is free if its file is in the fit, it is not measured, and it has a start.
  void add(const Value& built_in, std::string_view section,
           const collectives::Parameter& parameter) {
    const collectives::PresetLine line = collectives::line_of(built_in);
    const auto starts = starts_.find(planned_name(line));
    if (starts == starts_.end() || line.comment.starts_with("# measured")) return;
    const Value* start = figure_in(starts->second, section, parameter.key);
    if (start == nullptr) return;
    const std::string name = fmt::format("{}:{}", planned_name(line), line.number);
    figures_.try_emplace(name, Figure{line, *start}).first->second.copies.push_back(parameter);
    names_[parameter.place] = name;
  }

  void store_figures() {
    for (const auto& [name, figure] : figures_) {
      Value value = figure.fitted.value_or(figure.start);
      for (const collectives::Parameter& copy : figure.copies) {
        collectives::read_parameter(Field(value), copy);
      }
    }
  }

  Testbeds testbeds_;
  std::vector<std::string> sections_;
  std::map<std::string, Value> starts_;  // by file
  std::set<const Testbed*> prepared_;
  std::map<std::string, Figure> figures_;
  std::map<decltype(collectives::Parameter::place), std::string> names_;
};

/// The group that a validation puts the row in; empty if it is never left out.
std::string group_of(const Measurement& row, const Field& hold_out) {
  const Field by = hold_out["by"];
  if (by.is_map()) {
    for (const Field& machine : by.entries()) {
      if (begins_with_any(row, machine)) return machine.key();
    }
    return "";
  }
  static constexpr std::array<std::string_view, 3> columns{"preset", "nodes", "ranks"};
  const std::array groups{row.preset, counted(row.nodes.value_or(1), "node"),
                          counted(row.ranks, "rank")};
  return groups.at(by.one_of(columns));
}

/// Whether a row that is left out counts in the errors.
bool is_judged(const Measurement& row, const Field& hold_out) {
  if (hold_out["grade"].present() &&
      hold_out["grade"].text() != std::string{row.grade.value_or('-')})
    return false;
  if (hold_out["preset"].present() && hold_out["preset"].text() != row.preset) return false;
  return !hold_out["least_nodes"].present() ||
         row.nodes.value_or(1) >= hold_out["least_nodes"].integer(1);
}

void validate_fit(PresetFit& presets, const Rows& rows, const Field& hold_out,
                  const RefitTask& task) {
  hold_out.allow_keys({"by", "grade", "preset", "least_nodes"});
  std::map<std::string, Rows> judged;
  for (const Measurement& row : rows) {
    const std::string group = group_of(row, hold_out);
    if (!group.empty() && is_judged(row, hold_out)) judged[group].push_back(row);
  }
  if (judged.empty()) hold_out.fail("it leaves out no row");
  std::vector<double> all;
  for (const auto& group : judged) {
    Rows rest = rows;
    std::erase_if(rest,
                  [&](const Measurement& row) { return group_of(row, hold_out) == group.first; });
    if (rest.empty()) hold_out.fail("it leaves out every row at once");
    presets.fit(rest);
    const std::vector<double> errors = presets.errors(group.second);
    task.on_errors(fmt::format("{}, without {}", hold_out.key(), group.first),
                   statistics_of(errors));
    all.insert(all.end(), errors.begin(), errors.end());
  }
  task.on_errors(hold_out.key() + ", each left out", statistics_of(all));
}

}  // namespace

void refit_collectives(const std::string& name, const Field& collectives, const RefitTask& task) {
  collectives.allow_keys({"leave_out", "fits"});
  const Field fit = collectives["fits"][name];
  const Rows rows = read_planned_rows(fit, collectives, task);
  PresetFit presets(fit);
  presets.fit(rows);
  task.on_errors(name + ", fitted", statistics_of(presets.errors(rows)));
  presets.write(task.top);
  if (!task.validate || !fit["hold_out"].present()) return;
  for (const Field& hold_out : fit["hold_out"].entries()) {
    validate_fit(presets, rows, hold_out, task);
  }
}

}  // namespace weft::analysis
