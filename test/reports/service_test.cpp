#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "core/setting_size.hpp"
#include "core/text_file.hpp"
#include "reports/data.hpp"
#include "reports/html/format.hpp"
#include "reports/html/markup.hpp"
#include "reports/service_data.hpp"
#include "simulation/serving/journey.hpp"
#include "test/support/command_line.hpp"
#include "test/support/small_service.hpp"

namespace weft::reports {
namespace {

struct ServiceBench : test::TemporaryFolder {
  /// Runs a command on the small service, and writes its page.
  [[nodiscard]] test::Outcome run(const std::string& command,
                                  std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {command, scenario, "--report", path("page.html")});
    return test::weft(options);
  }
  [[nodiscard]] std::string page() const { return read_text_file(path("page.html")); }

  std::string scenario = write("a<i>.yaml", test::small_service);
};

TEST_CASE("reports have words for every part of a request's time") {
  CHECK(std::ranges::equal(request_legs, simulation::leg_names, {}, &Term::key));
}

TEST_CASE("rates of requests have a size, so that a study of them is drawn as curves") {
  CHECK(setting_size("20/s") == 20);
  CHECK(setting_size("1200/min") == 20);
  CHECK(setting_size("7200 / h") == 2);
  CHECK(!setting_size("20/week"));
}

TEST_CASE("a service's verdict names the gravest fault, and its shortcomings name all") {
  const Value failing = test::yaml(R"(
{overloaded: true, rejected: 2, meets_limits: false, limits: [
  {name: ttft, percentile: 99.9, limit_s: 1, value_s: 2, met: false},
  {name: tpot, percentile: 99.9, limit_s: 1, value_s: 1, met: true}]})");
  CHECK(service_verdict(Data(failing)) == "overloaded");
  CHECK(service_shortcomings(Data(failing)) ==
        std::vector<std::string>{"it is overloaded", "it rejects 2 requests",
                                 "TTFT p99.9 is 2 s, above 1 s"});
  const Value unlimited = test::yaml("{meets_limits: true, limits: []}");
  CHECK(service_verdict(Data(unlimited)).empty());
}

TEST_CASE("a service's summary and page show the figures of its JSON") {
  const ServiceBench bench;
  const Value document = bench.run("run", {"--json"}).json();
  const test::Outcome run = bench.run("run", {"--trace", bench.path("trace.json")});
  REQUIRE(run.status == 0);
  CHECK_THAT(run.out, says("TTFT p90 is " + to_string(Data(document).at("ttft_s.p90").time()) +
                           " against 1 s: met"));
  CHECK_THAT(run.out, says("64 requests in " + to_string(Data(document)["duration_s"].time())));
  for (const char* part : {"Goodput", "decode", "2 replicas of one GPU:", "Trace: ", "Report: "})
    CHECK_THAT(run.out, says(part));
  for (const char* absent : {"Step time", "MISSED", "OVERLOADED", "REJECTED", "preempted"})
    CHECK_THAT(run.out, !says(absent));

  for (const char* part : {"The service meets its limits", "Over time", R"("name": "waiting")",
                           "share of the cache", "kind: serving"})
    CHECK_THAT(bench.page(), says(part));
  CHECK_THAT(bench.page(), says("<h1>" + html::escaped("a<i>.yaml")));
}

TEST_CASE("a service that falls short says how") {
  const ServiceBench bench;
  CHECK_THAT(bench.run("run", {"--set", "workload.limits.tpot=1us"}).out,
             says("against 1 us: MISSED"));
  CHECK_THAT(bench.page(), says("The service falls short</b>: TPOT p90 is"));

  // One at a time, a request takes about 11 ms, and each replica is sent one every 2 ms.
  CHECK_THAT(
      bench
          .run("run", {"--set", "workload.requests.rate=1000/s", "--set",
                       "workload.scheduler.max_batch=1", "--set", "workload.requests.count=400"})
          .out,
      says("OVERLOADED"));
  CHECK_THAT(bench.page(), says("it is overloaded"));

  // About half of these prompts are longer than the whole cache.
  CHECK_THAT(bench
                 .run("run", {"--set", "workload.requests.input={min: 16, max: 2000}", "--set",
                              "workload.scheduler.cache_tokens=1024"})
                 .out,
             says("REJECTED"));
  CHECK_THAT(bench.page(), says("<dt>Rejected</dt>"));
}

TEST_CASE("answers of one token have no time between tokens to show") {
  const ServiceBench bench;
  const test::Outcome run = bench.run("run", {"--set", "workload.requests.output=1"});
  CHECK_THAT(run.out, says("TTFT") && !says("TPOT") && !says("a user"));
  CHECK_THAT(bench.page(), says("TTFT") && !says("TPOT"));
}

TEST_CASE("each pool of a disaggregated service is shown") {
  const ServiceBench bench;
  const test::Outcome run = bench.run("run", {"--set", "workload.prefill={replicas: 1}"});
  CHECK_THAT(run.out, says("1 prefill replica of one GPU:") &&
                          says("1 decode replica of one GPU:") && says("moving the cache"));
  CHECK_THAT(bench.page(), says("The prefill pool over time") && says("The decode pool over time"));
}

TEST_CASE("a search of a service shows its candidates and its frontier") {
  const ServiceBench bench;
  const Value document = bench.run("search", {"--json"}).json();
  const std::vector<Data> frontier = frontier_points(Data(document));
  REQUIRE(frontier.size() > 1);
  // What a user gives up along it, a GPU gains.
  CHECK(std::ranges::is_sorted(frontier, {}, [](Data point) {
    return point["output_tokens_per_s_per_gpu"].number_or_zero();
  }));

  const test::Outcome search = bench.run("search", {"-o", bench.path("best.yaml")});
  for (const Data& candidate : Data(document)["candidates"].items()) {
    CHECK_THAT(search.out, says(candidate["layout"].text()));
    CHECK_THAT(bench.page(), says(candidate["layout"].text()));
  }
  CHECK_THAT(search.out, says("takes 2 GPUs and meets the limits") && says("tokens/s/user") &&
                             says("Wrote the best to") && says("Report: "));
  CHECK_THAT(bench.page(), says("to meet the limits are <b>1</b>") && says(R"("line": "halo")"));
}

TEST_CASE("a search that finds no deployment shows the closest") {
  const ServiceBench bench;
  const test::Outcome search = bench.run("search", {"--set", "workload.limits.tpot=1us"});
  CHECK(search.status == 1);
  CHECK_THAT(search.out, says("None meets the limits. In the closest, TPOT p90 is"));
  CHECK_THAT(bench.page(), says("No deployment meets the limits.") && !says("as a scenario"));
}

TEST_CASE("a score of serving runs shows each row's errors, or why it has none") {
  const ServiceBench bench;
  const std::string table = bench.write("runs.csv", test::small_serving_table);
  const Value document = test::weft({"score", table, "--json"}).json();
  const double predicted = Data(document)["rows"].first()["predicted_tpot_s"].number_or_zero();
  REQUIRE(predicted > 0);

  const test::Outcome score = test::weft({"score", table, "--report", bench.path("page.html")});
  CHECK(score.status == 1);
  CHECK_THAT(score.out, says(fmt::format("{:+.1f}%", 100 * (predicted / 0.008 - 1))) &&
                            says("cannot be simulated") && says("TPOT, aggregated"));
  CHECK_THAT(bench.page(), says(html::escaped("<b>first</b>")) && !says("<b>first</b>") &&
                               says("the workers have 2") && says("TPOT, aggregated"));
}

TEST_CASE("a calibration on serving runs shows the error in each figure") {
  const ServiceBench bench;
  const std::string& rows = test::small_serving_table;
  const std::string table = bench.write("runs.csv", rows.substr(0, rows.find("second")));
  const test::Outcome fit = test::weft(
      {"calibrate", table, "-o", bench.path("fit.yaml"), "--report", bench.path("page.html")});
  INFO(fit.err);
  CHECK_THAT(fit.out, says("to 1 serving run") && says("TTFT, aggregated"));
  CHECK_THAT(bench.page(), says("Error in each figure") && says("Parameters"));
}

}  // namespace
}  // namespace weft::reports
