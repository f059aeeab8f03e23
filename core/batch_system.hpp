#pragma once

// A cluster's queue of jobs, such as Slurm's.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weft::inline core {

/// A job whose task I runs shard I of a study.
struct JobArray {
  /// What follows `weft` on a task's command line, without --shard and --jobs.
  std::vector<std::string> arguments;
  int shards = 1;
  /// Those that have work to do.
  std::vector<int> tasks;
  /// Cases at once in a task. Otherwise one for each processor that it is given.
  std::optional<int> workers;
  /// The user's, for the batch system.
  std::vector<std::string> options;
};

class BatchJob {
 public:
  BatchJob() = default;
  BatchJob(const BatchJob&) = delete;
  BatchJob& operator=(const BatchJob&) = delete;
  virtual ~BatchJob() = default;

  [[nodiscard]] virtual const std::string& id() const = 0;
  /// Returns when no task is queued or running. Throws RunError if the queue stays out of reach.
  virtual void wait(const std::function<void()>& on_tick) = 0;
  /// "Slurm task 3 of job 12 was lost (CANCELLED); see slurm/12_3.log".
  [[nodiscard]] virtual std::string describe_loss(int task) const = 0;
};

/// It keeps its own files under the study's output `folder`.
class BatchSystem {
 public:
  BatchSystem() = default;
  BatchSystem(const BatchSystem&) = delete;
  BatchSystem& operator=(const BatchSystem&) = delete;
  virtual ~BatchSystem() = default;

  /// Throws InputError if it cannot be one of a job's `options`.
  virtual void check_option(const std::string& option) const = 0;
  /// Throws RunError if the job is refused.
  [[nodiscard]] virtual std::unique_ptr<BatchJob> submit(const JobArray& array,
                                                         const std::string& folder) const = 0;
  /// The job of an earlier run that did not see it end, if it is still in the queue.
  [[nodiscard]] virtual std::unique_ptr<BatchJob> left_running(const std::string& folder) const = 0;
};

}  // namespace weft::inline core
