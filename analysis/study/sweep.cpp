#include "analysis/study/sweep.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "analysis/study/check_keys.hpp"
#include "analysis/study/tables.hpp"
#include "core/text.hpp"
#include "reports/html/pages.hpp"
#include "tools/workers/pool.hpp"

namespace weft::analysis {
namespace {

std::vector<std::size_t> cases_in(const Study& study, Shard shard) {
  std::vector<std::size_t> cases;
  for (std::size_t i = shard.index; i < study.cases.size(); i += shard.count) cases.push_back(i);
  return cases;
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const auto parts = split(text, '/');
  const auto index = parts.size() == 2 ? to_integer(parts[0]) : std::nullopt;
  const auto count = parts.size() == 2 ? to_integer(parts[1]) : std::nullopt;
  if (!index || !count || *count < 1 || std::cmp_greater(*count, max_cases)) {
    throw InputError(fmt::format("write I/N, such as 0/4, with N from 1 to {}; found '{}'",
                                 with_commas(max_cases), text));
  }
  if (*index < 0 || *index >= *count) {
    throw InputError(fmt::format("shards are numbered from 0/{0} to {1}/{0}", *count, *count - 1));
  }
  return {static_cast<int>(*index), static_cast<int>(*count)};
}

Sweep::Sweep(const Study& study, Summary& summary, SweepListener listener)
    : study_(study), summary_(summary), listener_(std::move(listener)) {}

void Sweep::dry_run(Shard shard, int workers) {
  check_keys(study_, {});
  const Indices cases = cases_in(study_, shard);
  tools::run_in_pool(study_, cases,
                     {.depth = tools::Depth::plan,
                      .workers = workers,
                      .on_outcome =
                          [&](std::size_t index, CaseOutcome outcome) {
                            outcome.error = study_.portable(outcome.error);
                            summary_.add(index, std::move(outcome));
                          },
                      .on_tick = [&] { listener_.on_progress(summary_.size(), cases.size()); }});
}

Sweep::Indices Sweep::resume(const StudyFolder& folder, Shard shard) {
  Indices to_run;
  Indices good;
  for (const std::size_t index : cases_in(study_, shard)) {
    std::optional<CaseOutcome> outcome = folder.load(study_.cases[index]);
    if (!outcome || outcome->status == CaseStatus::failed) {
      to_run.push_back(index);
      continue;
    }
    if (outcome->status == CaseStatus::ok) good.push_back(index);
    summary_.add(index, std::move(*outcome));
    ++resumed_;
  }
  if (!to_run.empty()) check_keys(study_, good);
  folder.claim();
  return to_run;
}

void Sweep::run(const StudyFolder& folder, Shard shard, int workers) {
  const Indices cases = resume(folder, shard);
  const auto keep = [&](std::size_t index, CaseOutcome outcome) {
    outcome.error = study_.portable(outcome.error);
    folder.save(study_.cases[index], outcome);
    summary_.add(index, std::move(outcome));
  };
  tools::run_in_pool(study_, cases, {.workers = workers, .on_outcome = keep, .on_tick = [&] {
                                       listener_.on_progress(summary_.size() - resumed_,
                                                             cases.size());
                                     }});
}

void Sweep::run_on_slurm(const StudyFolder& folder, tools::SlurmArray array) {
  if (std::optional<tools::SlurmJob> earlier = tools::SlurmJob::left_running(folder)) {
    listener_.on_note(fmt::format("Waiting for Slurm job {}, from an earlier run.", earlier->id()));
    earlier->wait([] {});
  }
  const Indices cases = resume(folder, {});
  if (cases.empty()) return;
  const auto task_of = [&](std::size_t index) { return static_cast<int>(index % array.shards); };
  std::set<int> tasks;
  for (const std::size_t index : cases) {
    tasks.insert(task_of(index));
    folder.forget(study_.cases[index]);  // or an old failure would hide a lost task
  }
  array.tasks.assign(tasks.begin(), tasks.end());

  tools::SlurmJob job = tools::SlurmJob::submit(array, folder);
  listener_.on_note(
      fmt::format("Slurm job {0} has {1}. It outlives Ctrl-C; `scancel {0}` stops it.", job.id(),
                  counted(std::ssize(tasks), "task")));
  Indices waiting = cases;
  job.wait([&] {
    std::erase_if(waiting, [&](std::size_t index) { return folder.holds(study_.cases[index]); });
    listener_.on_progress(cases.size() - waiting.size(), cases.size());
  });
  collect(folder, cases, [&](std::size_t index) { return job.describe_loss(task_of(index)); });
}

void Sweep::merge(const StudyFolder& folder) {
  if (!folder.has_cases()) {
    throw InputError(fmt::format("--merge: no shard has written to {}", folder.path("")));
  }
  folder.claim();
  collect(folder, cases_in(study_, {}), [](std::size_t index) {
    return fmt::format("no shard has finished it (it is case {}, counting from 0)", index);
  });
}

void Sweep::collect(const StudyFolder& folder, const Indices& cases,
                    const std::function<std::string(std::size_t)>& why_absent) {
  for (const std::size_t index : cases) {
    folder.refresh(study_.cases[index]);
    std::optional<CaseOutcome> outcome = folder.load(study_.cases[index]);
    if (!outcome) {
      outcome = {.error = folder.holds(study_.cases[index])
                              ? "it was run with other inputs, or by another build of Weft"
                              : why_absent(index)};
    }
    summary_.add(index, std::move(*outcome));
  }
}

void write_summary_files(const Value& document, const StudyFolder& folder) {
  write_file(folder.path("results.csv"), results_csv(document));
  write_file(folder.path("report.html"), reports::html::sweep_page(document));
}

}  // namespace weft::analysis
