// Refits the GPU and stack presets as plan.yaml says, and rewrites their figures in place.
//
//   build/release/refit_training DATA [--validate]
//
// Run it from the top of the source tree. DATA holds kernels/*.csv and training/runs/*.csv.
// With --validate it also reports the errors of rows that are left out of each fit.

#include <algorithm>
#include <cstdio>
#include <map>

#include <fmt/core.h>

#include "analysis/calibration/training/fit.hpp"
#include "core/field.hpp"
#include "core/output_file.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/yaml.hpp"
#include "reports/text/training_report.hpp"
#include "topology/cluster.hpp"

namespace weft::tools {
namespace {

using Settings = std::vector<analysis::ProfileSetting>;

std::vector<std::string> texts_of(const Field& list) {
  std::vector<std::string> texts;
  for (const Field& item : list.items()) texts.push_back(item.text());
  return texts;
}

Settings read_starts(const Field& starts, const std::vector<std::string>& owners) {
  Settings settings;
  for (const Field& start : starts.entries()) {
    const double value = to_number(start.text()) ? start.number(0) : start.time().seconds();
    settings.push_back({start.key(), value, owners});
  }
  return settings;
}

Settings starts_of_stage(const Field& stage) {
  Settings settings;
  for (const Field& group : stage["fit"].items()) {
    std::ranges::copy(read_starts(group["start"], texts_of(group["owners"])),
                      std::back_inserter(settings));
  }
  return settings;
}

void report(const std::string& what, std::span<const double> errors) {
  fmt::print("{:<44} {}\n", what, reports::describe_errors(analysis::statistics_of(errors)));
  std::fflush(stdout);
}

/// Replaces the figure on the setting's line of each owner's preset, keeping any comment.
void write_to_presets(const analysis::ProfileSetting& setting) {
  for (const std::string& owner : setting.owners) {
    const std::string path =
        fmt::format("models/presets/{}/{}.yaml",
                    analysis::is_gpu_parameter(setting.key) ? "gpus" : "stacks", owner);
    std::string text = read_text_file(path);
    const std::string label = fmt::format("\n  {}: ", setting.key);
    if (text.find(label) == std::string::npos) {
      throw InputError(fmt::format("{} needs a line for {}", path, setting.key));
    }
    const std::size_t start = text.find(label) + label.size();
    text.replace(start, text.find_first_of(" \n", start) - start, setting.rounded().text());
    OutputFile file(path);
    file.write(text);
    file.commit();
  }
}

class Refit {
 public:
  Refit(std::string data, bool validate) : data_(std::move(data)), validate_(validate) {}

  void run(const Field& plan) {
    for (const Field& fit : plan["kernels"]["fits"].items())
      fit_kernels(plan["kernels"]["start"], fit);
    for (const Field& group : plan["assumed"].items())
      keep(read_starts(group["start"], texts_of(group["owners"])));
    // No stage may see what an earlier run of this program left in the presets.
    for (const Field& stage : plan["runs"].items()) keep(starts_of_stage(stage));
    for (const Field& stage : plan["runs"].items()) fit_runs(stage);
    for (const auto& [name, measured] : kernel_tables_) {
      report(name, analysis::kernel_errors(analysis::with_settings(measured.first, settings_),
                                           measured.second));
    }
    for (const analysis::ProfileSetting& setting : settings_) write_to_presets(setting);
  }

 private:
  /// Later settings override earlier ones.
  void keep(const Settings& more) { settings_.insert(settings_.end(), more.begin(), more.end()); }

