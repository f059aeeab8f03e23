#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "analysis/measurements/measurement.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"
#include "test/support/testing.hpp"

namespace weft::analysis {
namespace {

Measurements read_path(const std::string& path) {
  return read_measurements(std::vector{path});
}

/// Reads `text`, through a manifest if there are `facts` for one.
Measurements read(const std::string& text, const std::string& facts = "") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("run.txt", text);
  if (facts.empty()) return read_path(path);
  return read_path(folder.write("manifest", "files: [{file: run.txt, " + facts + "}]"));
}

const std::string new_columns =
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"
    "#   (B) (elements)                 (us) (GB/s) (GB/s)         (us) (GB/s) (GB/s)\n";
const std::string footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1\n";
/// 4 MB in 100 us is 40 GB/s; on four ranks, an all-reduce's busbw is 1.5 times that.
const std::string all_reduce_row = " 4000000 1000000 float sum -1 100.0 40.00 60.00 0 99 40 60 0\n";

/// The top of a log for two nodes.
std::string devices(int ranks = 4) {
  std::string text = "# nThread 1 nGpus 1 minBytes 8 maxBytes 4000000\n#\n# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank) {
    text += fmt::format("#  Rank {} Group  0 Pid 7 on n{} device 0 [0x10] NVIDIA H100 80GB HBM3\n",
                        rank, 2 * rank / ranks);
  }
  return text;
}

std::string log_of(const std::string& rows, int ranks = 4) {
  return devices(ranks) + new_columns + rows + footer;
}

TEST_CASE("a device's name gives its preset") {
  CHECK(preset_for_device("NVIDIA A100-SXM4-80GB") == "a100");
  CHECK(preset_for_device("A100-SXM4-40GB") == "a100-40gb");
  CHECK(preset_for_device("NVIDIA GB200") == "gb200");
  CHECK(preset_for_device("NVIDIA B300 SXM6 AC") == "b300");
  for (const char* other : {"Tesla V100", "NVIDIA H100 PCIe", "NVIDIA H100 NVL", "L40"}) {
    CHECK(preset_for_device(other).empty());
  }
}

TEST_CASE("aiconfigurator counts elements and milliseconds") {
  const auto rows = read(
                        "framework,version,device,op_name,kernel_source,allreduce_dtype,num_gpus,"
                        "message_size,latency\n"
                        "TRTLLM,1.0.0rc3,NVIDIA H200,all_reduce,CUDA_Graph,float16,4,512,0.005\n"
                        "TRTLLM,1.3.0,NVIDIA H200,all_reduce,TRTLLM,bfloat16,4,512,\n"
                        "vLLM,0.24.0,NVIDIA H200,all_reduce,vLLM_custom_eager,bfloat16,4,512,0.05\n"
                        "TRTLLM,2.29.2,NVIDIA H200,alltoall,NCCL,int8,8,512,0.01\n")
                        .rows;
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].size == 1_KiB);
  CHECK(rows[0].time == 5_us);
  CHECK((rows[0].line == 2 && rows[0].ranks == 4 && rows[0].preset == "h200"));
  CHECK((rows[0].library == "trtllm-1.0" && rows[0].excluded.empty()));
  CHECK((rows[1].library == "trtllm" && !rows[1].time));
  CHECK((rows[2].library == "vllm" && !rows[2].excluded.empty()));
  CHECK((rows[3].library == "nccl" && rows[3].operation == collectives::Operation::alltoall));
  CHECK(rows[3].size == 512_B);
  CHECK((rows[2].software == "vLLM 0.24.0" && rows[3].software == "NCCL 2.29.2"));
}

