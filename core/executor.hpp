#pragma once

// Where independent tasks run, such as the cases of a study. A task is a document, and so is its
// answer. api/task.hpp has the function that maps one to the other.

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::inline core {

struct Reply {
  /// If the task was lost, this is what it had found by then, or null.
  Value answer;
  /// Why the task did not end, as when it crashed.
  std::optional<std::string> loss;
};

/// Answers one task after another, for the thread that first calls it.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  /// Gives a task up after `timeout` of wall time, or on `stop`, and can then take the next. Throws
  /// RunError only if it can run no task at all.
  virtual Reply run(Value task, std::optional<Time> timeout, const std::stop_token& stop) = 0;
};

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Any thread may call it.
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() const = 0;
  /// The file whose code answers the tasks. Stored answers hold for as long as it is unchanged.
  [[nodiscard]] virtual std::string program() const = 0;
};

}  // namespace weft::inline core
