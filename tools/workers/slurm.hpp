#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/folder.hpp"

namespace weft::tools {

/// A job array whose task I runs shard I of a study.
struct SlurmArray {
  /// The `weft sweep` command for a task, without --shard.
  std::vector<std::string> command;
  int shards = 1;
  /// Those that have work to do.
  std::vector<int> tasks;
  /// Cases at once in a task. Otherwise one for each processor that Slurm gives it.
  std::optional<int> workers;
  std::vector<std::string> sbatch_options;
};

/// Checks one of the user's options for sbatch. Throws InputError.
void check_sbatch_option(const std::string& option);

class SlurmJob {
 public:
  /// Writes slurm/job.sh and submits it. Throws RunError.
  static SlurmJob submit(const SlurmArray& array, const analysis::StudyFolder& folder);
  /// The job of an earlier run that did not see it end, if it is still in the queue.
  static std::optional<SlurmJob> left_running(const analysis::StudyFolder& folder);

  [[nodiscard]] const std::string& id() const { return id_; }
  /// Returns when no task is queued or running. Throws RunError if Slurm stays out of reach.
  void wait(const std::function<void()>& on_tick);
  /// "Slurm task 3 of job 12 was lost (CANCELLED); see slurm/12_3.log".
  [[nodiscard]] std::string describe_loss(int task) const;

 private:
  SlurmJob(std::string id, const analysis::StudyFolder& folder)
      : id_(std::move(id)), folder_(&folder) {}

  /// Whether any task is still to end. Throws RunError if Slurm does not answer.
  bool poll();

  std::string id_;
  const analysis::StudyFolder* folder_;
  /// As last seen, by task.
  std::map<std::string, std::string> states_;
};

}  // namespace weft::tools
