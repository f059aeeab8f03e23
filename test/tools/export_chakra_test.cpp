#include "test/support/command_line.hpp"

namespace weft::tools {
namespace {

TEST_CASE("--export-chakra writes traces that run to the same time") {
  const test::TemporaryFolder folder;
  const std::string prefix = folder.path("out/job");
  const std::string scenario = "examples/program.yaml";
  const test::Outcome exported =
      test::weft({"run", scenario, "--dry-run", "--export-chakra", prefix});
  REQUIRE(exported.status == 0);
  const auto step_time = [&](const std::string& setting) {
    return test::weft({"run", scenario, "--json", "--set", setting})
        .json()
        .find("step_time_s")
        ->text();
  };
  CHECK(step_time("workload={kind: chakra, prefix: " + prefix + "}") == step_time("version=1"));

  CHECK(test::weft({"run", scenario, "--export-chakra", folder.path("out/")}).status == 2);
  CHECK(test::weft({"run", scenario, "--export-chakra", prefix + ".json/job"}).status == 1);
}

}  // namespace
}  // namespace weft::tools
