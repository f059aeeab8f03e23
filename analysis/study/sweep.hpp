#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/study/claim.hpp"
#include "analysis/study/summary.hpp"
#include "core/batch_system.hpp"

namespace weft::analysis {

/// Every `count`th case, starting from `index`.
struct Shard {
  int index = 0;
  int count = 1;
};

/// Reads "3/8". Throws InputError.
Shard parse_shard(std::string_view text);

struct SweepOptions {
  /// Without one it takes every case, and its summary is the folder's.
  std::optional<Shard> shard;
  int workers = 1;
  std::function<void(const std::string& line)> on_note;
  /// Its steps are the cases done in this run.
  ProgressListener on_progress;
  std::stop_token stop;
};

/// Brings the outcome of each of a study's cases into a summary, in one of four ways. This thread's
/// FileListeners are told of every file that a case reads, wherever it runs.
class Sweep {
 public:
  Sweep(const Study& study, const Executor& executor, Summary& summary, SweepOptions options);

  /// Checks every case without simulating any.
  void dry_run();

  /// Comes before any of the other three, and touches nothing. Throws InputError if the folder is
  /// another study's and `replace` is false. The folder must outlive their work.
  void choose_folder(const StudyFolder& folder, bool replace);
  /// Runs the cases for which the folder has nothing.
  void run();
  /// Likewise as a job array, of which it chooses the tasks.
  void run_as_job(const BatchSystem& queue, JobArray array);
  /// Runs nothing. A case for which the folder has nothing has failed.
  void merge();

  /// How many cases were done before this run.
  [[nodiscard]] std::size_t resumed() const { return resumed_; }

 private:
  using Indices = std::vector<std::size_t>;

  [[nodiscard]] Indices own_cases() const;
  /// Returns the cases that are still to run. That includes those that failed.
  Indices resume();
  void take_folder();
  void run_cases(const Indices& cases, Depth depth);
  void collect(const Indices& cases, const std::function<std::string(std::size_t)>& why_absent);
  void announce_input(const std::string& path);
  void announce_inputs(const CaseOutcome& outcome);
  /// Returns a function to tell of how many of `total` cases are done.
  [[nodiscard]] std::function<void(std::size_t done)> start_progress(std::size_t total) const;

  const Study& study_;
  const Executor& executor_;
  Summary& summary_;
  SweepOptions options_;
  /// For the few cases that are read before the work.
  CaseRunner reader_;
  const StudyFolder* folder_ = nullptr;
  std::optional<Claim> claim_;
  std::set<std::string> inputs_;
  std::size_t resumed_ = 0;
};

}  // namespace weft::analysis
