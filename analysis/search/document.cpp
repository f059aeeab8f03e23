#include "analysis/search/document.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/compare/ties.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// Empty if the layout does not have the key.
std::string setting(const SearchCandidate& candidate, const std::string& key) {
  const Value* value = candidate.set.find("workload." + key);
  if (value == nullptr || value->is_scalar()) return value != nullptr ? value->text() : "";
  std::vector<std::string> items;
  for (const Value& item : value->children()) items.push_back(item.text());
  return items.empty() ? "none" : join(items, "+");
}

std::int64_t dp_of(const SearchCandidate& candidate) {
  std::int64_t dp = std::stoll(candidate.document.find("gpus")->text());
  for (const char* key : {"parallel.tp", "parallel.cp", "parallel.pp"}) {
    dp /= std::stoll(setting(candidate, key));
  }
  return dp;
}

/// "tp 8, pp 16, vp 8, dp 128 with zero1, micro-batch 1, recompute none".
std::string describe_layout(const SearchCandidate& candidate) {
  std::string text;
  for (const char* key : {"tp", "cp", "pp", "vp", "ep"}) {
    const std::string degree = setting(candidate, std::string("parallel.") + key);
    if (!degree.empty() && degree != "1") text += fmt::format("{} {}, ", key, degree);
  }
  return text + fmt::format("dp {} with {}, micro-batch {}, recompute {}", dp_of(candidate),
                            setting(candidate, "data_parallel"), setting(candidate, "micro_batch"),
                            setting(candidate, "recompute"));
}

double mfu_of(const SearchCandidate& candidate) {
  return candidate.result.training.value_or(backends::TrainingResult()).mfu;
}

std::vector<const SearchCandidate*> all_that_fit(const SearchOutcome& outcome) {
  std::vector<const SearchCandidate*> all;
  for (const auto* list : {&outcome.candidates, &outcome.others}) {
    for (const SearchCandidate& candidate : *list) all.push_back(&candidate);
  }
  return all;
}

/// From 1. Nothing unless it is as fast as a candidate, since only those are sure of their places.
std::optional<int> baseline_rank(const SearchOutcome& outcome) {
  if (!outcome.baseline) return std::nullopt;
  const auto found =
      std::ranges::find_if(outcome.candidates, [&](const SearchCandidate& candidate) {
        return candidate.result.step_time == outcome.baseline->result.step_time &&
               candidate.peak_memory == outcome.baseline->peak_memory;
      });
  if (found == outcome.candidates.end()) return std::nullopt;
  return static_cast<int>(found - outcome.candidates.begin()) + 1;
}

Value candidate_fields(const SearchCandidate& candidate) {
  Value fields = Value::map();
  fields.set("set", candidate.set);
  fields.set("result", candidate.document);
  return fields;
}

Value point_fields(const SearchCandidate& candidate, const SearchCandidate& best) {
  Value fields = Value::map();
  fields.set("set", candidate.set);
  fields.set("step_time_s", candidate.result.step_time.seconds());
  fields.set("peak_memory_bytes", candidate.peak_memory.count());
  fields.set("mfu", mfu_of(candidate));
  fields.set("on_frontier", candidate.on_frontier);
  fields.set("tied_with_best", &candidate != &best && are_tied(candidate.document, best.document));
  return fields;
}

Value count_fields(const SearchCounts& counts) {
  Value fields = Value::map();
  fields.set("considered", counts.considered);
  fields.set("invalid", counts.invalid);
  fields.set("pruned_by_memory", counts.pruned_by_memory);
  fields.set("pruned_by_time", counts.pruned_by_time);
  fields.set("simulated", counts.simulated);
  fields.set("undecided", counts.undecided);
  return fields;
}

Value search_fields(const SearchOutcome& outcome) {
  Value fields = Value::map();
  fields.set("exact", outcome.exact);
  fields.set("counts", count_fields(outcome.counts));
  fields.set("space", outcome.space);
  fields.set("memory_limit_bytes", outcome.memory_limit.count());
  fields.set("frontier_limit_s", outcome.frontier_limit.seconds());
  Value& candidates = fields.set("candidates", Value::list());
  for (const SearchCandidate& candidate : outcome.candidates)
    candidates.push(candidate_fields(candidate));
  Value& layouts = fields.set("layouts", Value::list());
  for (const SearchCandidate* candidate : all_that_fit(outcome))
    layouts.push(point_fields(*candidate, outcome.candidates.front()));
  Value& baseline =
      fields.set("baseline", outcome.baseline ? candidate_fields(*outcome.baseline) : Value::map());
  if (!outcome.baseline) baseline.set("error", outcome.baseline_error);
  if (const auto rank = baseline_rank(outcome)) baseline.set("rank", *rank);
  if (outcome.closest) fields.set("closest", candidate_fields(*outcome.closest));
  return fields;
}

}  // namespace

std::string describe_misfit(const SearchOutcome& outcome) {
  if (!outcome.closest) broken("a search without candidates has a closest layout");
  const SearchCandidate& closest = *outcome.closest;
  return fmt::format("no layout{} fits in memory; the closest ({}) holds {}, which is {} too much",
                     outcome.counts.undecided > 0 ? " that was simulated" : "",
                     describe_layout(closest), to_string(closest.peak_memory),
                     to_string(closest.peak_memory - outcome.memory_limit));
}

Value search_document(const SearchOutcome& outcome, const std::vector<std::string>& more_warnings) {
  std::vector<std::string> warnings = outcome.warnings;
  warnings.insert(warnings.end(), more_warnings.begin(), more_warnings.end());
  if (!outcome.candidates.empty()) {
    const std::vector<std::string>& of_best = outcome.candidates.front().result.warnings;
    warnings.insert(warnings.end(), of_best.begin(), of_best.end());
  }
  Value document = result_document(search_fields(outcome), warnings);
  Value& dp = details_of(document).set("dp", Value::list());
  for (const SearchCandidate* candidate : all_that_fit(outcome)) dp.push(dp_of(*candidate));
  if (outcome.baseline) details_of(document).set("own_layout", describe_layout(*outcome.baseline));
  if (outcome.candidates.empty())
    record_failure(document, {Status::run_failed, {describe_misfit(outcome)}});
  return document;
}

}  // namespace weft::analysis
