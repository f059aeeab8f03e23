#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace weft::tools {

/// One end of a local socket, which it closes.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { reset(-1); }

  void reset(int descriptor);
  /// False if the other end is gone.
  [[nodiscard]] bool send(std::string_view bytes) const;
  /// Whether receive() would return at once, after waiting no longer than this.
  [[nodiscard]] bool wait(std::chrono::milliseconds longest) const;
  /// Appends what has come. False if the other end is gone.
  [[nodiscard]] bool receive(std::string& bytes) const;

 private:
  int descriptor_;
};

/// How a process ended. Both are 0 if all went well.
struct Ending {
  int signal = 0;
  int exit_status = 0;
};

/// Another program, started without a shell and killed with this object. Its standard input is
/// empty, and its standard output is thrown away unless it goes to the socket.
class Process {
 public:
  /// `shared` lists the program's descriptors that lead to socket(). Throws RunError.
  Process(std::vector<std::string> words, const std::vector<int>& shared);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] const Socket& socket() const { return socket_; }
  Ending wait();

 private:
  Socket socket_;
  int id_ = 0;
};

struct Printed {
  std::string out;  ///< Both streams.
  bool succeeded = false;
};

/// Runs a program to its end. Throws RunError if it cannot be started.
Printed run_program(std::vector<std::string> words);

/// The path of the `weft` command: this process's own program, unless another was set.
std::string weft_program();
/// For programs that embed Weft. Call it before any study runs.
void set_weft_program(std::string path);

}  // namespace weft::tools
