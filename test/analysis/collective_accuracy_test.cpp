// Holds the presets to the figures in docs/accuracy.md, and prints them.

#include <filesystem>
#include <functional>
#include <iostream>
#include <map>

#include <fmt/core.h>

#include "analysis/calibration/refit/refit.hpp"
#include "core/table.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

using test::mean_error;
using test::number;

constexpr std::array systems{"a100", "h100", "h200", "b200", "b300", "gb200", "gb300"};
const std::string h200_example = "examples/calibration/h200_allreduce.csv";

void report(const std::string& what, double error, double most) {
  std::cout << fmt::format("{:<58}{:5.1f}%  (at most {:.0f}%)\n", what, 100 * error, 100 * most);
  CAPTURE(what);
  CHECK(error <= most);
}

/// A published table, from which to cut smaller ones.
class Published {
 public:
  using Filter = std::function<bool(std::size_t row)>;

  explicit Published(const std::string& path) : table_(Table::read(path, {"latency", "time_us"})) {}

  [[nodiscard]] std::string_view text(std::size_t row, std::string_view column) const {
    return table_.cell(row, column).text();
  }
  [[nodiscard]] double value(std::size_t row, std::string_view column) const {
    return table_.cell(row, column).number(0);
  }

  /// Returns the path of a table of the rows that pass, with `latency` multiplied by `stretch`.
  std::string cut(const Filter& keep, double stretch = 1) {
    std::string csv = csv_row(table_.header());
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!keep(row)) continue;
      std::vector<std::string> cells;
      for (const std::string& name : table_.header()) {
        cells.emplace_back(name == "latency" ? fmt::format("{}", value(row, name) * stretch)
                                             : std::string(text(row, name)));
      }
      csv += csv_row(cells);
    }
    return folder_.write(fmt::format("{}.csv", ++files_), csv);
  }

  /// Returns the path of the fitted cluster file.
  std::string calibrate(const std::string& table, const std::string& start) {
    test::weft_json({"calibrate", table, "--cluster", start, "-o", folder_.path("fitted.yaml")});
    return folder_.path("fitted.yaml");
  }

 private:
  Table table_;
  test::TemporaryFolder folder_;
  int files_ = 0;
};

/// Fits every other size, starting from round figures and not from the preset, and scores the rest.
void check_alternate_sizes(const std::string& name, const std::string& path,
                           const std::string& system) {
  const std::string generation = system == "a100"          ? "ampere"
                                 : system.starts_with('h') ? "hopper"
                                                           : "blackwell";
  Published source(path);
  const auto odd = [&](std::size_t row) {
    return std::lround(std::log2(source.value(row, "message_size"))) % 2 == 1;
  };
  for (const double stretch : {1.0, 1.25}) {
    const std::string fitted =
        source.calibrate(source.cut(odd, stretch), "tools/refit/starts/" + generation + ".yaml");
    report(fmt::format("{}, held-out sizes, times x {}", name, stretch),
           mean_error(source.cut(std::not_fn(odd), stretch), fitted), 0.08);
  }
}

double bus_bandwidth(int gpus, const std::string& algorithm) {
  const Value sweep = test::weft_json({"collective", "all_reduce", "--cluster", "b200", "--gpus",
                                       std::to_string(gpus), "-b", "8G", "--algorithm", algorithm});
  return number(test::list(sweep).front(), "busbw_bytes_per_s");
}

}  // namespace

TEST_CASE("the presets predict the H200 all-reduce table", "[accuracy]") {
  report("h200_allreduce.csv", mean_error(h200_example), 0.03);
  check_alternate_sizes("h200_allreduce.csv", h200_example, "h200");
}

TEST_CASE("the presets rank B200's algorithms as they were measured", "[accuracy]") {
  CHECK(bus_bandwidth(8, "nvls") > bus_bandwidth(8, "ring"));
  CHECK(bus_bandwidth(8, "ring") > bus_bandwidth(8, "tree"));
  CHECK(bus_bandwidth(16, "nvls_tree") > bus_bandwidth(16, "ring"));
  CHECK(bus_bandwidth(16, "ring") > bus_bandwidth(16, "tree"));
  // Two clusters measured 1.75 and 2.03.
  CHECK(bus_bandwidth(32, "ring") / bus_bandwidth(32, "tree") == Approx(1.9).margin(0.15));
}

