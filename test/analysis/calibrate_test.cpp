#include <filesystem>

#include <fmt/core.h>

#include "core/text_file.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

using test::list;
using test::number;
using test::weft_json;

const std::string header = "collective,gpu,ranks,library,bytes,time_us\n";

/// Rows of a sweep table from a machine that differs from the h100 preset as `profile` says.
/// Every `spoiled`-th time is tripled.
std::string simulated_rows(const std::string& op, int ranks, const std::string& library,
                           const std::string& profile, int spoiled = 1000) {
  const Value sweep =
      weft_json({"collective", op, "--cluster", "h100", "--gpus", std::to_string(ranks), "-b", "1K",
                 "-e", "1G", "--library", library, "--set", "collectives.profile=" + profile});
  std::string text;
  for (int i = 1; const Value& row : list(sweep)) {
    text += fmt::format("{},h100,{},{},{},{}\n", op, ranks, library, row.find("bytes")->text(),
                        1e6 * number(row, "time_s") * (i++ % spoiled == 0 ? 3 : 1));
  }
  return text;
}

std::string fitted_value(const Value& report, const std::string& name) {
  for (const Value& parameter : list(report, "parameters")) {
    if (parameter.find("name")->text() == name) return parameter.find("value")->text();
  }
  return "not fitted";
}

/// The message of a calibration that must be refused, leaving no file.
std::string refusal(const std::string& table, const std::string& cluster = "h100") {
  const test::TemporaryFolder folder;
  const test::Outcome outcome = test::weft({"calibrate", folder.write("t.csv", table), "--cluster",
                                            cluster, "-o", folder.path("out.yaml")});
  CHECK(outcome.status == 2);
  CHECK(!std::filesystem::exists(folder.path("out.yaml")));
  return outcome.err;
}

}  // namespace

TEST_CASE("calibration recovers a machine from its timings, despite outliers") {
  const std::string machine = "{launch: 9us, ll_hop: 1.5us, nvlink_efficiency: 0.6}";
  std::string table = header;
  for (const int ranks : {2, 4, 8})
    table += simulated_rows("all_gather", ranks, "nccl", machine, 9);
  const test::TemporaryFolder folder;
  const std::string fitted = folder.path("fitted.yaml");
  const Value report = weft_json({"calibrate", folder.write("t.csv", table), "-o", fitted});

  CHECK(parse_time(fitted_value(report, "ll_hop")) / 1_us == Approx(1.5).epsilon(0.03));
  CHECK(to_number(fitted_value(report, "nvlink_efficiency")) == Approx(0.6).epsilon(0.02));
  // A rank count and a collective that the fit never saw.
  const std::string unseen = header + simulated_rows("reduce_scatter", 6, "nccl", machine);
  CHECK(test::mean_error(folder.write("unseen.csv", unseen), fitted) < 0.01);
  CHECK(test::mean_error(folder.path("unseen.csv")) > 0.2);

  const std::string text = read_text_file(fitted);
  CHECK(fitted_value(report, "nvls_rate") == "not fitted");
  CHECK_THAT(text, says("t.csv (63 rows)") && says("cannot determine") && !says("nvls_rate:"));
  CHECK_THAT(test::weft({"collective", "all_gather", "--cluster", fitted, "--gpus", "16"}).err,
             says("16 ranks (calibrated up to 8)"));
}

TEST_CASE("calibration finds an engine's thresholds and a transport's costs") {
  const std::string machine =
      "{trtllm-1.0: {one_shot_limit_8: 128KiB, two_shot_limit_8: 4MiB}, infiniband: {latency: "
      "15us}}";
  const std::string table = header + simulated_rows("all_reduce", 8, "trtllm-1.0", machine) +
                            simulated_rows("all_reduce", 8, "nccl", machine) +
                            simulated_rows("all_reduce", 32, "nccl", machine);
  const test::TemporaryFolder folder;
  const Value report =
      weft_json({"calibrate", folder.write("t.csv", table), "-o", folder.path("fitted.yaml")});
  CHECK(fitted_value(report, "trtllm-1.0.one_shot_limit_8") == "128KiB");
  CHECK(fitted_value(report, "trtllm-1.0.two_shot_limit_8") == "4MiB");
  CHECK(fitted_value(report, "trtllm-1.0.one_shot_limit_2") == "not fitted");
  CHECK(parse_time(fitted_value(report, "infiniband.latency")) / 1_us == Approx(15).epsilon(0.05));
}

TEST_CASE("calibration finds a slow NIC, though it binds nothing in the preset") {
  // The preset's rings over two nodes are held back by their connections, not by the NICs.
  const std::string rows =
      simulated_rows("all_gather", 16, "nccl", "{infiniband: {efficiency: 0.5}}");
  const test::TemporaryFolder folder;
  const Value report = weft_json({"calibrate", folder.write("t.csv", header + rows), "--only",
                                  "network", "-o", folder.path("fitted.yaml")});
  CHECK(to_number(fitted_value(report, "infiniband.efficiency")) == Approx(0.5).epsilon(0.03));
}

TEST_CASE("a fitted file says what was measured, with which software, and how it was fitted") {
  const test::TemporaryFolder folder;
  const std::string file = folder.path("fitted.yaml");
  weft_json({"calibrate", "examples/calibration/nccl-tests.log", "--cluster", "h100", "--only",
             "network", "-o", file});
  const std::string text = read_text_file(file);
  CHECK_THAT(text, says("Made by Weft") && says("--cluster h100") && says("--only"));
  CHECK_THAT(text, says("NVIDIA H100 80GB HBM3; NCCL 2.29.2;"));
}

