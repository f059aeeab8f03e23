#include "analysis/calibration/compute/runs_summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

using Scores = std::vector<const ScoredRun*>;

/// By their scenarios without the choices that a layout search would make.
std::map<std::string, Scores> by_job(const Scores& scores) {
  std::map<std::string, Scores> jobs;
  for (const ScoredRun* score : scores) {
    Value scenario = score->run->scenario;
    for (const char* key : {"parallel", "micro_batch", "sequence_parallel", "pipeline_layout",
                            "context_exchange", "overlap", "recompute"}) {
      scenario.find("workload")->erase(key);
    }
    jobs[to_yaml(scenario)].push_back(score);
  }
  return jobs;
}

std::vector<double> layout_regrets(const Scores& scores) {
  const auto measured = [](const ScoredRun* score) {
    return score->run->measured.value_or(Time());
  };
  std::vector<double> regrets;
  for (const auto& [job, layouts] : by_job(scores)) {
    const auto [fastest, slowest] = std::ranges::minmax(layouts, {}, &ScoredRun::predicted);
    if (fastest->predicted == slowest->predicted) continue;  // one layout, measured again
    regrets.push_back(measured(fastest) / measured(std::ranges::min(layouts, {}, measured)) - 1);
  }
  return regrets;
}

FitStatistics fit_statistics(const Scores& scores) {
  const auto ran = [](const ScoredRun* score) { return score->run->fitted_in_memory == true; };
  FitStatistics found{.rows = static_cast<int>(scores.size())};
  for (const ScoredRun* score : scores) {
    found.agreeing += score->training.fits_in_memory == ran(score) ? 1 : 0;
    found.unsafe += score->training.fits_in_memory && !ran(score) ? 1 : 0;
  }
  for (auto& [job, layouts] : by_job(scores)) {
    if (layouts.size() < 2) continue;
    std::erase_if(layouts, [](const ScoredRun* score) { return !score->training.fits_in_memory; });
    if (layouts.empty()) continue;
    ++found.jobs;
    found.best_ran += ran(std::ranges::min(layouts, {}, &ScoredRun::predicted)) ? 1 : 0;
  }
  return found;
}

}  // namespace

RangeStatistics range_statistics(std::span<const double> misses, std::vector<double> ranges) {
  if (misses.empty()) return {};
  RangeStatistics found{.rows = static_cast<int>(misses.size())};
  for (std::size_t i = 0; i < misses.size(); ++i)
    found.coverage += std::abs(misses[i]) <= ranges[i] ? 1 : 0;
  found.coverage /= found.rows;
  std::ranges::sort(ranges);
  found.median_width = 2 * std::sinh(ranges[ranges.size() / 2]);
  return found;
}

RunsSummary summarize_runs(std::span<const ScoredRun> scores) {
  std::vector<double> times;
  std::vector<double> memories;
  std::vector<double> reserved;
  std::vector<double> misses;
  std::vector<double> ranges;
  Scores timed;
  Scores with_status;
  for (const ScoredRun& score : scores) {
    if (score.error.empty() && score.run->fitted_in_memory) with_status.push_back(&score);
    // A run that ran out of memory never reached its peak.
    if (score.run->grade == "C" || score.run->fitted_in_memory == false) continue;
    if (const auto error = score.memory_error()) memories.push_back(*error);
    if (const auto error = score.reserved_error()) reserved.push_back(*error);
    if (const auto error = score.time_error()) {
      times.push_back(*error);
      misses.push_back(std::log1p(*error));
      ranges.push_back(score.training.error.total);
      timed.push_back(&score);
    }
  }
  return {statistics_of(times),
          statistics_of(memories),
          statistics_of(reserved),
          statistics_of(layout_regrets(timed)),
          range_statistics(misses, ranges),
          fit_statistics(with_status)};
}

Value summary_fields(const RunsSummary& summary) {
  Value fields = Value::map();
  const auto add = [&fields](std::string_view key, const ErrorStatistics& errors) {
    if (errors.rows > 0) fields.set(key, error_fields(errors));
  };
  add("time", summary.time);
  add("memory", summary.memory);
  add("reserved_memory", summary.reserved);
  add("layout_choice", summary.layout_choice);
  if (summary.range.rows > 0) {
    Value& range = fields.set("range", Value::map());
    range.set("rows", summary.range.rows);
    range.set("coverage", summary.range.coverage);
    range.set("median_width", summary.range.median_width);
  }
  if (const FitStatistics& found = summary.fits; found.rows > 0) {
    Value& fits = fields.set("fits", Value::map());
    fits.set("rows", found.rows);
    fits.set("agreement", static_cast<double>(found.agreeing) / found.rows);
    fits.set("unsafe", found.unsafe);
    fits.set("jobs", found.jobs);
    fits.set("best_ran", found.best_ran);
  }
  return fields;
}

}  // namespace weft::analysis
