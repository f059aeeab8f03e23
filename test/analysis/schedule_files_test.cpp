// Algorithm files in sweeps, in scenarios and as packets.

#include <string>

#include "test/analysis/tables.hpp"
#include "test/collectives/schedules.hpp"
#include "test/support/simulated.hpp"

namespace weft::analysis {

TEST_CASE("packets take as long as fluids over a schedule") {
  const auto seed = static_cast<unsigned>(GENERATE(0, 1, 2));
  const std::string cluster = GENERATE("ideal", "h100");
  const test::TemporaryFolder folder;
  const test::Sends forest = test::random_forest(seed == 0 ? "all_reduce" : "all_gather", 6, seed);
  const std::string path =
      seed == 2 ? folder.write("a.xml", as_msccl(forest)) : folder.write("a.yaml", as_list(forest));
  for (const std::string size : {"6K", "6M"}) {
    const auto time_on = [&](const std::string& backend) {
      const Value sweep = test::weft_json(
          {"collective", forest.op, "--cluster", cluster, "--gpus", "6", "-b", size, "-e", size,
           "--algorithm", path, "--backend", backend, "--set", "cluster.gpus_per_node=2"});
      return test::number(test::list(sweep).front(), "time_s");
    };
    CAPTURE(seed, cluster, size);
    // With no latency at all, a few packets' headers would be most of the time.
    if (cluster == "ideal" && size == "6K") continue;
    CHECK(time_on("packet") == Approx(time_on("flow")).epsilon(0.1));
  }
}

TEST_CASE("a sweep times a file outside its sizes and says so, where a scenario passes it by") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("a.xml", as_msccl(test::random_forest("all_gather", 4, 0),
                                                          "minBytes='1024' maxBytes='4096'"));
  const auto sweep = [&](const std::string& first, const std::string& last) {
    return test::weft_json({"collective", "all_gather", "--cluster", "ideal", "--gpus", "4", "-b",
                            first, "-e", last, "--algorithm", path});
  };
  const Value wide = sweep("512", "8K");
  for (const Value& row : test::list(wide)) CHECK(row.find("algorithm")->text() == "a.xml");
  CHECK_THAT(test::list(wide, "warnings").at(0).text(),
             says("below 1KiB (minBytes) or above 4KiB (maxBytes)"));
  CHECK(test::list(sweep("1K", "4K"), "warnings").empty());

  const simulation::Result result = test::simulated(
      "cluster: {preset: ideal, gpus: 4}\nworkload: {kind: collective, op: all_gather, size: "
      "8KiB}\n"
      "collectives: {rules: [{algorithm: '" +
      path + "'}]}");
  CHECK_THAT(result.warnings.at(0),
             says("this rule matched no collective; its algorithm is for all_gather"));
}

}  // namespace weft::analysis
