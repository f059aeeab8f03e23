// Services, through the public header.

#include <weft/weft.hpp>

#include "test/support/small_service.hpp"
#include "test/support/testing.hpp"

namespace {

TEST_CASE("a service's result has its own fields, and no step time") {
  const auto scenario = weft::v1::Scenario::from_text(weft::test::small_service);
  const weft::v1::Result result = weft::v1::simulate(scenario);
  CHECK(result.number("completed") == 64);
  CHECK(result.number("ttft_s.p99") < result.number("latency_s.p99"));
  CHECK(result.boolean("meets_limits"));
  CHECK_THAT(result.summary(), says("Goodput"));
  CHECK_THROWS_AS(result.step_time_s(), weft::v1::InputError);
}

TEST_CASE("a service is searched, and a search that finds nothing has a status") {
  auto scenario = weft::v1::Scenario::from_text(weft::test::small_service);
  CHECK(weft::v1::run_command("search", scenario).number("candidates.0.gpus") == 1);

  const weft::v1::Result none =
      weft::v1::run_command("search", scenario.set("workload.limits.tpot", "1us"));
  CHECK(none.status() == 1);
  CHECK_THAT(none.summary(), says("None meets the limits"));
}

}  // namespace
