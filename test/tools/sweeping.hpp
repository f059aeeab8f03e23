#pragma once

#include <string>
#include <vector>

#include "analysis/study/expectation.hpp"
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
    return weft(options);
  }
  [[nodiscard]] std::string csv(const std::string& out = "out") const {
    return read_text_file(path(out + "/results.csv"));
  }
};

/// A dotted field of every case in a study's JSON, or "-" where it is absent.
inline Texts of_cases(const Outcome& outcome, const std::string& field) {
  INFO(outcome.err);
  const Value document = outcome.json();
  REQUIRE(document.find("cases") != nullptr);
  Texts texts;
  for (const Value& each : document.find("cases")->children()) {
    const Value* found = analysis::find_dotted(each, field);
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
