#pragma once

#include "core/batch_system.hpp"
#include "core/executor.hpp"

namespace weft::tools {

/// Submits with sbatch and watches with squeue. Its script and logs go in the subfolder slurm/.
class Slurm : public BatchSystem {
 public:
  /// Tasks run the program of this executor, which must outlive it.
  explicit Slurm(const Executor& executor) : executor_(executor) {}

  void check_option(const std::string& option) const override;
  [[nodiscard]] std::unique_ptr<BatchJob> submit(const JobArray& array,
                                                 const std::string& folder) const override;
  [[nodiscard]] std::unique_ptr<BatchJob> left_running(const std::string& folder) const override;

 private:
  const Executor& executor_;
};

}  // namespace weft::tools
