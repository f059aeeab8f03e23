// Studies and comparisons of services.

#include <string>
#include <vector>

#include "core/text_file.hpp"
#include "reports/data.hpp"
#include "test/support/small_service.hpp"
#include "test/tools/sweeping.hpp"

namespace weft::test {
namespace {

struct ServiceStudy : StudyBench {
  explicit ServiceStudy(const std::string& rest) : StudyBench("scenario: service.yaml\n" + rest) {
    put("service.yaml", small_service);
  }

  [[nodiscard]] std::string page() const { return read_text_file(path("out/report.html")); }

  /// Stores the result of the service with one setting changed.
  [[nodiscard]] std::string stored(const std::string& name, const std::string& setting) const {
    return write(name, weft({"run", path("service.yaml"), "--set", setting, "--json"}).out);
  }
};

TEST_CASE("a study of a service tabulates its figures, and resumes") {
  const ServiceStudy bench("sweep: {workload.limits.tpot: [40ms, 1us]}");
  const Outcome first = bench.sweep();
  CHECK(first.status == 0);
  CHECK_THAT(first.out, says("TTFT") && says("Goodput/s") && !says("Step") && says("met") &&
                            says("misses its limit on tpot"));
  const std::string csv = bench.csv();
  const std::string page = bench.page();
  for (const char* column : {",ttft_s.p99,", ",tpot_s.mean,", ",output_tokens_per_s,",
                             ",goodput_per_s,", ",meets_limits,", ",request_breakdown_s.queue,"})
    CHECK_THAT(csv, says(column));
  CHECK_THAT(csv, !says("history") && !says("step_time"));
  CHECK_THAT(page, says("The fastest within its limits is") && says("falls short") &&
                       !says("step time") && !says("for memory"));

  CHECK_THAT(bench.sweep().out, says("2 from an earlier run"));
  // With --json the results are kept whole, which must change neither summary.
  const Outcome whole = bench.sweep({"--json"});
  CHECK(bench.csv() == csv);
  CHECK(bench.page() == page);
  CHECK(of_cases(whole, "result.meets_limits") == Texts{"true", "false"});
  CHECK(read_text_file(bench.path("out/" + of_cases(whole, "folder").front() + "/result.json")) ==
        weft({"run", bench.path("service.yaml"), "--json"}).out);
}

TEST_CASE("expectations judge a service's fields") {
  const ServiceStudy bench(R"(
sweep: {workload.limits.tpot: [40ms, 1us]}
expect: {ttft_s.p99: {max: 1s}, goodput_per_s: {min: 1}, meets_limits: true,
         pools.0.peak_cache_use: {max: 1}})");
  CHECK(bench.sweep({"--dry-run"}).status == 0);
  const Outcome outcome = bench.sweep({"--json"});
  CHECK(outcome.status == 3);
  CHECK(of_cases(outcome, "missed.0") == Texts{"-", "goodput_per_s is 0, below 1"});
  CHECK(of_cases(outcome, "missed.1") == Texts{"-", "meets_limits is false, not true"});

  for (const std::string mistake : {"step_time_s: {max: 1}", "goodput_per_s: {min: 1s}"}) {
    const Outcome refused = ServiceStudy("expect: {" + mistake + "}").sweep({"--dry-run"});
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, says(mistake.substr(0, mistake.find(':'))));
  }
}

TEST_CASE("a study's search gives each service its fewest GPUs") {
  const ServiceStudy bench("sweep: {workload.limits.tpot: [40ms, 1us]}\nsearch: {}");
  CHECK(bench.sweep({"--dry-run"}).status == 0);
  const Outcome outcome = bench.sweep({"--json"});
  CHECK(of_cases(outcome, "result.gpus").front() == "1");
  CHECK(of_cases(outcome, "result.meets_limits") == Texts{"true", "false"});
  CHECK_THAT(outcome.out, says("this is the closest"));
  CHECK_THAT(bench.csv(), says("layout.workload.replicas"));

  const ServiceStudy pinned("sweep: {workload.parallel.tp: [1, 2]}\nsearch: {}");
  CHECK(of_cases(pinned.sweep({"--json"}), "result.gpus") == Texts{"1", "2"});

  const Outcome refused = ServiceStudy("search: {cp: 2}").sweep();
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, says("this is for training"));
}

