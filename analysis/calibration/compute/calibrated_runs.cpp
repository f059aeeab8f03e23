#include "analysis/calibration/compute/calibrated_runs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/dotted.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::analysis {
namespace {

/// A few rows may agree by chance, so the range that was expected of them counts as one more.
double error_after_fit(std::span<const Prediction> held_out, double expected) {
  if (held_out.empty()) return expected;
  std::vector<double> misses;
  for (const Prediction& row : held_out) misses.push_back(std::abs(std::log1p(row.error)));
  std::ranges::sort(misses);
  const double four_in_five = misses[misses.size() * 4 / 5];
  const auto rows = static_cast<double>(misses.size());
  return std::sqrt((rows * four_in_five * four_in_five + expected * expected) / (rows + 1));
}

std::string layout_of(const TrainingRun& run) {
  const auto degree = [&run](const std::string& name) {
    const Value* found = find_dotted(run.scenario, "workload.parallel." + name);
    return found == nullptr ? 1 : std::stoi(found->text());
  };
  return models::layout_name(degree("tp"), degree("cp"), degree("pp"), degree("ep"));
}

}  // namespace

Value calibrated_section(std::span<const TrainingRun> runs, const FitOutcome& outcome,
                         const Replayer& replayer) {
  const auto texts = [&](const char* key) {
    std::set<std::string> found;
    for (const TrainingRun& run : runs) found.insert(find_dotted(run.scenario, key)->text());
    return found;
  };
  const auto largest = [&](const char* key) {
    int most = 1;
    for (const std::string& text : texts(key)) most = std::max(most, std::stoi(text));
    return most;
  };
  const double error =
      error_after_fit(outcome.held_out, score_run(runs.front(), replayer).training.error.total);

  Value section = Value::map();
  section.set("error", std::min(2.0, std::ceil(1000 * error) / 1000));
  section.set("gpus", largest("cluster.gpus"));
  section.set("seq_length", largest("workload.seq_length"));
  section.set("experts", std::ranges::any_of(runs, &TrainingRun::has_experts));
  std::set<std::string> stacks;
  std::set<std::string> layouts;
  for (const TrainingRun& run : runs) {
    stacks.insert(run.stack);
    layouts.insert(layout_of(run));
  }
  const auto add_list = [&section](const char* key, const std::set<std::string>& names) {
    Value& list = section.set(key, Value::list());
    for (const std::string& name : names) list.push(name);
  };
  add_list("stacks", stacks);
  add_list("precisions", texts("workload.precision"));
  add_list("layouts", layouts);
  return section;
}

}  // namespace weft::analysis
