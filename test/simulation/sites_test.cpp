#include <map>

#include "test/support/ideal_flows.hpp"

namespace weft::simulation {
namespace {

std::string two_sites(const std::string& fabric, const std::string& more = "") {
  return "gpus: 32, sites: {count: 2, bandwidth: 100GB/s, latency: 1ms" + more + "}, fabric: {" +
         fabric + "}";
}

TEST_CASE("the long link is all that sites add to a route") {
  for (const std::string fabric :
       {"ports_per_leaf: 4", "kind: torus", "kind: slim_fly", "kind: hamming_mesh",
        "kind: dragonfly, ports_per_leaf: 2", "routing: valiant", "planes: 2, routing: ecmp",
        "kind: optical, link_bandwidth: 50GB/s"}) {
    CAPTURE(fabric);
    const std::string cluster =
        two_sites(fabric + (fabric == "kind: hamming_mesh" ? ", link_bandwidth: 50GB/s" : ""));
    CHECK(test::flows_ms(cluster, "3,20,50000000,0\n") == Approx(1 + 1));
    // 16 flows each way share 100 GB/s each way.
    CHECK(test::flows_ms(cluster, test::shifted_flows(32, 16)) == Approx(8 + 1));
  }
  // Inside a site, nothing goes by the border: 2 + 2 hops in a torus of 4 x 4, and two cables.
  CHECK(test::flows_ms(two_sites("kind: torus, link_latency: 1ms"), "16,26,1,0\n") == Approx(6));
}

TEST_CASE("a lossless long link carries one buffer in each round trip") {
  // 1 MB in 2 ms. The last packets do not wait for their credits.
  const std::string cluster =
      "gpus: 2, sites: {count: 2, bandwidth: 50GB/s, latency: 1ms, buffer: 1MB}";
  const Result fluid = test::ideal_flows(cluster, "0,1,20000000,0\n");
  CHECK(fluid.step_time / 1_ms == Approx(40 + 1));
  CHECK_THAT(fluid.warnings.at(0), says("holds a lossless link of 50 GB/s to 500 MB/s"));
  CHECK(test::flows_ms(cluster, "0,1,20000000,0\n", "packet") == Approx(41).epsilon(0.06));
  CHECK(test::flows_ms("gpus: 2, sites: {count: 2, bandwidth: 50GB/s, latency: 1ms}",
                       "0,1,20000000,0\n", "packet") == Approx(1.4).epsilon(0.01));
  CHECK_THROWS_WITH(test::flows_ms(cluster + ", transport: roce", "0,1,1,0\n", "packet"),
                    says("under PFC it must hold a round trip"));
}

TEST_CASE("traffic goes by a third site round a dead long link") {
  const auto cut = [](int sites) {
    return fmt::format(
        "gpus: {0}, sites: {{count: {0}, bandwidth: 50GB/s, latency: 1ms}}, faults: [{{link: "
        "[border0, border1], speed: 0}}]",
        sites);
  };
  CHECK(test::flows_ms(cut(3), "0,1,50000000,0\n") == Approx(1 + 2));
  CHECK_THROWS_WITH(test::flows_ms(cut(2), "0,1,1,0\n"), says("link border0 - border1 is dead"));
}

TEST_CASE("a border does not join the parts of a split site") {
  // In the first site, each of the two leaves keeps a spine of its own.
  CHECK_THROWS_WITH(
      test::flows_ms("gpus: 8, fabric: {ports_per_leaf: 2}, sites: {count: 2, bandwidth: 50GB/s, "
                     "latency: 1us}, faults: [{link: [leaf0, spine0], speed: 0}, "
                     "{link: [leaf1, spine1], speed: 0}]",
                     "0,2,1000,0\n"),
      says("faults cut rank"));
}

TEST_CASE("sites must be equal, and an NVLink domain never spans two") {
  CHECK_THROWS_WITH(
      test::flows_ms("gpus: 5, sites: {count: 2, bandwidth: 1GB/s, latency: 1ms}", "0,1,1,0\n"),
      says("must be a multiple of 2"));
  CHECK_THROWS_WITH(test::flows_ms("gpus: 4, sites: {count: 2, latency: 1ms}", "0,1,1,0\n"),
                    says("sites.bandwidth"));
  CHECK_THROWS_WITH(test::flows_ms(two_sites("kind: torus, dimensions: [8, 4]"), "0,1,1,0\n"),
                    says("one of 2 equal sites"));
  CHECK(test::flows_ms(
            "gpus: 6, nodes_per_domain: 4, sites: {count: 2, bandwidth: 1GB/s, latency: 0}",
            "2,3,1000000,0\n") == Approx(1));
}

TEST_CASE("a job takes equal parts of as few sites as it can") {
  const auto sites_of_jobs = [](const std::string& placement, const std::vector<int>& sizes) {
    std::string text =
        "cluster: {preset: ideal, gpus: 24, sites: {count: 3, bandwidth: 1GB/s, latency: "
        "1ms}}\njobs:\n";
    for (int index = 0; const int size : sizes) {
      text += fmt::format(
          "  - {{name: j{}, gpus: {}, workload: {{kind: collective, op: reduce, size: 8, "
          "placement: {}}}}}\n",
          index++, size, placement);
    }
    std::string sites;
    for (const Job& job : read_scenario(test::yaml(text)).jobs) {
      for (const int gpu : job.gpus) sites += std::to_string(gpu / 8);
      sites += ' ';
    }
    return sites;
  };
  for (const std::string placement : {"packed", "spread", "random"}) {
    CHECK(sites_of_jobs(placement, {6, 4, 2}) == "000000 1111 00 ");
    CHECK(sites_of_jobs(placement, {10, 9}) == "0000011111 000111222 ");
  }
}

std::string training_across(const std::string& bandwidth, const std::string& parallel) {
  return fmt::format(R"(
cluster: {{preset: ideal, gpus: 8, sites: {{count: 2, bandwidth: {}, latency: 10us}}}}
workload:
  kind: training
  model: {{preset: llama3-8b, layers: 4}}
  seq_length: 2048
  global_batch: 16
  parallel: {{{}}}
)",
                     bandwidth, parallel);
}

TEST_CASE("the dimension that is named is the only one to cross between sites") {
  const auto crossing = [](const std::string& parallel) {
    std::map<std::string, double> bytes;
    for (const backends::TierResult& tier :
         test::simulated(training_across("10GB/s", parallel)).tiers) {
      if (tier.name != "sites") continue;
      for (const auto& [group, amount] : tier.hottest.at(0).traffic) {
        if (amount > 1e3) bytes[group] = amount;
      }
    }
    return bytes;
  };
  // 16 sequences of 2,048 x 4,096 values of two bytes cross in each direction.
  CHECK(crossing("pp: 2").size() == 1);
  CHECK(crossing("pp: 2")["pp"] == Approx(16.0 * 2048 * 4096 * 2));
  CHECK(crossing("pp: 2, across_sites: dp").size() == 1);
  CHECK(crossing("pp: 2, across_sites: dp").contains("dp"));
  CHECK_THROWS_WITH(crossing("tp: 8, across_sites: pp"),
                    says("pp is 1, which the job's 2 sites do not divide"));
}

TEST_CASE("with one site, the dimension that would cross changes nothing") {
  const auto step = [](const std::string& parallel) {
    return test::simulated(
               "cluster: {preset: h100, gpus: 32}\nworkload: {kind: training, model: {preset: "
               "llama3-8b, layers: 4}, seq_length: 2048, global_batch: 32, parallel: {" +
               parallel + "}}")
        .step_time;
  };
  CHECK(step("tp: 2, pp: 2, across_sites: dp") == step("tp: 2, pp: 2"));
}

TEST_CASE("each wave of an all-to-all's batches crosses the long link, as fluids and as packets") {
  const auto time_on = [](const std::string& backend, const std::string& size = "1MiB") {
    return test::simulated(
               "cluster: {preset: h100, gpus: 32, gpus_per_node: 1, nics_per_node: 1, sites: "
               "{count: 2, "
               "bandwidth: 25Tb/s, latency: 5ms}}\nworkload: {kind: collective, op: alltoall, "
               "size: " +
               size +
               "}\n"
               "simulation: {backend: " +
               backend + "}")
               .step_time /
           1_ms;
  };
  // Eight of the 32 rounds run at once, so there are four waves of 5 ms.
  CHECK(time_on("flow") == Approx(20).epsilon(0.02));
  CHECK(time_on("packet") == Approx(20).epsilon(0.02));
  // With so many peers a pair has one channel, so its 16 MiB take four round trips in each wave.
  CHECK(time_on("flow", "512MiB") == Approx(160).epsilon(0.1));
  CHECK(time_on("packet", "512MiB") == Approx(160).epsilon(0.1));
}

TEST_CASE("a hierarchical all-reduce sends each byte across the sites once each way") {
  // Two sites must each send half of the data, and half of the sums. A flat ring sends twice that.
  const auto ms = [](const std::string& algorithm) {
    return test::simulated(
               "cluster: {preset: ideal, gpus: 8, sites: {count: 2, bandwidth: 1GB/s, latency: "
               "0}}\n"
               "collectives: {rules: [{algorithm: " +
               algorithm +
               "}]}\n"
               "workload: {kind: collective, op: all_reduce, size: 50MB}")
               .step_time /
           1_ms;
  };
  CHECK(ms("hierarchical") == Approx(50 + 2 * 0.75));
  CHECK(ms("ring") == Approx(50 * 2 * 7 / 8.0));
}

}  // namespace
}  // namespace weft::simulation
