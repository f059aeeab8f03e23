#include "analysis/serving/run_errors.hpp"

namespace weft::analysis {

std::vector<NamedErrors> serving_errors(std::span<const ServingRun> runs,
                                        std::span<const Metrics> predicted) {
  std::vector<NamedErrors> all;
  const auto add = [&](std::string_view key, std::string_view title, Metric metric,
                       bool (*counts)(const ServingRun&)) {
    std::vector<double> errors;
    for (std::size_t row = 0; row < runs.size(); ++row) {
      const std::optional<double> measured = runs[row].measured[metric];
      const std::optional<double> found = predicted[row][metric];
      if (measured && found && counts(runs[row])) errors.push_back(*found / *measured - 1);
    }
    if (!errors.empty()) all.push_back({key, title, statistics_of(errors)});
  };
  using Run = const ServingRun&;
  add("tpot", "TPOT, aggregated", Metric::tpot, [](Run run) { return !run.is_disaggregated; });
  add("disaggregated_tpot", "TPOT, disaggregated", Metric::tpot,
      [](Run run) { return run.is_disaggregated; });
  add("ttft", "TTFT, aggregated", Metric::ttft,
      [](Run run) { return !run.is_disaggregated && run.is_well_described; });
  add("ttft_below_grade_a", "TTFT, aggregated, below grade A", Metric::ttft,
      [](Run run) { return !run.is_disaggregated && !run.is_well_described; });
  add("disaggregated_ttft", "TTFT, disaggregated", Metric::ttft,
      [](Run run) { return run.is_disaggregated; });
  add("latency", "Latency", Metric::latency, [](Run /*run*/) { return true; });
  add("output_tokens_per_s", "Output tokens a second", Metric::output_rate,
      [](Run /*run*/) { return true; });
  return all;
}

}  // namespace weft::analysis
