#include "analysis/study/sweep.hpp"

#include <chrono>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "analysis/study/case_name.hpp"
#include "analysis/study/check_keys.hpp"
#include "analysis/study/named_files.hpp"
#include "analysis/study/progress.hpp"
#include "core/file_listener.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"

namespace weft::analysis {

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

Sweep::Sweep(const Study& study, const Executor& executor, Summary& summary, SweepOptions options)
    : study_(study),
      executor_(executor),
      summary_(summary),
      options_(std::move(options)),
      reader_(study, executor, options_.stop) {}

Sweep::Indices Sweep::own_cases() const {
  const Shard shard = options_.shard.value_or(Shard());
  Indices cases;
  for (std::size_t i = shard.index; i < study_.cases.size(); i += shard.count) cases.push_back(i);
  return cases;
}

void Sweep::announce_input(const std::string& path) {
  const std::string whole = std::filesystem::path(study_.folder) / path;
  if (inputs_.insert(whole).second) FileListener::tell(FileUse::named, whole);
}

void Sweep::announce_inputs(const CaseOutcome& outcome) {
  for (const Value& file : outcome.files.children()) announce_input(file.key());
  for (const Value& file : outcome.also_read.children()) announce_input(file.text());
}

std::function<void(std::size_t)> Sweep::start_progress(std::size_t total) const {
  using Clock = std::chrono::steady_clock;
  return [this, total, start = Clock::now()](std::size_t done) {
    options_.on_progress(
        {.fraction = static_cast<double>(done) / static_cast<double>(total),
         .describe = [&] { return describe_progress(done, total, Clock::now() - start); },
         .steps = static_cast<std::int64_t>(done),
         .worth_logging = true});
  };
}

void Sweep::run_cases(const Indices& cases, Depth depth) {
  const auto keep = [&](std::size_t index, CaseOutcome outcome) {
    announce_inputs(outcome);
    outcome.error = study_.portable(outcome.error);
    if (depth == Depth::simulate) folder_->save(study_.cases[index], outcome);
    summary_.add(index, std::move(outcome));
  };
  const auto report = start_progress(cases.size());
  run_in_pool(study_, executor_, cases,
              {.depth = depth, .workers = options_.workers, .on_outcome = keep, .on_tick = [&] {
                 report(summary_.size() - resumed_);
               }});
}

void Sweep::dry_run() {
  check_keys(study_, {}, [this](const Case& each) { return reader_.run(each, Depth::read); });
  reader_.rest();
  run_cases(own_cases(), Depth::plan);
}

void Sweep::choose_folder(const StudyFolder& folder, bool replace) {
  folder_ = &folder;
  const std::vector<std::string> named = files_named_by(study_);
  for (const std::string& file : named) announce_input(file);
  claim_.emplace(folder, study_, owner_for(study_, folder.path(), named), replace, reader_);
}

void Sweep::take_folder() {
  claim_->take(!options_.shard);
  reader_.rest();
  if (claim_->kept_former_results()) {
    options_.on_note("A copy of the results of Weft 1.0.0 is kept in " +
                     printable(folder_->path(former_results)));
  }
  if (claim_->is_locked()) return;
  options_.on_note("The folder's file system has no locks, so start no other sweep into it.");
}

Sweep::Indices Sweep::resume() {
  Indices to_run;
  Indices good;
  bool replaces_cases = false;
  for (const std::size_t index : own_cases()) {
    std::optional<CaseOutcome> outcome = folder_->load(study_.cases[index]);
    if (outcome) announce_inputs(*outcome);
    replaces_cases = replaces_cases || (!outcome && folder_->holds(study_.cases[index]));
    if (!outcome || outcome->status == CaseStatus::failed || outcome->build_is_unknown) {
      to_run.push_back(index);
      continue;
    }
    if (outcome->status == CaseStatus::ok) good.push_back(index);
    summary_.add(index, std::move(*outcome));
    ++resumed_;
  }
  if (!to_run.empty()) {
    check_keys(study_, good, [this](const Case& each) {
      CaseOutcome outcome = reader_.run(each, Depth::read);
      announce_inputs(outcome);
      return outcome;
    });
  }
  for (const std::size_t index : to_run) folder_->announce_rewrite(study_.cases[index]);
  take_folder();
  // Were this run stopped, or only a shard, they would contradict the cases.
  if (replaces_cases) folder_->forget_summaries();
  return to_run;
}

void Sweep::run() {
  run_cases(resume(), Depth::simulate);
  claim_->confirm();
}

void Sweep::run_as_job(const BatchSystem& queue, JobArray array) {
  if (const auto earlier = queue.left_running(folder_->path())) {
    options_.on_note(fmt::format("Waiting for Slurm job {}, from an earlier run.", earlier->id()));
    earlier->wait([] {});
  }
  const Indices cases = resume();
  if (cases.empty()) return;
  const auto task_of = [&](std::size_t index) { return static_cast<int>(index % array.shards); };
  std::set<int> tasks;
  for (const std::size_t index : cases) {
    tasks.insert(task_of(index));
    folder_->forget(study_.cases[index]);  // or an old failure would hide a lost task
  }
  array.tasks.assign(tasks.begin(), tasks.end());

  const std::unique_ptr<BatchJob> job = queue.submit(array, folder_->path());
  options_.on_note(fmt::format("Slurm job {0} has {1}. It outlives Ctrl-C; `scancel {0}` stops it.",
                               job->id(), counted(std::ssize(tasks), "task")));
  Indices waiting = cases;
  const auto report = start_progress(cases.size());
  job->wait([&] {
    std::erase_if(waiting, [&](std::size_t index) { return folder_->holds(study_.cases[index]); });
    report(cases.size() - waiting.size());
  });
  collect(cases, [&](std::size_t index) { return job->describe_loss(task_of(index)); });
}

void Sweep::merge() {
  if (!folder_->has("cases")) {
    throw InputError(fmt::format("--merge: no shard has written to {}", folder_->path("")));
  }
  take_folder();
  collect(own_cases(), [](std::size_t index) {
    return fmt::format("no shard has finished it (it is case {}, counting from 0)", index);
  });
}

void Sweep::collect(const Indices& cases,
                    const std::function<std::string(std::size_t)>& why_absent) {
  for (const std::size_t index : cases) {
    const Case& chosen = study_.cases[index];
    folder_->refresh(case_folder(chosen));
    std::optional<CaseOutcome> outcome = folder_->load(chosen);
    if (!outcome) {
      outcome = {.error = folder_->holds(chosen)
                              ? "it was run with other inputs, or by another build of Weft"
                              : why_absent(index)};
    }
    announce_inputs(*outcome);
    summary_.add(index, std::move(*outcome));
  }
  claim_->confirm();
}

}  // namespace weft::analysis
