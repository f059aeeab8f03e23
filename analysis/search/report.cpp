#include "analysis/search/report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

/// Empty if the layout does not have the key.
std::string setting(const SearchCandidate& candidate, const std::string& key) {
  const Value* value = candidate.set.find("workload." + key);
  if (value == nullptr || value->is_scalar()) return value != nullptr ? value->text() : "";
  std::vector<std::string> items;
  for (const Value& item : value->children()) items.push_back(item.text());
  return items.empty() ? "none" : join(items, key == "recompute" ? "+" : ",");
}

std::int64_t dp_of(const SearchCandidate& candidate) {
  std::int64_t dp = std::stoll(candidate.document.find("gpus")->text());
  for (const char* key : {"parallel.tp", "parallel.cp", "parallel.pp"}) {
    dp /= std::stoll(setting(candidate, key));
  }
  return dp;
}

/// Short enough for a column.
std::string describe_split(const SearchCandidate& candidate) {
  const std::string layout = setting(candidate, "pipeline_layout");
  return layout == "embedding_and_loss_count_as_layers" ? "embedding_and_loss..." : layout;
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

Value point_fields(const SearchCandidate& candidate) {
  Value fields = Value::map();
  fields.set("set", candidate.set);
  fields.set("step_time_s", candidate.result.step_time.seconds());
  fields.set("peak_memory_bytes", candidate.peak_memory.count());
  fields.set("mfu", mfu_of(candidate));
  fields.set("on_frontier", candidate.on_frontier);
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

std::string tabulate(const std::vector<const SearchCandidate*>& rows, const SearchCandidate& best,
                     bool ranked) {
  const bool experts = !setting(best, "parallel.ep").empty();
  const auto row_of = [&](std::vector<std::string> cells) {
    constexpr int ep_column = 9;
    if (!experts) cells.erase(cells.begin() + ep_column);
    if (!ranked) cells.erase(cells.begin());
    return cells;
  };
  TextTable table(
      row_of({">", ">step time", ">vs best", ">MFU", ">memory", ">tp", ">cp", ">pp", ">vp", ">ep",
              ">dp", ">micro-batch", "sharding", "recompute", "pipeline layout"}));
  for (int rank = 1; const SearchCandidate* row : rows) {
    const double slower = 100 * (row->result.step_time / best.result.step_time - 1);
    table.add(row_of({std::to_string(rank++), to_string(row->result.step_time),
                      row == &best ? "" : fmt::format("+{:.1f}%", slower),
                      fmt::format("{:.1f}%", 100 * mfu_of(*row)), to_string(row->peak_memory),
                      setting(*row, "parallel.tp"), setting(*row, "parallel.cp"),
                      setting(*row, "parallel.pp"), setting(*row, "parallel.vp"),
                      setting(*row, "parallel.ep"), std::to_string(dp_of(*row)),
                      setting(*row, "micro_batch"), setting(*row, "data_parallel"),
                      setting(*row, "recompute"), describe_split(*row)}));
  }
  return table.str("  ");
}

std::string describe_space(const SearchOutcome& outcome) {
  TextTable table({"", ""});
  for (const Value& dimension : outcome.space.children()) {
    std::vector<std::string> values;
    for (const Value& value : dimension.children()) values.push_back(value.text());
    if (dimension.key() != "ep" || values != std::vector<std::string>{"1"}) {
      table.add({dimension.key(), join(values)});
    }
  }
  const SearchCounts& counts = outcome.counts;
  return fmt::format(
      "Of {}, {} invalid, {} pruned by memory, {} pruned by time and {} simulated{}:\n{}",
      counted(counts.considered, "layout"), with_commas(counts.invalid),
      with_commas(counts.pruned_by_memory), with_commas(counts.pruned_by_time),
      with_commas(counts.simulated),
      counts.undecided > 0 ? fmt::format(", leaving {} undecided", with_commas(counts.undecided))
                           : "",
      table.str("  "));
}

std::string describe_baseline(const SearchOutcome& outcome) {
  if (!outcome.baseline)
    return "The scenario's own layout is invalid: " + outcome.baseline_error + "\n";
  const SearchCandidate& own = *outcome.baseline;
  std::string standing;
  if (own.peak_memory > outcome.memory_limit) {
    standing = "which does not fit";
  } else if (outcome.candidates.empty()) {
    standing = "which fits, but is outside this search";
  } else if (baseline_rank(outcome) == 1) {
    standing = "and is the best";
  } else {
    const double ratio = own.result.step_time / outcome.candidates.front().result.step_time;
    standing =
        ratio < 1 ? fmt::format("{:.1f}% less time than the best of this search", 100 * (1 - ratio))
                  : fmt::format("{:.1f}% longer than the best", 100 * (ratio - 1));
    if (const auto rank = baseline_rank(outcome))
      standing += fmt::format(", and is number {}", *rank);
  }
  return fmt::format("The scenario's own layout ({})\ntakes {} in {}, {}.\n", describe_layout(own),
                     to_string(own.result.step_time), to_string(own.peak_memory), standing);
}

}  // namespace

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

std::string describe_misfit(const SearchOutcome& outcome) {
  if (!outcome.closest) broken("a search without candidates has a closest layout");
  const SearchCandidate& closest = *outcome.closest;
  return fmt::format("no layout{} fits in memory; the closest ({}) holds {}, which is {} too much",
                     outcome.counts.undecided > 0 ? " that was simulated" : "",
                     describe_layout(closest), to_string(closest.peak_memory),
                     to_string(closest.peak_memory - outcome.memory_limit));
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
    layouts.push(point_fields(*candidate));
  Value& baseline =
      fields.set("baseline", outcome.baseline ? candidate_fields(*outcome.baseline) : Value::map());
  if (!outcome.baseline) baseline.set("error", outcome.baseline_error);
  if (const auto rank = baseline_rank(outcome)) baseline.set("rank", *rank);
  if (outcome.closest) fields.set("closest", candidate_fields(*outcome.closest));
  return fields;
}

std::string describe_search(const SearchOutcome& outcome) {
  std::string text = describe_space(outcome) + "\n";
  if (outcome.candidates.empty()) return text + describe_baseline(outcome);
  const SearchCandidate& best = outcome.candidates.front();
  std::vector<const SearchCandidate*> rows = all_that_fit(outcome);
  text += fmt::format("The fastest{} within the {} that a GPU has for tensors:\n",
                      outcome.exact ? "" : " found", to_string(outcome.memory_limit));
  text += tabulate({rows.begin(), rows.begin() + std::ssize(outcome.candidates)}, best, true);
  if (outcome.frontier_limit > best.result.step_time) {
    std::erase_if(rows, [](const SearchCandidate* row) { return !row->on_frontier; });
    text += fmt::format(
        "\nTime against memory: up to {}, each is the fastest{} in its memory or less:\n",
        to_string(outcome.frontier_limit), outcome.exact ? "" : " found");
    text += tabulate(rows, best, false);
  }
  return text + "\n" + describe_baseline(outcome);
}

}  // namespace weft::analysis
