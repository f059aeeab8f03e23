#pragma once

#include <string>
#include <string_view>

#include "core/executor.hpp"

namespace weft::tools {

/// Each worker is a process of its own, so that a task that crashes or hangs is lost alone. The
/// process answers task after task, and is replaced when it dies.
class ProcessExecutor : public Executor {
 public:
  /// `program` is a path to `weft`.
  explicit ProcessExecutor(std::string program) : program_(std::move(program)) {}

  [[nodiscard]] std::unique_ptr<Worker> make_worker() const override;
  /// Its own path, without links. Throws RunError.
  [[nodiscard]] std::string program() const override;

 private:
  std::string program_;
};

/// The only argument of a worker's process, which then calls serve_tasks.
inline constexpr std::string_view worker_argument = "--serve-cases";

/// The worker's side. Returns the exit status.
int serve_tasks();

}  // namespace weft::tools
