// Traces published by others, which are not part of the project.

#include <fmt/core.h>

#include "core/yaml.hpp"
#include "test/support/simulated.hpp"
#include "test/workload/traces/results.hpp"

namespace weft::test {
namespace {

simulation::Result run(const std::string& workload, int gpus, const std::string& cluster = "") {
  return simulated(fmt::format("cluster: {{preset: a100, gpus: {}, {}}}\nworkload: {{{}}}", gpus,
                               cluster, workload));
}

TEST_CASE("Real Chakra traces run") {
  const auto folder = shared_file("data/traces/chakra");
  if (!folder) return;
  const auto chakra = [&](const std::string& prefix, int gpus) {
    return run(fmt::format("kind: chakra, prefix: {}/{}", *folder, prefix), gpus);
  };
  for (const std::string name : {"all_gather", "all_reduce", "all_to_all", "reduce_scatter"}) {
    CHECK(chakra("astra-micro-8rank/" + name, 8).transfers.at(0).size ==
          (name == "all_gather" ? 8_MiB : 1_MiB));
  }
  CHECK(chakra("astra-custom-ring-8rank/custom_allreduce", 8).transfers.at(0).size == 128_KiB);
  CHECK(chakra("stg-dense-4rank/denseA", 4).transfers.at(0).ranks == 2);
  const simulation::Result torus =
      run(fmt::format("kind: chakra, prefix: {0}/trace, groups: {0}/comm_group.json",
                      *folder + "/torus2d-16rank"),
          16);
  CHECK(torus.transfers.at(0).ranks == 4);
  CHECK_THAT(warnings_of(chakra("megatron-dp8-2024/chakra", 8)), says("7 of 8"));
  CHECK_THROWS_WITH(chakra("megatron-dp8-2024/chakra", 4), says("recorded on 8 ranks"));
  CHECK_THROWS_WITH(chakra("legacy-proto2/one_comm_coll_node_alltoall", 4),
                    says("obsolete proto2"));

  const simulation::Result resnet = chakra("resnet50-ddp-2023/chakra", 2);
  CHECK_THAT(warnings_of(resnet), says("dropped: 1,277\n") && says("dropped: 383\n"));
  Bytes reduced;
  for (const backends::TransferSummary& each : resnet.transfers) {
    if (each.operation == "all_reduce") reduced += each.size * each.count;
  }
  CHECK(reduced == Bytes(102'228'128));
}

TEST_CASE("Real profiles replay as recorded, and respond to the cluster") {
  const auto folder = shared_file("data/traces/kineto");
  if (!folder) return;
  const auto kineto = [&](const std::string& set, int gpus, const std::string& keys,
                          const std::string& cluster = "") {
    return micros(
        run(fmt::format("kind: kineto, path: {}/{}, {}", *folder, set, keys), gpus, cluster));
  };
  const std::string ddp = "ddp-2xA100-rank0";
  for (const auto& [step, recorded] : {std::pair(4, 222'442), {5, 219'727}, {6, 224'936}}) {
    CHECK(kineto(ddp, 2, fmt::format("collectives: measured, step: {}", step)) ==
          Approx(recorded).epsilon(0.001));
  }
  // At 0.5 GB/s its 102 MB of gradients take 204 ms, and the first are ready after 107 ms.
  const double slow =
      kineto(ddp, 2, "", "gpus_per_node: 1, nics_per_node: 1, nic_bandwidth: 0.5GB/s");
  CHECK(slow > 107'000 + 204'000);
  CHECK(slow < 222'442 + 204'000);  // some of it is hidden

  // From the first rank's start to the last one's end.
  CHECK(kineto("dlrm-8xV100", 8, "collectives: measured") == Approx(20'823).epsilon(0.005));
  CHECK(kineto("dlrm-8xV100", 8, "collectives: measured, compute_speed: 0.1") > 22'000);
  CHECK(kineto("cuda-sync-1gpu", 1, "") == Approx(19'900).epsilon(0.005));
}

TEST_CASE("The shared scenarios of traces run as they are") {
  for (const std::string name : {"chakra-dense", "kineto-dlrm"}) {
    const auto path = shared_file("scenarios/" + name + ".yaml");
    if (!path) return;
    CHECK_FALSE(simulation::simulate(simulation::read_scenario(read_yaml_file(*path)), {})
                    .transfers.empty());
  }
}

}  // namespace
}  // namespace weft::test
