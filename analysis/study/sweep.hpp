#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analysis/study/folder.hpp"
#include "analysis/study/summary.hpp"
#include "tools/workers/slurm.hpp"

namespace weft::analysis {

/// Every `count`th case, starting from `index`.
struct Shard {
  int index = 0;
  int count = 1;
};

/// Reads "3/8". Throws InputError.
Shard parse_shard(std::string_view text);

struct SweepListener {
  std::function<void(const std::string& line)> on_note;
  /// Called often, with the cases done and to do in this run.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

/// Brings the outcome of each of a study's cases into a summary, in one of four ways.
class Sweep {
 public:
  Sweep(const Study& study, Summary& summary, SweepListener listener);

  /// Checks every case without simulating any.
  void dry_run(Shard shard, int workers);
  /// Runs, on this machine, the cases for which the folder has nothing.
  void run(const StudyFolder& folder, Shard shard, int workers);
  /// Likewise as a job array, of which it chooses the tasks.
  void run_on_slurm(const StudyFolder& folder, tools::SlurmArray array);
  /// Runs nothing. A case for which the folder has nothing has failed.
  void merge(const StudyFolder& folder);

  /// How many cases were done before this run.
  [[nodiscard]] std::size_t resumed() const { return resumed_; }

 private:
  using Indices = std::vector<std::size_t>;

  /// Returns the cases that are still to run. That includes those that failed.
  Indices resume(const StudyFolder& folder, Shard shard);
  void collect(const StudyFolder& folder, const Indices& cases,
               const std::function<std::string(std::size_t)>& why_absent);

  const Study& study_;
  Summary& summary_;
  SweepListener listener_;
  std::size_t resumed_ = 0;
};

/// Writes the files that sum up a whole study, from its document.
void write_summary_files(const Value& document, const StudyFolder& folder);

}  // namespace weft::analysis
