#pragma once

// Weft's public C++ API, which docs/api.md describes. It needs C++17 and only the standard library.

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace weft::v1 {

/// The input is wrong. The message says where, and what would be valid.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input was well formed but the run could not finish: a deadlock, a full disk.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Of the library that is loaded, such as "1.2.0".
std::string_view version();

enum class Operation { all_reduce, all_gather, reduce_scatter, alltoall, broadcast, reduce };

/// One chunk going from one rank to another. It carries what the sender holds after all earlier
/// steps.
struct Message {
  int from = 0;
  int to = 0;
  int chunk = 0;
  /// The receiver adds it to its own chunk, instead of replacing that.
  bool reduce = false;
};

/// How n ranks run one operation. The root, if there is one, is rank 0. The equal chunks are:
///  - all_reduce, broadcast, reduce: any number of parts of the buffer;
///  - all_gather, reduce_scatter: a multiple of n, chunk c belonging to rank c mod n;
///  - alltoall: a multiple of n x n, chunk c going from rank (c / n) mod n to rank c mod n.
struct Plan {
  int chunks = 0;
  std::vector<std::vector<Message>> steps;
};

/// A run calls it once for each operation and number of ranks, from 2 to 1,024, that it needs. It
/// may throw InputError to refuse them. Whatever else it throws passes through simulate().
using Algorithm = std::function<Plan(Operation operation, int ranks)>;

/// One direction of a cable. Parts have the names that results give them, such as "node0/gpu1",
/// "nvswitch0" or "leaf3".
struct Link {
  std::string from;
  std::string to;
  double bytes_per_s = 0;
  double latency_s = 0;
};

/// The live links that a group's transfers may use.
struct Graph {
  /// The name of each rank's GPU.
  std::vector<std::string> ranks;
  std::vector<Link> links;
};

struct RoutedMessage {
  Message message;
  /// Parts that its path passes, in order; between them it takes the shortest ways. With none, the
  /// fabric routes it.
  std::vector<std::string> via;
};

/// As Plan.
struct RoutedPlan {
  int chunks = 0;
  std::vector<std::vector<RoutedMessage>> steps;
};

/// As Algorithm, but called for each group, with its own graph.
using GraphAlgorithm = std::function<RoutedPlan(Operation operation, const Graph& graph)>;

class Result;
class Scenario;

/// A command's options, named without their dashes: {{"cluster", "h100"}, {"min_bytes", "1M"}}.
/// A flag is "true", and an option that repeats is listed once for each value.
using CommandOptions = std::vector<std::pair<std::string, std::string>>;
/// Told often how much is done, from 0 to 1. Whatever it throws stops the command, and passes
/// through.
using OnProgress = std::function<void(double fraction)>;

/// A scenario's document, with any algorithms added to it. Its keys are checked by simulate().
/// Copies are independent.
class Scenario {
 public:
  /// An empty one, to fill with set().
  Scenario();
  Scenario(const Scenario& other);
  Scenario& operator=(const Scenario& other);
  ~Scenario();

  static Scenario from_file(const std::string& path);
  /// From YAML or JSON.
  static Scenario from_text(std::string_view text);
  static Scenario from_recipe(std::string_view name);

  /// As `--set KEY=VALUE` does: the key is dotted, and the value is YAML.
  Scenario& set(std::string_view key, std::string_view value);

  /// Lets `collectives.rules` name an algorithm for these operations. Each plan that it returns is
  /// proved before it is timed.
  Scenario& add_algorithm(std::string name, std::vector<Operation> operations, Algorithm algorithm);
  /// The same for one that sees the graph, and may name its messages' paths.
  Scenario& add_graph_algorithm(std::string name, const std::vector<Operation>& operations,
                                GraphAlgorithm algorithm);

 private:
  friend Result run_command(std::string_view command, const Scenario& scenario,
                            const CommandOptions& options, const OnProgress& on_progress);
  struct Content;
  std::unique_ptr<Content> content_;
};

/// What a command prints with --json.
class Result {
 public:
  // There is no move, which would leave an empty result behind. Copies share the document.
  Result(const Result& other) = default;
  Result& operator=(const Result& other) = default;
  ~Result() = default;

  /// Throws InputError for a service, which has fields such as "ttft_s.p99" instead.
  [[nodiscard]] double step_time_s() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// A field such as "breakdown_s.tp" or "transfers.0.algorithm". Each throws InputError if the
  /// field is absent or holds something else.
  [[nodiscard]] double number(std::string_view field) const;
  [[nodiscard]] std::string text(std::string_view field) const;
  [[nodiscard]] bool boolean(std::string_view field) const;

  [[nodiscard]] std::string json() const;
  /// What the command prints without --json.
  [[nodiscard]] std::string summary() const;
  /// The command's exit status. It is not 0 if a part failed, such as a case of a study.
  [[nodiscard]] int status() const;
  [[nodiscard]] std::vector<std::string> errors() const;

  /// Only the library can make one.
  struct Content;
  explicit Result(std::shared_ptr<const Content> content);

 private:
  std::shared_ptr<const Content> content_;
};

/// Runs one step or a service, and writes its timeline if a file is named: .pftrace, .json or
/// .json.gz. Several threads may call it at once, on one scenario too. Throws InputError or
/// RunError.
Result simulate(const Scenario& scenario, const std::string& trace_file = {});

/// The names of the `weft` program's commands.
std::vector<std::string> command_names();

/// Runs any command in this process, and writes the files that its options name. Throws InputError
/// or RunError.
Result run_command(std::string_view command, const CommandOptions& options,
                   const OnProgress& on_progress = {});
/// The same for a command that takes a scenario, such as "run" or "search".
Result run_command(std::string_view command, const Scenario& scenario,
                   const CommandOptions& options = {}, const OnProgress& on_progress = {});

}  // namespace weft::v1
#pragma GCC visibility pop

// Inside the library, these names belong to internal classes.
#ifndef WEFT_INSIDE_LIBRARY
namespace weft {
using namespace v1;
}
#endif
