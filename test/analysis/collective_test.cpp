#include "test/analysis/tables.hpp"

namespace weft::analysis {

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
    // NCCL skips a collective of no bytes, but not a send.
    CHECK((time_of("0") == 0) == (op != "sendrecv"));
    CHECK(time_of("1") > 1e-6);
    CHECK(time_of("1") < 200e-6);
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
  // Two protocols for direct, and three for each of the eight others that need no special hardware.
  REQUIRE(candidates.size() == 26);
  const Value& best = candidates.front();
  CHECK(best.find("algorithm")->text() == "ring");
  CHECK(best.find("chosen")->text() == "true");
  CHECK(number(best, "network_bytes") == 1.5e9);
  CHECK(number(best, "steps") == 6);  // three to sum, and three to share
  CHECK(number(best, "binding_link_busy") == Approx(1));
  CHECK_THAT(best.find("binding_link")->text(), says("nic0"));
}

TEST_CASE("a sweep gives the shard beside the whole buffer, where there are shards") {
  const auto sweep = [](const std::string& op) {
    return weft_json(
        {"collective", op, "--cluster", "ideal", "--gpus", "4", "-b", "1M", "-e", "1M"});
  };
  CHECK(number(sweep("all_gather"), "ranks") == 4);
  CHECK(number(list(sweep("all_gather")).front(), "shard_bytes") == 256 * 1024);
  CHECK(list(sweep("all_reduce")).front().find("shard_bytes") == nullptr);
}

TEST_CASE("a sweep explains a bus bandwidth that can exceed the links'") {
  const auto sweep = [](const std::string& algorithm) {
    return test::weft({"collective", "all_reduce", "--cluster", "h100", "--gpus", "8", "-b", "8G",
                       "--algorithm", algorithm})
        .out;
  };
  CHECK_THAT(sweep("nvls"), says("bytes on the wire"));
  CHECK_THAT(sweep("ring"), !says("bytes on the wire"));
}

TEST_CASE("a sweep and a survey point out the settings that they do not reach") {
  const auto warnings = [](const std::string& gpus, const std::string& setting) {
    return test::weft({"collective", "all_reduce", "--cluster", "h100", "--gpus", gpus, "-e", "1K",
                       "--set", "cluster." + setting})
        .err;
  };
  CHECK(warnings("16", "nic_bandwidth=100Gb/s").empty());
  CHECK(warnings("16", "faults=[{nic: 0, speed: 0.5}]").empty());
  CHECK_THAT(warnings("8", "nic_bandwidth=100Gb/s"), says("no traffic reached a NIC"));
  CHECK_THAT(warnings("16", "faults=[{gpu: 0, speed: 0.5}]"), says("no kernel or traffic"));
  CHECK_THAT(warnings("16", "faults=[{nic: 0, speed: 0.5, at: 1us}]"), says("only weft run"));

  const auto survey = [](const std::string& gpus) {
    return test::weft({"topology", "--cluster", "ideal", "--gpus", gpus, "--set",
                       "cluster.fabric.oversubscription=[1, 2]"})
        .err;
  };
  CHECK_THAT(survey("2048"), says("oversubscription.1 could not have mattered") && says("2 tiers"));
  CHECK(survey("2049").empty());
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

}  // namespace weft::analysis
