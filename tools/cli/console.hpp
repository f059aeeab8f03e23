#pragma once

#include <chrono>
#include <iosfwd>
#include <memory>
#include <set>
#include <string>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace weft {

/// Results go to standard output, and everything else to standard error.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, bool err_is_terminal);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Throws RunError if the output cannot be written.
  void print(std::string_view text);
  /// A line that is neither a result nor a complaint.
  void note(const std::string& line);
  /// Each distinct warning is shown once.
  void warn(const std::string& message);
  void error(const std::string& message);

  /// Whether it is time to redraw the progress line: only on a terminal, after the first second.
  [[nodiscard]] bool wants_progress() const;
  void show_progress(const std::string& line);

 private:
  void clear_progress();

  std::ostream& out_;
  std::ostream& err_;
  bool err_is_terminal_;
  std::unique_ptr<spdlog::logger> log_;
  std::set<std::string> warned_;
  std::chrono::steady_clock::time_point next_progress_;
  bool progress_shown_ = false;
};

}  // namespace weft
