#include "analysis/compare/work.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "analysis/compare/settings.hpp"
#include "core/dotted.hpp"

namespace weft::analysis {
namespace {

/// Of any kind of workload. A map stands for each of its entries.
constexpr auto keys_of_work = std::to_array<std::string_view>(
    {"model",   "op",     "size",     "seq_length", "phase",        "context", "hidden",
     "experts", "top_k",  "tokens",   "file",       "prefix",       "path",    "step",
     "groups",  "blocks", "programs", "repeat",     "global_batch", "batch",   "requests"});
constexpr auto keys_of_amount =
    std::to_array<std::string_view>({"global_batch", "batch", "requests.rate", "requests.count",
                                     "requests.concurrency", "requests.gap_deviation"});
/// These choose number formats, as `precision` does, or say where the model was found.
constexpr auto keys_beside_work = std::to_array<std::string_view>(
    {"model.quantization", "model.fp8_cache", "model.preset", "model.name", "model.file"});
/// Each of their ranks brings traffic of its own, so more GPUs have more to do.
constexpr auto kinds_that_grow = std::to_array<std::string_view>({"collective", "moe", "aicb"});

/// A stored result may hold any number there.
double gpus_in(const Value& owner, std::string_view key, double otherwise = 0) {
  return std::clamp(find_number(owner, key).value_or(otherwise), 0.0, 1e15);
}

void add_term(std::string key, const Value& value, bool is_amount, Work& work) {
  work.push_back({std::move(key), brief_setting(value), identity_of_setting(value), is_amount});
}

void add_terms(const std::string& section, const std::string& key, const Value& value, Work& work) {
  if (std::ranges::count(keys_beside_work, key) > 0) return;
  if (key == "model" && value.is_map()) {
    const Value* name = value.find(value.find("preset") != nullptr ? "preset" : "name");
    if (name != nullptr) add_term(section + key, *name, false, work);
  }
  if (value.is_map() && (key == "model" || key == "requests")) {
    for (const Value& entry : value.children())
      add_terms(section, fmt::format("{}.{}", key, entry.key()), entry, work);
  } else {
    add_term(section + key, value, std::ranges::count(keys_of_amount, key) > 0, work);
  }
}

void add_workload(const std::string& section, const Value& workload, double all_gpus, Work& work) {
  const Value kind = setting_of(workload, "kind");
  add_term(section + "kind", kind, false, work);
  for (const std::string_view key : keys_of_work) {
    if (const Value* value = workload.find(key)) add_terms(section, value->key(), *value, work);
  }
  const double gpus = gpus_in(workload, "gpus", all_gpus);
  if (std::ranges::count(kinds_that_grow, kind.text()) > 0 && workload.find("groups") == nullptr)
    add_term(section + "gpus", static_cast<std::int64_t>(gpus), false, work);
  // Each tensor group has a batch of its own.
  if (const double tp = find_number(workload, "parallel.tp").value_or(1);
      kind.text() == "inference" && tp >= 1)
    add_term(section + "tensor_groups", static_cast<std::int64_t>(gpus / tp), true, work);
}

const WorkTerm* term_of(const Work& work, const std::string& key) {
  const auto found = std::ranges::find(work, key, &WorkTerm::key);
  return found != work.end() ? &*found : nullptr;
}

}  // namespace

Work work_of(const Value& result) {
  Work work;
  const Value* scenario = result.find("scenario");
  if (scenario == nullptr) return work;
  if (const Value* workload = scenario->find("workload"))
    add_workload("workload.", *workload, gpus_in(*scenario, "cluster.gpus"), work);
  if (const Value* jobs = scenario->find("jobs")) {
    for (int index = 0; const Value& job : jobs->children()) {
      add_workload(fmt::format("jobs.{}.workload.", index++), setting_of(job, "workload"),
                   gpus_in(job, "gpus"), work);
    }
  }
  if (const Value* tokens = find_dotted(*scenario, "campaign.tokens"))
    add_term("campaign.tokens", *tokens, false, work);
  return work;
}

Work without_amounts(Work work) {
  std::erase_if(work, [](const WorkTerm& term) { return term.is_amount; });
  return work;
}

std::string identity_of(const Work& work) {
  std::vector<std::string> lines;
  for (const WorkTerm& term : work) lines.push_back(term.key + "=" + term.identity + "\n");
  std::ranges::sort(lines);  // a map's entries are in the order written
  std::string identity;
  for (const std::string& line : lines) identity += line;
  return identity;
}

std::vector<Value> distinguishing_terms(std::span<const Work> works) {
  std::vector<std::string> keys;
  for (const Work& work : works) {
    for (const WorkTerm& term : work) {
      if (std::ranges::count(keys, term.key) == 0) keys.push_back(term.key);
    }
  }
  // Each key splits the sets of works that the keys before it could not tell apart.
  std::vector<Value> labels(works.size(), Value::map());
  std::vector<std::size_t> set_of(works.size());
  std::size_t sets = 1;
  for (const std::string& key : keys) {
    if (sets == works.size()) break;
    std::map<std::pair<std::size_t, std::string>, std::size_t> parts;
    for (std::size_t i = 0; i < works.size(); ++i) {
      const WorkTerm* term = term_of(works[i], key);
      set_of[i] =
          parts.try_emplace({set_of[i], term != nullptr ? term->identity : ""}, parts.size())
              .first->second;
    }
    if (std::exchange(sets, parts.size()) == parts.size()) continue;
    for (std::size_t i = 0; i < works.size(); ++i) {
      if (const WorkTerm* term = term_of(works[i], key)) labels[i].set(key, term->text);
    }
  }
  return labels;
}

}  // namespace weft::analysis