TEST_CASE("a study may hold both steps and services, which it ranks apart") {
  const ServiceStudy bench(R"(
cases:
  - {name: service}
  - {name: flow, set: {workload: {kind: flows, file: flow.csv}}}
)");
  const Outcome outcome = bench.sweep();
  INFO(outcome.err);
  CHECK_THAT(outcome.out, says("Step") && says("TTFT"));
  CHECK_THAT(bench.page(), says("Each case does different work, differing in workload.kind") &&
                               !says("The fastest is"));
}

TEST_CASE("services are compared by their latencies and throughput") {
  const ServiceStudy bench("");
  const std::string first = bench.stored("first.json", "workload.requests.output=16");
  const std::string second = bench.stored("second.json", "workload.requests.output=32");
  const Value document = weft({"compare", first, second, "--json"}).json();
  const reports::Data comparison(document);
  const std::vector<reports::Data> results = comparison["results"].items();
  REQUIRE(results.size() == 2);
  CHECK(results[1]["label"].text() == "output=32");
  const double change = comparison.at("difference.latency_s.mean.change").number_or_zero();
  CHECK(change > 0);
  CHECK(change == results[1].at("result.latency_s.mean").number_or_zero() -
                      results[0].at("result.latency_s.mean").number_or_zero());
  double in_parts = 0;
  for (const reports::Data& leg : comparison.at("difference.request_breakdown_s").items())
    in_parts += leg["change"].number_or_zero();
  CHECK_THAT(in_parts, Catch::Matchers::WithinRel(change, 1e-6));

  const std::string page = bench.path("page.html");
  CHECK_THAT(weft({"compare", first, second, "--report", page}).out,
             says("TTFT mean") && says("goodput/s") && says("decode") && !says("step time"));
  CHECK_THAT(read_text_file(page), says("has a mean TTFT of") && !says("Step time"));
  CHECK(weft({"compare", first, second, first, "--report", page}).status == 0);
  // Longer answers are other work, so only the first and the third are rivals.
  CHECK_THAT(read_text_file(page), says("2 kinds of work, differing in output") &&
                                       says("answers a request in <b>the same time") &&
                                       !says("Each GPU does the most"));
}

TEST_CASE("a service whose answers have one token is compared without a time between them") {
  const ServiceStudy bench("");
  const Outcome outcome = weft({"compare", bench.stored("a.json", "workload.requests.output=1"),
                                bench.stored("b.json", "workload.requests.output=2"), "--json",
                                "--report", bench.path("page.html")});
  REQUIRE(outcome.status == 0);
  const Value document = outcome.json();
  CHECK(find_dotted(document, "difference.ttft_s.mean") != nullptr);
  CHECK(find_dotted(document, "difference.tpot_s") == nullptr);
}

TEST_CASE("a comparison names an engine, and not the figures that it brings") {
  const ServiceStudy bench("");
  const Value document = weft({"compare", bench.stored("a.json", "workload.engine=vllm"),
                               bench.stored("b.json", "workload.engine=sglang"), "--json"})
                             .json();
  CHECK(reports::Data(document)["results"].first()["set"].text() ==
        "{workload.engine.preset: vllm}");
}

TEST_CASE("a service is not compared with a step, nor when it is damaged") {
  const ServiceStudy bench("");
  const std::string service = bench.stored("service.json", "cluster.gpus=2");
  const std::string step =
      bench.stored("step.json", "workload={kind: collective, op: all_reduce, size: 1MB}");
  const Outcome mixed = weft({"compare", step, service});
  CHECK(mixed.status == 2);
  CHECK_THAT(mixed.err, says("service.json is of a service and " + step + " of one step"));

  std::string text = read_text_file(service);
  text.replace(text.find("\"mean\""), 6, "\"mien\"");
  const Outcome damaged = weft({"compare", service, bench.write("damaged.json", text)});
  CHECK(damaged.status == 2);
  CHECK_THAT(damaged.err, says("damaged.json") && says("mean"));
}

}  // namespace
}  // namespace weft::test
