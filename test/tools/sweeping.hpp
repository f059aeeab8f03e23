#pragma once

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/dotted.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"

namespace weft::test {

using Texts = std::vector<std::string>;

/// One flow between two ideal hosts, which takes its bytes over the NIC's 50 GB/s.
inline const std::string one_flow = R"(scenario:
  cluster: {preset: ideal, gpus: 2}
  workload: {kind: flows, file: flow.csv}
)";

inline std::string flow_of(const std::string& bytes) {
  return "src,dst,bytes,start_s\n0,1," + bytes + ",0\n";
}

inline const std::string small_llama = R"(scenario:
  cluster: {preset: h100, gpus: 16}
  workload: {kind: training, model: {preset: llama3-8b, layers: 4}, seq_length: 2048, global_batch: 16}
)";

/// A folder with study.yaml, flow.csv (50 GB, so one second) and the output folder `out`.
struct StudyBench : TemporaryFolder {
  explicit StudyBench(const std::string& study) {
    put("study.yaml", study);
    put("flow.csv", flow_of("50000000000"));
  }

  void put(const std::string& name, const std::string& content) const {
    static_cast<void>(write(name, content));
  }
  [[nodiscard]] Outcome sweep(Texts options = {}, const std::string& out = "out") const {
    options.insert(options.begin(), {"sweep", path("study.yaml"), "--out", path(out)});
    std::ostringstream printed;
    std::ostringstream complaints;
    tools::Console console(printed, complaints, false);
    const int status = tools::run_command_line(options, console, program);
    return {status, printed.str(), complaints.str()};
  }
  [[nodiscard]] std::string csv(const std::string& out = "out") const {
    return read_text_file(path(out + "/results.csv"));
  }

  /// The command runs in the tests' own process, and starts its workers from this. If it is empty,
  /// cases run in threads.
  std::string program = WEFT_PROGRAM;
};

template <class Condition>
void eventually(Condition condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 12'000) FAIL("gave up waiting");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

/// The writing end of a pipe, opened once a case has opened the other. The case waits until this
/// is closed, which lets a test catch it in the act.
class HeldPipe {
 public:
  explicit HeldPipe(const std::string& path) {
    eventually([&] { return (end_ = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0; });
  }
  HeldPipe(const HeldPipe&) = delete;
  HeldPipe& operator=(const HeldPipe&) = delete;
  ~HeldPipe() { close(end_); }

  [[nodiscard]] int end() const { return end_; }

 private:
  int end_ = -1;
};

/// Three cases, of which the second reads a pipe.
struct PipeBench : StudyBench {
  explicit PipeBench(const std::string& rest = "")
      : StudyBench(one_flow + "sweep: {workload.file: [flow.csv, pipe.csv, last.csv]}\n" + rest) {
    put("last.csv", flow_of("150000000000"));
    REQUIRE(mkfifo(path("pipe.csv").c_str(), 0600) == 0);
  }

  [[nodiscard]] HeldPipe await_reader() const { return HeldPipe(path("pipe.csv")); }

  void replace_pipe() const {
    std::filesystem::remove(path("pipe.csv"));
    put("pipe.csv", flow_of("100000000000"));
  }
};

/// The content of every file under a folder.
inline std::map<std::string, std::string> files_in(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = read_text_file(entry.path());
  }
  return files;
}

/// A dotted field of every case in a study's JSON, or "-" where it is absent.
inline Texts of_cases(const Outcome& outcome, const std::string& field) {
  INFO(outcome.err);
  const Value document = outcome.json();
  REQUIRE(document.find("cases") != nullptr);
  Texts texts;
  for (const Value& each : document.find("cases")->children()) {
    const Value* found = find_dotted(each, field);
    texts.push_back(found != nullptr ? found->text() : "-");
  }
  return texts;
}

inline std::vector<double> step_times(const Outcome& outcome) {
  std::vector<double> times;
  for (const std::string& text : of_cases(outcome, "result.step_time_s")) {
    times.push_back(text == "-" ? -1 : std::stod(text));
  }
  return times;
}

}  // namespace weft::test
