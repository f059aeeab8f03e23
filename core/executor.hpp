#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::inline core {

/// Independent tasks, such as the cases of a study. Each is a document, and so is its answer.
struct Tasks {
  std::size_t count = 0;
  /// How many may run at once.
  int workers = 1;
  /// The wall time that one may take.
  std::optional<Time> timeout;
  /// Makes a task, and may be called from any thread.
  std::function<Value(std::size_t index)> task;

  // These are called on the caller's thread. If one throws, the work is stopped.
  std::function<void(std::size_t index, Value answer)> on_answer;
  /// The task crashed or ran out of time. The others go on.
  std::function<void(std::size_t index, const std::string& why)> on_loss;
  /// Called several times a second.
  std::function<void()> on_tick;
};

/// Decides where tasks run: in threads, or in other processes.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  virtual void run(const Tasks& tasks) = 0;
};

}  // namespace weft::inline core