TEST_CASE("calibration keeps what its starting file says") {
  const test::TemporaryFolder folder;
  const std::string start = folder.write("start.yaml", R"(
cluster: {preset: h200, nics_per_node: 4}
collectives: {pxn: false, profile: {p2p_rate: 11GB/s}})");
  // A line break in a file's name must not end the comment that credits it.
  const std::string table =
      folder.write("a\nb: c.csv", read_text_file("examples/calibration/h200_allreduce.csv"));
  const std::string fitted = folder.path("fitted.yaml");
  weft_json({"calibrate", table, "--cluster", start, "-o", fitted});
  CHECK_THAT(read_text_file(fitted), says("nics_per_node: 4") && says("pxn: false") &&
                                         says("p2p_rate: 11GB/s  # assumed") &&
                                         says("library: trtllm-1.0"));
  CHECK(test::mean_error(table, fitted) < 0.03);
  CHECK(test::weft({"calibrate", table, "--cluster", start, "-o", start}).status == 2);
  CHECK(test::weft({"calibrate", table, "-o", table}).status == 2);
}

TEST_CASE("calibration refuses a table that cannot be right, naming the row and the cause") {
  CHECK_THAT(refusal(header), says("no rows"));
  CHECK_THAT(refusal(header + "all_reduce,h100,8,nccl,1024,\n"),
             says("t.csv:2: there is nothing to fit"));
  CHECK_THAT(refusal(header + "all_reduce,h100,1,nccl,1024,5\n"), says("of one rank"));
  CHECK_THAT(refusal(header + "all_reduce,h100,8,nccl,1024,15\nall_reduce,h100,8,nccl,2048,-3\n"),
             says("t.csv:3") && says("not a positive time"));
  // A GiB takes about 4,000 us, and its links alone 2,386.
  CHECK_THAT(refusal(header + "all_reduce,h100,8,nccl,1073741824,4.0\n"),
             says("t.csv:2") && says("at least 2.386 ms") && says("ms for us"));
  const std::string elements = "op_name,nccl_dtype,num_gpus,message_size,latency\n";
  CHECK_THAT(refusal(elements + "all_reduce,half,8,1073741824,4.0\n"),
             says("t.csv:2") && says("message_size counts elements"));
  CHECK_THAT(refusal(elements + "all_reduce,half,8,536870912,4000\n"), says("us for ms"));
  CHECK_THAT(refusal("collective,ranks,algorithm,bytes,time_us\nall_reduce,8,nvls,8,20\n", "a100"),
             says("t.csv:2") && says("no NVSwitch that can reduce"));
  CHECK_THAT(refusal(header + "all_reduce,h100,8,nccl,1024,15\n", "ideal"), says("no overheads"));
}

TEST_CASE("a cut-off log is fitted as far as it goes, with a warning") {
  const test::TemporaryFolder folder;
  const std::string log = folder.write("cut.log", R"(# Collective test starting: all_reduce_perf
#  Rank  0 Group  0 Pid 1 on a device  0 [0x18] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid 2 on a device  1 [0x2a] NVIDIA H100 80GB HBM3
#       size    count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
#        (B) (elements)                     (us) (GB/s) (GB/s)          (us) (GB/s) (GB/s)
        1024      256  float    sum    -1   8.00   0.13   0.13      0   8.00   0.13   0.13      0
        4096     1024  float    sum    -1   8.40   0.49   0.49      0   8.40   0.49   0.49      0
       16384     4096  float    sum    -1   9.)");
  const test::Outcome outcome = test::weft({"calibrate", log, "-o", folder.path("out.yaml")});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, says("warning") && says("cut"));
  CHECK_THAT(read_text_file(folder.path("out.yaml")), says("(2 rows)") && says("preset: h100"));
}

TEST_CASE("a score has one row for each of the table's, on the hardware that it names") {
  const test::TemporaryFolder folder;
  const std::string table =
      folder.write("t.csv", R"(collective,gpu,nodes,gpus_per_node,nic_gbps,algorithm,bytes,time_us
all_gather,ideal,4,1,400,auto,1000000000,20000
all_gather,ideal,4,1,100,auto,1000000000,
all_reduce,a100,1,8,,nvls,1024,20
all_reduce,Mystery 9000,1,8,,auto,1024,20
)");
  const test::Outcome outcome = test::weft({"score", table, "--json"});
  CHECK(outcome.status == 1);
  const std::vector<Value> rows = list(outcome.json());
  REQUIRE(rows.size() == 4);
  // 3/4 GB at 50 GB/s, and at 12.5.
  CHECK(number(rows[0], "predicted_s") == Approx(0.015));
  CHECK(number(rows[0], "measured_s") == Approx(0.020));
  CHECK(number(rows[1], "predicted_s") == Approx(0.060));
  CHECK_THAT(rows[2].find("error")->text(), says("t.csv:4") && says("no NVSwitch"));
  CHECK_THAT(rows[3].find("error")->text(), says("give --cluster"));
  CHECK(number(list(outcome.json(), "summary").front(), "mean_error") == Approx(0.25));
  CHECK(test::weft({"score", table, "--cluster", "h10"}).status == 2);
}

TEST_CASE("a score refuses impossible units, but not a question about slower hardware") {
  const test::TemporaryFolder folder;
  const std::string good =
      folder.write("good.csv", header + "all_reduce,h100,8,nccl,1073741824,4000\n");
  const std::string bad = folder.write("bad.csv", header + "all_reduce,h100,8,nccl,1073741824,4\n");
  CHECK(test::weft({"score", good, "--cluster", "a100"}).status == 0);
  CHECK(test::weft({"score", bad}).status == 2);
}

}  // namespace weft::analysis