TEST_CASE("a sweep table states its hardware, and need not have times") {
  const auto rows =
      read(
          "source_id,grade,collective,gpu,nodes,gpus_per_node,nics_per_node,nic_gbps,transport,"
          "algorithm,bytes,time_us\n"
          "s1,B,all_gather,b200,4,8,8,400,roce,NVLSTree,1024,20.5\n"
          "s2,C,all_reduce,a100-40gb,1,2,,,,auto,8,9\n")
          .rows;
  REQUIRE(rows.size() == 2);
  CHECK((rows[0].series == "s1" && rows[0].grade == 'B' && rows[0].ranks == 32));
  CHECK((rows[0].nic_bandwidth == 50_GBps && rows[0].transport == topology::Transport::roce));
  CHECK((rows[0].algorithm == "nvls_tree" && rows[0].time == 20'500_ns));
  CHECK((rows[1].preset == "a100-40gb" && rows[1].algorithm.empty() && !rows[1].nics_per_node));
  CHECK_FALSE(rows[1].excluded.empty());

  const Measurement bare = read("collective,ranks,bytes\nreduce,3,8\n").rows.at(0);
  CHECK((bare.ranks == 3 && bare.library == "nccl" && !bare.time && !bare.nodes));
}

TEST_CASE("a bad table is refused with the row and the likely cause") {
  const std::string header = "collective,ranks,nodes,bytes,time_us\n";
  CHECK_THROWS_WITH(read(header), says("no rows"));
  CHECK_THROWS_WITH(read(header + "reduce,4,2,8,0"),
                    says("run.txt:2: time_us: 0 is not a positive"));
  CHECK_THROWS_WITH(read(header + "reduce,4,2,8,-3"), says("did the run fail"));
  CHECK_THROWS_WITH(read(header + "reduce,4,3,8,1"), says("4 ranks do not divide evenly over 3"));
  CHECK_THROWS_WITH(read(header + "gather,4,2,8,1"), says("unknown operation 'gather'"));
  CHECK_THROWS_WITH(read("collective,ranks,bytes,time_ms\nreduce,4,8,1"), says("from 'time_us'"));
  CHECK_THROWS_WITH(read("op_name,num_experts,latency\ndispatch,8,1"), says("tokens to experts"));
  CHECK_THROWS_WITH(read("hello"), says("no known format"));
}

TEST_CASE("nccl-tests output is read through tags and noise") {
  const std::string tag = GENERATE("", "    ", " 0: ", "[1,0]<stdout>:", "2025-01-31T10:00:00Z ");
  std::string text = tag;
  for (const char c : devices() + "n0:7:7 [0] NCCL INFO NCCL_ALGO set by environment to Tree\n" +
                          new_columns + "n0:7:7 [0] NCCL INFO Launch mode Parallel\n" +
                          " 0 0 float sum -1 0.00 0.00 0.00 0 0.00 0.00 0.00 0\n" + all_reduce_row +
                          footer) {
    text += c == '\n' ? c + tag : std::string(1, c);
  }
  const Measurements all = read(text);
  CHECK(all.warnings.empty());
  REQUIRE(all.rows.size() == 2);
  CHECK_FALSE(all.rows[0].excluded.empty());
  const Measurement& row = all.rows[1];
  CHECK(row.line == 13);
  CHECK(row.operation == collectives::Operation::all_reduce);
  CHECK((row.size == 4'000'000_B && row.time == 100_us && row.element_bytes == 4));
  CHECK((row.ranks == 4 && row.nodes == 2 && row.gpus_per_node == 2));
  CHECK((row.preset == "h100" && row.algorithm == "tree"));
}

TEST_CASE("an unnamed operation is found from its columns") {
  // On four ranks: a count of a quarter and a busbw of 3/4, or the whole and 1.
  const auto [columns, operation] = GENERATE(table<std::string, collectives::Operation>({
      {"250000 float sum -1 100 40.00 30.00 0 100 40 30 0", collectives::Operation::reduce_scatter},
      {"250000 float none -1 100 40.00 30.00 0 100 40 30 0", collectives::Operation::all_gather},
      {"250000 float none -1 100 40.00 30.00 0 100 40 30 N/A", collectives::Operation::alltoall},
      {"250000 float      -1 100 40.00 30.00 0 100 40 30 N/A", collectives::Operation::alltoall},
      {"1000000 float none 0 100 40.00 40.00 0 100 40 40 0", collectives::Operation::broadcast},
      {"1000000 float sum 0 100 40.00 40.00 0 100 40 40 0", collectives::Operation::reduce},
      {"1000000 float sum -1 100 40.00 40.00 0 100 40 40 N/A", collectives::Operation::sendrecv},
  }));
  CHECK(read(log_of("4000000 " + columns + "\n")).rows.at(0).operation == operation);
}

TEST_CASE("an operation that the columns leave open needs a manifest") {
  const std::string open =
      log_of("4000000 250000 float none -1 100 40.00 30.00 N/A 100 40 30 N/A\n");
  CHECK_THROWS_WITH(read(open), says("fit all_gather and alltoall; give it in a manifest"));
  CHECK(read(open, "op: alltoall").rows.at(0).operation == collectives::Operation::alltoall);
  CHECK_THROWS_WITH(read(open, "op: all_reduce"), says("not that of all_reduce on 4 ranks"));
  CHECK_THROWS_WITH(read(log_of("4000000 1000000 float sum -1 100 40.00 40.00 N/A 1 1 1 N/A\n", 2)),
                    says("fit all_reduce and sendrecv"));
}

TEST_CASE("a log may hold several runs, and a cut one gives its complete rows") {
  const Measurements all =
      read("# Collective test starting: all_reduce_perf\n" + log_of(all_reduce_row) +
           "# Collective test starting: sendrecv_perf\n" + devices(2) + new_columns +
           "8 2 float sum -1 9.00 0.00 0.00 0 9.00 0.00 0.00 N/A\n16 4 float sum -1 9.");
  REQUIRE(all.rows.size() == 2);
  CHECK((all.rows[1].operation == collectives::Operation::sendrecv && all.rows[1].ranks == 2));
  CHECK(all.rows[0].series != all.rows[1].series);
  REQUIRE(all.warnings.size() == 2);
  CHECK_THAT(all.warnings[0], says("run.txt:23: this row is incomplete"));
  CHECK_THAT(all.warnings[1], says("cut off after 1 complete row"));
}

TEST_CASE("a log cut at any byte gives true rows or a refusal") {
  const std::string whole = log_of(all_reduce_row + all_reduce_row);
  const std::size_t first_row_end = whole.find(all_reduce_row) + all_reduce_row.size() - 1;
  for (std::size_t size = 0; size < whole.size() - footer.size(); ++size) {
    CAPTURE(size);
    if (size < first_row_end) {
      REQUIRE_THROWS_AS(read(whole.substr(0, size)), InputError);
      continue;
    }
    const Measurements all = read(whole.substr(0, size));
    REQUIRE(all.rows.back().time == 100_us);
    REQUIRE_FALSE(all.warnings.empty());
  }
}

TEST_CASE("a log that Weft would misread is refused") {
  CHECK_THROWS_WITH(read("# Collective test starting: gather_perf\n" + log_of(all_reduce_row)),
                    says("no operation for gather_perf"));
  CHECK_THROWS_WITH(read(log_of(all_reduce_row, 3)), says("from 1 to 2 ranks"));
  // A broadcast's busbw is its algbw on any number of ranks.
  CHECK_THROWS_WITH(
      read(new_columns + "4000000 1000000 float none 0 100 40.00 40.00 0 100 40 40 0\n"),
      says("number of ranks is not stated"));
  CHECK_THROWS_WITH(read(log_of("8 2 float sum -1 0.00 0.00 0.00 0 0 0 0 0\n")),
                    says("run.txt:10: 0 is not a positive time"));
  CHECK_THROWS_WITH(read(devices() + "# size count type redop root cputime algbw busbw\n"),
                    says("times only the launch"));
}

TEST_CASE("OSU's size is per rank for allgather and alltoall") {
  const auto osu = [](const std::string& name) {
    return "# OSU NCCL-CUDA " + name + " Latency Test v7.5\n# Size  Avg Latency(us)\n1024  12.50\n";
  };
  const Measurements all = read(
      osu("Allreduce") + osu("Allgather") + osu("All-to-All Personalized Exchange") + "2048  1",
      "nodes: 2, gpus_per_node: 4");
  REQUIRE(all.rows.size() == 3);
  CHECK((all.rows[0].size == 1_KiB && all.rows[0].time == 12'500_ns && all.rows[0].ranks == 8));
  CHECK((all.rows[1].size == 8_KiB && all.rows[1].operation == collectives::Operation::all_gather));
  CHECK((all.rows[2].size == 8_KiB && all.rows[2].operation == collectives::Operation::alltoall));
  CHECK_THAT(all.warnings.at(0), says("run.txt:10: this row is cut off"));
  CHECK_THROWS_WITH(read(osu("Allreduce")), says("{file: run.txt, ranks: 16}"));
  CHECK_THROWS_WITH(read(osu("Non-blocking Allreduce"), "ranks: 2"), says("only OSU's blocking"));
}

TEST_CASE("a manifest adds to a file, and may not contradict it") {
  const test::TemporaryFolder folder;
  const std::string log = log_of(all_reduce_row);
  const std::string path = folder.write("a.log", log);
  const auto rows = read_path(folder.write("m.yaml",
                                           "version: 1\nalgorithm: ring\npreset: h200\n"
                                           "files: [a.log, {file: " +
                                               path + ", algorithm: auto}]"))
                        .rows;
  REQUIRE(rows.size() == 2);
  CHECK((rows[0].algorithm == "ring" && rows[0].preset == "h200"));
  CHECK((rows[1].algorithm.empty() && rows[1].preset == "h200"));
  CHECK_THROWS_WITH(read(log, "ranks: 8"), says("ranks is 4 here, but the manifest says 8"));
  CHECK_THROWS_WITH(read(log, "algo: ring"), says("manifest:1: files.0.algo: unknown key"));
  CHECK_THROWS_WITH(read(log, "algorithm: rnig"), says("did you mean 'ring'"));
}

TEST_CASE("published tables give one row for each of their own") {
  const auto folder = test::shared_file("data/collectives");
  if (!folder) return;
  std::vector<std::string> paths{*folder + "/sweeps.csv"};
  for (const auto& entry : std::filesystem::directory_iterator(*folder + "/tables")) {
    paths.push_back(entry.path());
  }
  for (const std::string& path : paths) {
    CAPTURE(path);
    const auto rows = read_path(path).rows;
    CHECK(std::ssize(rows) == std::ranges::count(read_text_file(path), '\n') - 1);
    CHECK(
        std::ranges::all_of(rows, [](const auto& row) { return row.time && !row.preset.empty(); }));
  }
}

TEST_CASE("published logs are read in every layout") {
  const auto folder = test::shared_file("data/collectives/logs");
  if (!folder) return;
  const auto [name, rows, last, ranks, nodes] =
      GENERATE(table<std::string, std::size_t, collectives::Operation, int, int>({
          {"new_five_collectives", 50, collectives::Operation::sendrecv, 10, 10},
          {"new_indented_gh200", 25, collectives::Operation::all_reduce, 8, 2},
          {"old_all_gather", 34, collectives::Operation::all_gather, 8, 1},
          {"old_all_reduce", 34, collectives::Operation::all_reduce, 8, 1},
          {"old_mpirun_tagged", 25, collectives::Operation::all_reduce, 16, 2},
      }));
  const Measurements all = read_path(*folder + "/" + name + ".txt");
  CHECK(all.rows.size() == rows);
  const Measurement& row = all.rows.back();
  CHECK((row.operation == last && row.ranks == ranks && row.nodes == nodes));
}

TEST_CASE("a published log with a root and a count per rank is not taken for an all-gather") {
  const auto path = test::shared_file("data/collectives/logs/srun_nccl_info_noise.txt");
  if (!path) return;
  CHECK_THROWS_WITH(read_path(*path), says("scatter and gather"));
  const Measurements all = read(read_text_file(*path), "op: all_gather");
  CHECK(all.rows.size() == 29);  // 8 B to 2 GiB
  const Measurement& row = all.rows.back();
  CHECK((row.ranks == 16 && row.transport == topology::Transport::efa && row.protocol == "simple"));
}

TEST_CASE("a log without its list of devices gives its ranks where they are determined") {
  CHECK(read(all_reduce_row).rows.at(0).ranks == 4);
  // On 64 ranks, of which one node's are listed: 2 x 63 / 64 x 400 is 787.5.
  const std::string row = "40000000 10000000 float sum -1 100.0 400.00 787.50 0 99 40 60 0\n";
  const Measurement cut = read(log_of(row)).rows.at(0);
  CHECK((cut.ranks == 64 && cut.gpus_per_node == 2));
  // A hundredth of the rate fits 57 to 73 ranks.
  const std::string vague = new_columns + "400000 100000 float sum -1 100.0 4.00 7.87 0 99 4 8 0\n";
  CHECK_THROWS_WITH(read(vague), says("number of ranks is not stated"));
  const Measurement told =
      read("n0 NCCL INFO comm 0x1 rank 0 nRanks 64 nNodes 8 localRanks 8\n" + vague).rows.at(0);
  CHECK((told.ranks == 64 && told.nodes == 8));
}

TEST_CASE("a time of two digits is found from the bandwidth") {
  const auto rows =
      read(log_of("16000000000 4000000000 float sum -1 1.2e+07 1.30 1.95 0 1 1 1 0\n")).rows;
  CHECK(rows.at(0).time.value().seconds() == Approx(16 / 1.3));
}

TEST_CASE("NCCL's settings hold for their own run, or for all if exported") {
  const std::string run = log_of(all_reduce_row);
  const Measurements all = read(
      "$ export NCCL_PROTO=^LL128\n$ mpirun -x NCCL_ALGO='ring;allreduce:^ring,nvls' "
      "-x NCCL_MAX_NCHANNELS=4 -x NCCL_PXN_DISABLE=1 -x NCCL_NTHREADS=64 ./test\n" +
      run + "n0 NCCL INFO NCCL_ALGO set by environment to Tree\n" + run +
      "n0 NCCL INFO NCCL_NET set by environment to Socket\n" + run);
  using Names = std::vector<std::string>;
  REQUIRE(all.rows.size() == 3);
  CHECK(all.rows[0].limits.algorithms == Names{"tree", "collnet", "nvls_tree", "pat"});
  CHECK(all.rows[0].limits.most_channels == 4);
  CHECK(all.rows[0].settings.at("collectives.pxn") == "false");
  CHECK((all.rows[1].algorithm == "tree" && all.rows[1].settings.empty()));
  CHECK(all.rows[2].limits.protocols == Names{"ll", "simple"});
  CHECK_THAT(all.rows[2].excluded, says("sockets"));
  CHECK_THAT(all.warnings.at(0), says("no model of this run's NCCL_NTHREADS=64"));
}

TEST_CASE("a row is predicted among the choices that its log allows") {
  const test::TemporaryFolder folder;
  const auto scored = [&](const std::string& setting) {
    const std::string path = folder.write("a.log", setting + "\n" + log_of(all_reduce_row));
    return test::weft({"score", path, "--json"}).json().find("rows")->children().front();
  };
  const Value free = scored("");
  const std::string algorithm = free.find("algorithm")->text();
  const std::string protocol = free.find("protocol")->text();
  CHECK(scored("NCCL_ALGO=^" + algorithm).find("algorithm")->text() != algorithm);
  CHECK(scored("NCCL_PROTO=^" + protocol).find("protocol")->text() != protocol);
  CHECK(to_number(scored("NCCL_MAX_NCHANNELS=1").find("predicted_s")->text()) >
        to_number(free.find("predicted_s")->text()));
}

TEST_CASE("a shortened list of devices gives a node's size only if it shows one") {
  const auto listing = [](std::initializer_list<int> ranks, const std::string& more = "") {
    std::string text = "# nThread 1\n" + more;
    for (const int rank : ranks)
      text +=
          fmt::format("# Rank {} Pid 7 on n{} device {} [0x1] H100\n", rank, rank / 2, rank % 2);
    return read(text + "...\n" + new_columns + all_reduce_row + footer).rows.at(0);
  };
  CHECK((listing({0}).ranks == 4 && !listing({0}).gpus_per_node));
  CHECK(listing({0, 1, 2}).gpus_per_node == 2);
  CHECK(listing({0, 3}).gpus_per_node == 2);
  CHECK(listing({0}, "NCCL INFO nRanks 4 nNodes 4 localRanks 1\n").nodes == 4);
}

TEST_CASE("a setting is found however it is written, unless it is undone") {
  const auto algorithm = [](const std::string& text) {
    return read(text + "\n" + log_of(all_reduce_row)).rows.at(0).algorithm;
  };
  for (const char* text :
       {"srun --export=ALL,NCCL_ALGO=Tree,NCCL_DEBUG=INFO",
        "With `NCCL_ALGO=Tree`, I get:", "mpiexec -genv NCCL_ALGO Tree",
        "- name: NCCL_ALGO\n  value: \"Tree\"", "export NCCL_ALGO=${NCCL_ALGO:-Tree}"}) {
    CHECK(algorithm(text) == "tree");
  }
  for (const char* text : {"#export NCCL_ALGO=Tree", "export NCCL_ALGO=Tree\nunset NCCL_ALGO"})
    CHECK(algorithm(text).empty());
  CHECK_THAT(read("NCCL_IB_DISABLE=1\n" + log_of(all_reduce_row)).rows.at(0).excluded,
             says("sockets"));
}

TEST_CASE("runs that are pasted without footers, headers or with tags stay apart") {
  const std::string cut = devices() + new_columns + all_reduce_row;
  const auto rows = read(cut + "^C\nNCCL_ALGO=Tree ./all_reduce_perf\n" + cut).rows;
  CHECK((rows.at(0).algorithm.empty() && rows.at(1).algorithm == "tree"));
  const auto bare =
      read(all_reduce_row + " 4000000 1000000 float sum -1 100.0 40.00 70.00 0\n", "op: all_reduce")
          .rows;
  CHECK((bare.at(0).ranks == 4 && bare.at(1).ranks == 8));
  std::string tagged;
  for (const std::string log = log_of(all_reduce_row);
       const std::string_view line : split(log, '\n'))
    tagged += fmt::format("Jul 10 10:00:00 {}\n", line);
  CHECK(read(tagged).rows.at(0).nodes == 2);
}

}  // namespace
}  // namespace weft::analysis
