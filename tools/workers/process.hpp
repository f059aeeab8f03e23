#pragma once

// Other programs, started without a shell. Boost.Process is slow to compile, so only process.cpp
// includes it.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft::tools {

/// Carries documents both ways between a process and its child.
class Channel {
 public:
  /// The end that a ChildProcess is started with.
  static Channel to_parent();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// From then on it is as if the other end were gone.
  void give_up_at(std::chrono::steady_clock::time_point deadline);
  /// False if the other end is gone.
  [[nodiscard]] bool send(const Value& message);
  /// Nothing if the other end is gone.
  [[nodiscard]] std::optional<Value> receive();

 private:
  friend class ChildProcess;
  struct Stream;
  explicit Channel(std::optional<int> descriptor = {});

  std::unique_ptr<Stream> stream_;
};

/// How a process ended. Both are 0 if all went well.
struct Ending {
  int signal = 0;
  int exit_status = 0;
};

/// It is killed with this object, or when the thread that started it ends, however that comes
/// about. Its standard input is empty, and its standard output is thrown away.
class ChildProcess {
 public:
  /// The first word is the path of the program. Throws RunError.
  explicit ChildProcess(const std::vector<std::string>& words);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] Channel& channel() { return channel_; }
  /// Any thread may call it, until wait() is called.
  void signal(int number) const;
  Ending wait();

 private:
  struct Handle;
  Channel channel_;
  std::unique_ptr<Handle> handle_;
};

struct Printed {
  std::string out;  ///< Both streams.
  bool succeeded = false;
};

/// Runs a program on the PATH to its end. Throws RunError if it cannot be started.
Printed run_program(const std::vector<std::string>& words);

}  // namespace weft::tools
