// Files as other programs really write them, each through the command that a user would give.

#include <fmt/core.h>

#include "core/lines.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"
#include "test/support/testing.hpp"

namespace weft::tools {
namespace {

/// Runs a command in which "@" stands for the folder of files.
test::Outcome on_real_files(std::string_view command) {
  std::vector<std::string> words;
  for (const std::string_view word : words_of(command)) {
    std::string& own = words.emplace_back(word);
    if (const auto at = own.find('@'); at != std::string::npos)
      own.replace(at, 1, "test/tools/real_files/");
  }
  words.emplace_back("--json");
  return test::weft(words);
}

Value real_result(std::string_view command) {
  const test::Outcome outcome = on_real_files(command);
  INFO(command << ": " << outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.json();
}

double real_number(const Value& document, std::string_view key) {
  return to_number(document.find(key)->text()).value();
}

double all_reduce_seconds(const std::string& arguments, const std::string& size = "1G") {
  const Value document =
      real_result(fmt::format("collective all_reduce -b {0} -e {0} {1}", size, arguments));
  return real_number(document.find("rows")->children().front(), "time_s");
}

/// In GB/s.
double all_reduce_bus(int ranks, const std::string& arguments) {
  return (1_GiB).real() * 2 * (ranks - 1) / ranks / all_reduce_seconds(arguments) / 1e9;
}

double step_ms(const std::string& arguments) {
  return 1e3 * real_number(real_result("run " + arguments), "step_time_s");
}

TEST_CASE("A node's own dump is as quick as its preset") {
  CHECK(all_reduce_seconds("--cluster @grace.xml --gpus 144", "4G") ==
        Approx(all_reduce_seconds("--cluster gb200 --gpus 144", "4G")).epsilon(0.01));
  CHECK(all_reduce_seconds("--cluster @xml-no-nvlink.xml") ==
        Approx(all_reduce_seconds("--cluster h100 --gpus 8")));
  CHECK(
      all_reduce_seconds("--cluster @smi-fewer-nics.txt --gpus 16 --set cluster.nics_per_node=8") ==
      Approx(all_reduce_seconds("--cluster h100 --gpus 16")));
}

TEST_CASE("Links between GPUs carry what their file says") {
  // Seven links of 64 GB/s.
  CHECK(all_reduce_bus(
            8, "--cluster @xml-xgmi.xml --set collectives.profile.nvlink_efficiency=0.75") ==
        Approx(7 * 48).epsilon(0.05));
  // Two links of 25 GB/s; and two rings, one through each GPU's 25 GB/s to the switch. An A100
  // achieves three quarters of a nominal rate.
  CHECK(all_reduce_bus(2, "--cluster @smi-two-links.txt --set cluster.preset=a100") ==
        Approx(37.5).epsilon(0.03));
  CHECK(all_reduce_bus(4, "--cluster @simai-gpu-links.txt") == Approx(37.5).epsilon(0.03));
  // A ring of 50 GB/s links, both ways round.
  CHECK(all_reduce_bus(4, "--cluster @simai-no-switches.txt") == Approx(75).epsilon(0.03));
  // Only PCIe is left, at three quarters of 64 GB/s if its channels can fill it.
  for (const std::string file : {"xml-self-nvlink.xml", "xml-virtual-nics.xml"}) {
    CHECK(all_reduce_bus(4, "--set collectives.profile.pcie.rate=unlimited --cluster @" + file) ==
          Approx(48).epsilon(0.04));
  }
}

TEST_CASE("Partial and newer maps of a fabric are counted") {
  const auto [file, gpus, switches] =
      GENERATE(table<std::string, int, int>({{"ib-factory-names.txt", 32, 1},
                                             {"ib-trimmed.txt", 32, 1},
                                             {"scontrol-topology.txt", 32, 3}}));
  const Value survey = real_result("topology --cluster @" + file);
  CHECK(real_number(*survey.find("cluster"), "gpus") == gpus);
  CHECK(real_number(survey, "switches") == switches);
}

TEST_CASE("Slurm's topology.yaml gives its blocks as domains") {
  const Value survey = real_result("topology --cluster @slurm-topology.yaml");
  const Value& nodes = survey.find("cluster")->find("nodes")->children().front();
  CHECK(real_number(nodes, "count") == 36);
  CHECK(real_number(nodes, "nodes_per_domain") == 18);
}

TEST_CASE("ASTRA-sim's older networks are read, and its other files named") {
  CHECK(all_reduce_bus(4, "--cluster @astra-ns3.txt --set cluster.preset=ideal") ==
        Approx(12.5).epsilon(1e-3));
  CHECK(all_reduce_bus(4, "--cluster @astra-v1-network.json --set cluster.preset=ideal") ==
        Approx(2 * 20).epsilon(1e-3));
  CHECK_THAT(on_real_files("topology --cluster @astra-system.json").err,
             says("is an ASTRA-sim system file"));
}

TEST_CASE("A file of the wrong kind is named, and a scenario lends its cluster") {
  const test::TemporaryFolder folder;
  const std::string toml = folder.write("job", "# run\n[job]\ndescription = \"cluster: 8 GPUs\"\n");
  CHECK_THAT(test::weft({"run", toml}).err, says("is TOML, not a scenario"));
  CHECK_THAT(test::weft({"topology", "--cluster", toml}).err, says("is TOML, not a cluster file"));
  CHECK_THAT(on_real_files("run @grace.xml").err,
             says("is an NCCL topology file, not a scenario; give it as --cluster"));
  CHECK_THAT(on_real_files("score @kineto-plain.json").err, says("PyTorch profile"));
  CHECK(all_reduce_seconds("--cluster @chakra.yaml") ==
        all_reduce_seconds("--cluster h100 --gpus 64"));
}

TEST_CASE("Benchmarks, inference and ASTRA-sim's workloads run among the right ranks") {
  const auto on_h100 = [](int gpus, const std::string& size) {
    return 1e3 * all_reduce_seconds(fmt::format("--cluster h100 --gpus {}", gpus), size);
  };
  CHECK(step_ms("@aicb.yaml") == Approx(on_h100(8, "64M")));
  // The first row's input gradient is never computed.
  CHECK(step_ms("@aicb.yaml --set workload.file=@astra-v1-data.txt") ==
        Approx(0.002 + on_h100(8, "1M")));
  const Value route = real_result("collective alltoall --cluster h100 --gpus 16 -b 1M -e 1M");
  CHECK(step_ms("@aicb.yaml --set workload.file=@aicb-inference.txt --set cluster.gpus=16") ==
        Approx(0.1 + on_h100(4, "256K") +
               1e3 * real_number(route.find("rows")->children().front(), "time_s"))
            .epsilon(0.01));
}

TEST_CASE("SimAI's long flags mean its short ones") {
  const auto refusal = [](const std::string& flags) { return on_real_files("simai " + flags).err; };
  CHECK_THAT(refusal("--workload=@aicb-inference.txt --gpus 24 --gpus-per-server=8 "
                     "--dp-overlap-ratio 0.5 --gpu_type A100"),
             says("aicb-inference.txt needs a multiple of 16 GPUs"));
  CHECK(refusal("--workload x --gpus 8 --tp_overlap 2") == refusal("-w x -g 8 -tp_o 2"));
}

TEST_CASE("A trace's group of all ranks grows with the cluster") {
  const Value result = real_result("run @chakra.yaml");
  const Value& transfer = result.find("transfers")->children().front();
  CHECK(real_number(transfer, "ranks") == 64);
  CHECK(1e3 * real_number(result, "step_time_s") == Approx(7.1).epsilon(0.03));
}

TEST_CASE("Every library's transfers in a profile are communication") {
  const std::string larger =
      " --set workload.collectives=simulate --set cluster.gpus=64 --set "
      "cluster.nic_bandwidth=100Gb/s";
  const double symmetric =
      step_ms("@kineto.yaml --set workload.path=@kineto-symmetric.json" + larger);
  CHECK(symmetric == step_ms("@kineto.yaml --set workload.path=@kineto-plain.json" + larger));
  CHECK(symmetric > 1 + 1073.7 * 2 * 63 / 64 / 100);  // the kernel, and the ring over eight NICs
  // The launch, half of the GEMM, and all of the dispatch.
  CHECK(step_ms("@kineto.yaml --set workload.path=@kineto-deepep.json --set cluster.gpus=16 "
                "--set workload.collectives=simulate --set workload.compute_speed=2") ==
        Approx(0.03 + 0.5 + 4));
}

TEST_CASE("A profile's step gains neither an unseen queue nor a lost record") {
  CHECK(step_ms("@kineto.yaml") == Approx(10));
  const Value lost =
      real_result("run @kineto.yaml --set workload.path=@kineto-lost-event --set cluster.gpus=2");
  CHECK(real_number(lost, "step_time_s") == Approx(2e-3));
  CHECK_THAT(lost.find("warnings")->children().back().text(), says("another rank has lost"));
}

TEST_CASE("Logs and tables are scored as they are") {
  const auto [file, count, ranks] =
      GENERATE(table<std::string, std::size_t, int>({{"log-one-half.log", 3, 8},
                                                     {"log-no-hashes.log", 3, 16},
                                                     {"allgather-2xb200.log", 4, 2},
                                                     {"aic-sglang.csv", 2, 8}}));
  const Value result = real_result("score @" + file);
  CHECK(result.find("rows")->children().size() == count);
  CHECK(real_number(result.find("rows")->children().back(), "ranks") == ranks);
}

TEST_CASE("A GPU without a preset is one error, and so is Parquet without Arrow") {
  CHECK(real_result("score @log-unknown-gpu.log").find("rows")->children().size() == 3);
  std::string log = read_text_file("test/tools/real_files/log-unknown-gpu.log");
  for (std::size_t at = 0; (at = log.find("MI300X")) != std::string::npos;)
    log.replace(at, 6, "MI100");
  const test::TemporaryFolder folder;
  const test::Outcome unknown = test::weft({"score", folder.write("mi100.log", log), "--json"});
  CHECK(unknown.status == 2);
  CHECK(std::ranges::count(unknown.err, '\n') == 1);
  CHECK_THAT(on_real_files("score @aic-table.parquet").err,
             says("is Parquet") && says("pandas.read_parquet"));
}

TEST_CASE("A run with NVLS off says nothing of NVLS") {
  const test::TemporaryFolder folder;
  const Value fit = real_result("calibrate @nvls-off.log -o " + folder.path("f.yaml"));
  REQUIRE(fit.find("parameters")->children().size() == 1);
  CHECK(fit.find("parameters")->children().front().find("name")->text() == "nvlink_efficiency");
  CHECK_THAT(read_text_file(folder.path("f.yaml")), !says("nvls: false"));
}

TEST_CASE("A column that looks like a setting is used or refused") {
  const test::TemporaryFolder folder;
  CHECK_THAT(on_real_files("calibrate @misspelt-times.csv -o " + folder.path("f.yaml")).err,
             says("nic_bandwidth: '100' needs a unit") && says("nic_gbps"));
  const auto predicted = [](const std::string& path) {
    return real_number(real_result("score " + path).find("rows")->children().front(),
                       "predicted_s");
  };
  const std::string row = "\nh100,llama3-8b,16,4096,64,2,2,4,2000\n";
  CHECK(predicted("@misspelt-runs.csv") ==
        predicted(folder.write("a.csv", "gpu,model,gpus,seq_len,gbs,tp,pp,mbs,real_ms" + row)));
  CHECK_THAT(
      test::weft(
          {"score",
           folder.write("b.csv", "gpu,model,gpus,seq_len,gbs,tp,pipe_parallel,mbs,real_ms" + row)})
          .err,
      says("unknown column 'pipe_parallel'") && says("pp"));
  CHECK_THAT(
      test::weft(
          {"score", folder.write("c.csv", "gpu,model,gpus,seq_len,gbs,tp,owner,mbs,real_ms" + row)})
          .err,
      says("these columns are not used: owner"));
  const std::string flows = folder.write("d.csv", "src,dst,bytes,start_s,depends_on\n0,1,8,0,3\n");
  CHECK_THAT(test::weft({"run", "examples/flows.yaml", "--set", "workload.file=" + flows}).err,
             says("unknown column 'depends_on'"));
}

TEST_CASE("A ring with too many messages for packets is refused before they are made", "[slow]") {
  CHECK_THAT(on_real_files("collective all_reduce --cluster h100 --gpus 16384 --algorithm ring "
                           "--backend packet -b 1G -e 1G")
                 .err,
             says("at most 5,000,000 distinct messages"));
}

}  // namespace
}  // namespace weft::tools
