#include "test/tools/tables.hpp"

namespace weft {

using test::list;
using test::number;
using test::weft_json;

TEST_CASE("zero bytes, one rank, odd rank counts and a terabyte all take sensible times") {
  const std::string op = GENERATE("all_reduce", "all_gather", "reduce_scatter", "alltoall",
                                  "broadcast", "reduce", "sendrecv");
  for (const std::string gpus : {"1", "3", "13"}) {
    CAPTURE(op, gpus);
    const auto time_of = [&](const std::string& size) {
      return number(list(weft_json({"collective", op, "--cluster", "h100", "--gpus", gpus, "-b",
                                    size, "-e", size}))
                        .front(),
                    "time_s");
    };
    CHECK(time_of("0") > 1e-6);
    CHECK(time_of("0") < 200e-6);
    // Between NVLink's rate and that of one connection to a NIC.
    if (gpus != "1") CHECK(time_of("1TB") > 1e12 * 2 / 3 / 450e9);
    CHECK(time_of("1TB") < 1e12 / 10e9);
  }
}

TEST_CASE("an explanation lists every candidate against the lower bound") {
  const Value explanation = list(weft_json({"collective", "all_reduce", "--cluster", "ideal",
                                            "--gpus", "4", "-b", "1GB", "-e", "1GB", "--explain"}),
                                 "explanations")
                                .front();
  CHECK(number(explanation, "lower_bound_s") == Approx(0.03));  // 2 x 3/4 GB at 50 GB/s
  const std::vector<Value> candidates = list(explanation, "candidates");
  // Three protocols each for ring, tree, halving_doubling and hierarchical, and two for direct.
  REQUIRE(candidates.size() == 14);
  const Value& best = candidates.front();
  CHECK(best.find("algorithm")->text() == "ring");
  CHECK(best.find("chosen")->text() == "true");
  CHECK(number(best, "network_bytes") == 1.5e9);
  CHECK(number(best, "binding_link_busy") == Approx(1));
  CHECK_THAT(best.find("binding_link")->text(), says("nic0"));
}

TEST_CASE("a comparison finds where one algorithm overtakes another") {
  // On four ranks one-shot sends 3S and two-shot 1.5S, at 500 GB/s. Two barriers of 3 us are worth
  // 1.5S at S = 2 MB. Every other algorithm starts too late to matter.
  const Value result =
      weft_json({"collective", "all_reduce", "--cluster", "ideal", "--gpus", "4", "-b", "64K", "-e",
                 "16M", "--algorithm", "all", "--set", "cluster.gpus_per_node=4", "--set",
                 "collectives.profile={launch: 1ms, trtllm: {barrier: 3us}}"});
  const std::vector<Value> crossovers = list(result, "crossovers");
  REQUIRE(crossovers.size() == 1);
  CHECK(crossovers[0].find("from")->text() == "one_shot");
  CHECK(crossovers[0].find("to")->text() == "two_shot");
  CHECK(number(crossovers[0], "bytes") == Approx(2e6).epsilon(0.011));
}

TEST_CASE("a sweep says when its hardware is projected, or its algorithm cannot run") {
  CHECK_THAT(test::weft({"collective", "reduce", "--cluster", "vr200", "--gpus", "8"}).err,
             says("vr200 is projected"));
  const test::Outcome refused = test::weft(
      {"collective", "all_reduce", "--cluster", "a100", "--gpus", "8", "--algorithm", "nvls"});
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, says("a100 has no NVSwitch that can reduce"));
}

}  // namespace weft
