#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "analysis/study/outcome.hpp"
#include "analysis/study/study.hpp"
#include "tools/workers/process.hpp"

namespace weft::tools {

/// How far a case is taken.
enum class Depth : std::uint8_t { read, plan, simulate };

/// Runs cases, one at a time, in a process of its own, so that one that crashes or hangs fails
/// alone. The process serves case after case, and is replaced when it dies. It writes no files,
/// and ends with the thread that called run().
class Worker {
 public:
  explicit Worker(const analysis::Study& study) : study_(study) {}

  /// Throws RunError only if no process can be started.
  analysis::CaseOutcome run(const analysis::Case& chosen, Depth depth,
                            const std::stop_token& stop = {});

 private:
  analysis::CaseOutcome exchange(const Value& request, const std::stop_token& stop);

  const analysis::Study& study_;
  std::optional<Process> process_;
};

/// The only argument of a worker's process, which then calls serve_cases.
inline constexpr std::string_view worker_argument = "--serve-cases";

/// The worker's side. Returns the exit status.
int serve_cases();

}  // namespace weft::tools
