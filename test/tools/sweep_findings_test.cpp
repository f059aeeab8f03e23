// What whole sweeps and comparisons conclude. test/analysis/findings_test.cpp has the reasoning.

#include "test/tools/sweeping.hpp"

namespace weft::test {
namespace {

TEST_CASE("The shipped routing study blames routing and placement, and not the queue pairs") {
  const TemporaryFolder out;
  const std::string text =
      weft({"sweep", "examples/studies/routing.yaml", "--out", out.path("o")}).out;
  CHECK_THAT(text, says("'adaptive' and 'packed'") && says("The slowest is 'ecmp queue_pairs=1'") &&
                       says("What matters most is routing, tied with placement") &&
                       says("Next is queue_pairs"));
  CHECK_THAT(read_text_file(out.path("o/results.csv")), says("\nadaptive,1,adaptive,random,ok,"));
}

TEST_CASE("A case has the settings that it ran with, whoever chose them") {
  const StudyBench bench(one_flow + R"(cases:
  - {name: plain}
  - {name: bits, set: {cluster.nic_bandwidth: 400Gb/s}}
  - {name: bytes, set: {cluster.nic_bandwidth: 50GB/s}}
  - {name: half, set: {cluster.nic_bandwidth: 25GB/s}}
  - {name: wrong, set: {cluster.nic_bandwidth: quick}}
)");
  const Value document = bench.sweep({"--json"}).json();
  Texts rates;
  for (const Value& each : document.find("cases")->children())
    rates.push_back(each.find("settings")->find("cluster.nic_bandwidth")->text());
  CHECK(rates == Texts{"50GB/s", "50GB/s", "50GB/s", "25GB/s", "quick"});
  // The flow of 50 GB takes 1 s at the preset's rate.
  CHECK_THAT(bench.sweep().out, says("3 cases tie within 1% as the fastest, at 1 s") &&
                                    says("The slowest is 'half', at 2 s (2.00 times as long)"));
}

TEST_CASE("A case has the defaults that its resolved scenario leaves out") {
  const StudyBench bench(small_llama +
                         R"(set: {workload.parallel.tp: 2, cluster.host_bandwidth: 40GB/s}
cases:
  - {name: plain}
  - name: stated
    set: {workload.attention_kernel: flash2, workload.parallel.dp: 4, workload.gpus: 8,
          workload.fused_norm: false, workload.shard_size: 2, cluster.sockets: 2,
          cluster.socket_bandwidth: 10GB/s, cluster.pcie_p2p: false, cluster.fabric.tiers: 2}
  - {name: torus, set: {cluster.fabric.kind: torus}}
)");
  const Value document = bench.sweep({"--json"}).json();
  const auto setting = [&](int place, const char* key) {
    return std::next(document.find("cases")->children().begin(), place)
        ->find("settings")
        ->find(key);
  };
  // 16 GPUs in tensor groups of two, under Megatron's fused kernels.
  for (const auto& [key, value] : {std::pair{"workload.attention_kernel", "fused"},
                                   {"workload.parallel.dp", "8"},
                                   {"workload.gpus", "16"},
                                   {"workload.fused_norm", "true"},
                                   {"workload.shard_size", "8"},
                                   {"cluster.sockets", "1"},
                                   {"cluster.socket_bandwidth", "40GB/s"},
                                   {"cluster.pcie_p2p", "true"},
                                   {"cluster.fabric.tiers", "auto"}})
    CHECK(setting(0, key)->text() == value);
  CHECK(setting(1, "workload.parallel.dp")->text() == "4");
  CHECK(setting(2, "cluster.fabric.tiers")->kind() == Value::Kind::null);
}

TEST_CASE("A map is taken apart into its settings, with those that it replaces") {
  const StudyBench bench(small_llama + R"(set: {workload.parallel.tp: 2}
cases:
  - {name: tensors}
  - {name: stages, set: {workload.parallel: {pp: 2}}}
)");
  const Outcome outcome = bench.sweep({"--json"});
  CHECK_THAT(outcome.out, says("\"workload.parallel.tp\": 2") &&
                              says("\"workload.parallel.tp\": 1") &&
                              says("\"workload.parallel.pp\": 1"));
  CHECK_THAT(bench.csv(), says("tensors,\"{pp: 1, tp: 2}\",ok"));
}

TEST_CASE("Each kind of work has a frontier of its own") {
  const StudyBench bench(one_flow + R"(set:
  cluster.prices: {nic: {200Gb/s: 5, 400Gb/s: 4}}
sweep:
  workload.file: [flow.csv, long.csv]
  cluster.nic_bandwidth: [200Gb/s, 400Gb/s]
)");
  bench.put("long.csv", flow_of("500000000000"));
  // The short flow is always quicker, but that is no merit of its cluster.
  CHECK(of_cases(bench.sweep({"--json"}), "on_frontier") ==
        Texts{"false", "true", "false", "true"});
}

TEST_CASE("A sweep measures the contention of flows, which a plain run does not") {
  const StudyBench bench(
      one_flow + "set: {cluster.gpus: 3}\nsweep: {cluster.nic_bandwidth: [50GB/s, 25GB/s]}");
  // Two flows of 50 GB share the receiver's NIC, so each takes twice as long as it would alone.
  bench.put("flow.csv", flow_of("50000000000") + "2,1,50000000000,0\n");
  const Texts lost = of_cases(bench.sweep({"--json"}), "result.lost_to_contention_s");
  REQUIRE(lost.size() == 2);
  CHECK(std::stod(lost[0]) == Approx(1));
  CHECK(std::stod(lost[1]) == Approx(2));
  CHECK_THAT(bench.sweep().out, says("50.0%") && says("Contention for links costs it 2 s"));
}

TEST_CASE("A slow NIC is blamed, and not the bubble in which the other ranks wait for it") {
  const std::string search = GENERATE("", "search: {tp: 1, cp: 1, pp: 2, vp: 1, micro_batch: 1}");
  const StudyBench bench(small_llama + R"(set: {workload.parallel.pp: 2}
cases:
  - {name: healthy}
  - {name: hurt, set: {cluster.faults: [{nic: 3, speed: 0.005}]}}
)" + search);
  const std::string text = bench.sweep().out;
  CHECK_THAT(text, says("What holds it back is nic 3 at") &&
                       says("more on pipeline communication") && !says("bubble"));
  CHECK_THAT(bench.csv(), says(",bottleneck.part,") && says(",critical_path_s.pp,"));
}

TEST_CASE("A comparison knows one setting in two units, and different work") {
  const StudyBench bench("");
  bench.put("run.yaml",
            "cluster: {preset: ideal, gpus: 2}\nworkload: {kind: collective, op: all_reduce}");
  int files = 0;
  const auto stored = [&](const std::string& rate, const std::string& size) {
    return bench.write(std::to_string(++files) + ".json",
                       weft({"run", bench.path("run.yaml"), "--json", "--set",
                             "cluster.nic_bandwidth=" + rate, "--set", "workload.size=" + size})
                           .out);
  };
  const std::string base = stored("800Gb/s", "1GiB");
  CHECK_THAT(weft({"compare", base, stored("100GB/s", "1024MiB")}).out, says("No setting differs"));
  CHECK_THAT(weft({"compare", base, stored("50GB/s", "1024MiB")}).out,
             says("'nic_bandwidth=50GB/s' takes 2.00 times as long as 'nic_bandwidth=800Gb/s'") &&
                 !says("size"));
  CHECK_THAT(weft({"compare", base, stored("100GB/s", "1MiB")}).out,
             says("Each result does different work, differing in size") && !says("less time"));
}

}  // namespace
}  // namespace weft::test