  void fit_kernels(const Field& starts, const Field& fit) {
    const std::vector<std::string> gpus = texts_of(fit["gpus"]);
    keep(read_starts(starts, gpus));
    Value document = Value::map();
    const models::GpuProfile gpu = analysis::with_settings(
        models::read_gpu_profile(Field(document)["compute"], gpus.front()), settings_);
    std::vector<models::MeasuredKernel> all;
    for (const std::string& name : texts_of(fit["tables"])) {
      const auto kernels = models::read_kernel_file(fmt::format("{}/kernels/{}.csv", data_, name));
      all.insert(all.end(), kernels.begin(), kernels.end());
      kernel_tables_[name] = {gpu, kernels};
    }
    Settings fitted = analysis::fit_to_kernels(analysis::kernel_settings(gpu), gpu, all);
    for (analysis::ProfileSetting& setting : fitted) setting.owners = gpus;
    keep(fitted);
  }

  /// A stage's rows: those that it fits, with their folds, and the rest by table.
  struct Rows {
    std::vector<analysis::TrainingRun> fitted;
    std::vector<int> folds;
    std::vector<std::string> tables;
    std::map<std::string, std::vector<analysis::TrainingRun>> unused;
  };

  [[nodiscard]] Rows read_rows(const Field& stage) const {
    Rows rows;
    std::map<std::string, int> folds;
    const int most_gpus = stage["most_gpus"].or_else(topology::Cluster::max_gpus).integer(1);
    for (const std::string& name : texts_of(stage["tables"])) {
      const Table table = Table::read(fmt::format("{}/training/runs/{}.csv", data_, name), {"gbs"});
      const std::size_t every = stage["every"].or_else(Value::map())[name].or_else(1).integer(1);
      const std::vector<analysis::TrainingRun> runs = analysis::read_training_runs(table);
      for (std::size_t row = 0; row < runs.size(); ++row) {
        if (!runs[row].scored()) continue;
        const bool fitted = row % every == 0 && table.cell(row, "gpus").integer(1) <= most_gpus;
        (fitted ? rows.fitted : rows.unused[name])
            .push_back(analysis::with_settings(runs[row], settings_));
        if (!fitted) continue;
        std::string key;
        for (const std::string& column : texts_of(stage["hold_out"])) {
          key += fmt::format("{},", table.cell(row, column).text());
        }
        rows.folds.push_back(folds.try_emplace(key, folds.size()).first->second);
        rows.tables.push_back(name);
      }
    }
    return rows;
  }

  static void report_by_table(const Rows& rows, std::span<const double> errors,
                              std::string_view how) {
    std::map<std::string, std::vector<double>> by_table;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const bool experts =
          rows.fitted[i].scenario.find("workload")->find("model")->find("experts") != nullptr;
      by_table[rows.tables[i] + (experts ? " (experts)" : "")].push_back(errors[i]);
    }
    for (const auto& [name, its] : by_table) report(fmt::format("{}, {}", name, how), its);
  }

  void fit_runs(const Field& stage) {
    const Rows rows = read_rows(stage);
    const Settings starts = starts_of_stage(stage);
    const Settings fitted = analysis::fit_to_runs(starts, rows.fitted);
    keep(fitted);
    report_by_table(rows, analysis::run_errors(fitted, rows.fitted), "fitted");
    for (const auto& [name, runs] : rows.unused)
      report(name + ", not used", analysis::run_errors(fitted, runs));
    if (validate_)
      report_by_table(rows, analysis::held_out_errors(starts, fitted, rows.fitted, rows.folds),
                      "held out");
  }

  std::string data_;
  bool validate_;
  Settings settings_;
  std::map<std::string, std::pair<models::GpuProfile, std::vector<models::MeasuredKernel>>>
      kernel_tables_;
};

}  // namespace
}  // namespace weft::tools

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const bool validate = arguments.size() == 2 && arguments[1] == "--validate";
  if (arguments.size() != (validate ? 2 : 1)) {
    fmt::print(stderr, "usage: refit_training DATA [--validate]\n");
    return 2;
  }
  try {
    weft::Value plan = weft::read_yaml_file("tools/refit/plan.yaml");
    weft::tools::Refit(arguments[0], validate).run(weft::Field(plan));
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
  return 0;
}
