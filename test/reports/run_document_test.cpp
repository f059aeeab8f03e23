#include "api/command.hpp"
#include "core/json.hpp"
#include "core/text_file.hpp"
#include "reports/data.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/parts.hpp"
#include "reports/text/run_text.hpp"
#include "test/support/testing.hpp"
#include "workload/program/program.hpp"

namespace weft::reports {

TEST_CASE("a document is read in units, and what is absent is zero") {
  const Value document = test::yaml(
      "{time_s: 0.0015, count: 9007199254740993, real: 1023.6, rate: 5e10, names: [a, b]}");
  const Data data(document);
  CHECK(data["time_s"].time() == 1500_us);
  // 2^53 + 1, which a double cannot hold.
  CHECK(data["count"].integer() == 9'007'199'254'740'993);
  CHECK(data["real"].bytes() == 1_KiB);
  CHECK(data["rate"].rate() == 400_Gbps);
  CHECK(data["names"].texts() == std::vector<std::string>{"a", "b"});
  CHECK(data["names"].first().text() == "a");
  CHECK(data["absent"]["deeper"].time() == Time());
  CHECK(!data["absent"].first().present());
}

TEST_CASE("a run's summary is made from its document") {
  const std::string text = describe_run(test::yaml(R"(
step_time_s: 0.004
busiest_rank: 2
breakdown_s: {compute: 0.003, tp: 0.001, dp: 0}
kernels_s: {gemm: 0.00225, attention: 0.00074, copy: 0.00001}
lost_to_contention_s: 0.0002
backend: flow
cost: 4000
network_cost: 1000
stats: {events: 1200, replayed_ranks: 1}
details: {workload: [Some work], cluster: 8 GPUs, ranks: 8, flows: 0, report: a.html,
          hidden_s: {tp: 0.0005, dp: 0}}
)"));
  CHECK_THAT(text, says("4,000, of which the network is 1,000 (25.0%)"));
  CHECK_THAT(text, says("costs 200 us of that (5.0%)"));
  // The copy is a third of a percent, which rounds to nothing.
  CHECK_THAT(text, says("75.0%  gemm 75%, attention 25%\n"));
  CHECK_THAT(text, says("25.0%  and 500") && !says("dp"));
  CHECK(text.ends_with("replayed 1 of 8 ranks in 1,200 events.\n\nReport: a.html\n"));
}

TEST_CASE("a run's document holds all that its summary and page show, even as JSON") {
  const test::TemporaryFolder folder;
  Value request = Value::map();
  request.set("scenario", GENERATE("examples/program.yaml", "examples/flows.yaml"));
  api::Context plain;
  const api::Command& command = api::find_command("run");
  CHECK(!Data(api::run(command, request, plain))["details"]["page"].present());

  request.set("report", folder.path("run.html"));
  api::Context context;
  const Value document = api::run(command, request, context);
  const Value stored = from_json(to_json(document));
  CHECK(describe_run(stored) == describe_run(document));
  CHECK(html::run_page(stored) == read_text_file(folder.path("run.html")));
}

TEST_CASE("pages know the parts of a step, in order") {
  REQUIRE(all_parts.size() == workload::part_names.size());
  for (std::size_t i = 0; i < all_parts.size(); ++i)
    CHECK(all_parts.at(i).name == workload::part_names.at(i));
}

}  // namespace weft::reports