TEST_CASE("a row is scored with the choices of the release that it names") {
  const test::TemporaryFolder folder;
  const auto protocol = [&](std::string_view release) {
    const std::string table = folder.write(
        "t.csv", fmt::format("framework,version,device,op_name,kernel_source,nccl_dtype,num_gpus,"
                             "message_size,latency\n"
                             "TRTLLM,{},NVIDIA B200,all_reduce,NCCL,half,4,4194304,0.07\n",
                             release));
    const Value scored = test::weft_json({"score", table});
    return test::list(scored).front().find("protocol")->text();
  };
  CHECK(protocol("2.29.2") == "simple");
  CHECK(protocol("2.29.7") == "ll128");
}

TEST_CASE("the presets predict the one-node NCCL tables", "[accuracy]") {
  double sum = 0;
  double large_sum = 0;
  double weights = 0;
  for (const std::string system : systems) {
    const auto path = test::shared_file("data/collectives/tables/" + system + "_nccl.csv");
    if (!path) return;
    Published source(*path);
    const auto half = [&](std::size_t row) { return source.text(row, "nccl_dtype") == "half"; };
    const double error = mean_error(source.cut(half));
    const double large = mean_error(source.cut([&](std::size_t row) {
      return half(row) && 2 * source.value(row, "message_size") >= (64_MiB).real();
    }));
    report(system + "_nccl.csv, 16-bit", error, 0.07);
    report(system + "_nccl.csv, 16-bit, from 64 MiB", large, 0.04);
    check_alternate_sizes(system + "_nccl.csv", *path, system);
    const double rank_counts = system.starts_with('g') ? 2 : 3;
    sum += rank_counts * error;
    large_sum += rank_counts * large;
    weights += rank_counts;
  }
  report("all seven, 16-bit", sum / weights, 0.06);
  report("all seven, 16-bit, from 64 MiB", large_sum / weights, 0.04);
}

TEST_CASE("the presets predict the multi-node sweeps", "[accuracy]") {
  const auto path = test::shared_file("data/collectives/sweeps.csv");
  if (!path) return;
  Published source(*path);
  const auto rows = [&](std::string_view grade, int least_nodes, Bytes least_size = {}) {
    return source.cut([&](std::size_t row) {
      return source.text(row, "grade") == grade && source.value(row, "nodes") >= least_nodes &&
             source.value(row, "bytes") >= least_size.real();
    });
  };
  report("sweeps, grade A", mean_error(rows("A", 2)), 0.10);
  report("sweeps, grade A, from 256 MiB", mean_error(rows("A", 2, 256_MiB)), 0.05);
  report("sweeps, grade B", mean_error(rows("B", 2)), 0.20);

  const std::string small = source.cut([&](auto row) { return source.value(row, "nodes") <= 4; });
  const std::string fitted = source.calibrate(small, "tools/refit/starts/transports.yaml");
  report("transports fitted on 4 nodes or fewer: larger, grade A", mean_error(rows("A", 5), fitted),
         0.10);
  report("transports fitted on 4 nodes or fewer: larger, grade B", mean_error(rows("B", 5), fitted),
         0.25);
}

TEST_CASE("each grade A machine is predicted by presets fitted without it", "[accuracy]") {
  const auto sweeps = test::shared_file("data/collectives/sweeps.csv");
  if (!sweeps) return;
  // A refit rewrites the presets, so it gets a tree of its own.
  namespace fs = std::filesystem;
  const test::TemporaryFolder top;
  fs::create_directories(top.path("tools"));
  fs::create_directories(top.path("collectives/presets/shared"));
  fs::copy("tools/refit", top.path("tools/refit"), fs::copy_options::recursive);

  std::map<std::string, double> means;
  const auto note = [&](const std::string& what, const ErrorStatistics& errors) {
    means[what] = errors.mean;
  };
  refit_step("nccl", {top.path(), fs::path(*sweeps).parent_path().parent_path(), true, note});
  report("sweeps, grade A, each machine left out", means.at("grade A machines, each left out"),
         0.09);
}

}  // namespace weft::analysis
