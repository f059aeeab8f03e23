// What `collective`, `score` and `calibrate` owe to any front end.

#include <filesystem>

#include <fmt/core.h>

#include "api/command.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/text_file.hpp"
#include "test/analysis/tables.hpp"
#include "test/support/renamed_ring.hpp"

namespace weft::analysis {
namespace {

/// One small file of each kind that the commands read.
struct TableFiles {
  test::TemporaryFolder folder;
  std::string sweep = folder.write("sweep.csv",
                                   "collective,gpu,ranks,bytes,time_us\n"
                                   "all_gather,h100,2,1024,9\n"
                                   "all_gather,h100,2,1073741824,2500\n");
  std::string log = folder.write("a.log", read_text_file("examples/calibration/nccl-tests.log"));
  std::string manifest = folder.write("manifest.yaml", "files: [a.log]\n");
  std::string kernels = folder.write("gemm.csv", "m,n,k,time_us\n8192,8192,8192,1600\n");
  std::string runs = folder.write("runs.csv",
                                  "model,layers,gpu,gpus,seq_len,gbs,real_ms\n"
                                  "llama3_8b,1,h100,1,4096,1,70\n");
  std::string base = folder.write("base.yaml", "cluster: {preset: h100}\n");
  std::string cluster = folder.write(
      "cluster.yaml", "cluster: {file: base.yaml}\ncompute: {kernel_tables: gemm.csv}\n");
};

TEST_CASE("no output of score or calibrate replaces an input, by any name or link") {
  namespace fs = std::filesystem;
  const TableFiles files;
  const std::vector<std::string> on_cluster{files.runs, "--cluster", files.cluster};
  // An input, and the arguments that lead to it.
  const std::vector<std::pair<std::string, std::vector<std::string>>> inputs{
      {files.sweep, {files.sweep}},
      {files.manifest, {files.manifest}},
      {files.log, {files.manifest}},
      {files.kernels, {files.kernels, "--cluster", "h100"}},
      {files.base, {files.sweep, "--cluster", files.base}},
      {files.runs, on_cluster},
      {files.cluster, on_cluster},
      {files.base, on_cluster},
      {files.kernels, on_cluster}};
  for (const auto& [input, arguments] : inputs) {
    const std::string before = read_text_file(input);
    const test::TemporaryFolder out;
    const std::string name = fs::path(input).filename();
    fs::create_symlink(input, out.path("soft"));
    fs::create_hard_link(input, out.path("hard"));
    fs::create_directory_symlink(files.folder.path(), out.path("folder"));

    const auto refused = [&, given = arguments, path = input](std::vector<std::string> words) {
      words.insert(words.end(), given.begin(), given.end());
      CAPTURE(words);
      const test::Outcome outcome = test::weft(words);
      CHECK(outcome.status == 2);
      CHECK_THAT(outcome.err, says("would write over the input"));
      CHECK(read_text_file(path) == before);
      CHECK_FALSE(fs::exists(out.path("fitted.yaml")));
    };
    for (const std::string& alias : {input, files.folder.path("./" + name), out.path("soft"),
                                     out.path("hard"), out.path("folder/" + name)}) {
      refused({"calibrate", "-o", alias});
      refused({"calibrate", "-o", out.path("fitted.yaml"), "--report", alias});
      refused({"score", "--report", alias});
    }
    if (arguments != on_cluster) continue;
    // The first run is exported under this name.
    for (const char* link : {"soft", "hard"}) {
      fs::rename(out.path(link), out.path("001-run.yaml"));
      refused({"score", "--export", out.path()});
    }
    refused({"score", "--export", input});
  }
}

TEST_CASE("an export does not replace a cluster file that has the name of a run") {
  const TableFiles files;
  const std::string cluster = files.folder.write("001-run.yaml", "cluster: {preset: h100}\n");
  const test::Outcome outcome =
      test::weft({"score", files.runs, "--cluster", cluster, "--export", files.folder.path()});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, says("would write over the input"));
  CHECK(read_text_file(cluster) == "cluster: {preset: h100}\n");
}

Value run_in(api::Context& context, const std::string& command, const std::string& request) {
  return api::run(api::find_command(command), test::yaml(request), context);
}

TEST_CASE(
    "a sweep, a score or a fit stops at whichever report it is asked to, and leaves no file") {
  const TableFiles files;
  const std::string output = files.folder.path("fitted.yaml");
  const std::vector<std::pair<std::string, std::string>> requests{
      {"collective", "{op: all_reduce, cluster: h100, gpus: 2, max_bytes: 32}"},
      {"score", fmt::format("{{table: {}}}", files.sweep)},
      {"score", fmt::format("{{table: {}}}", files.runs)},
      {"calibrate", fmt::format("{{table: {}, output: {}}}", files.sweep, output)},
      {"calibrate", fmt::format("{{table: {}, output: {}}}", files.runs, output)},
      {"calibrate",
       fmt::format("{{table: {}, cluster: h100, output: {}}}", files.kernels, output)}};
  for (const auto& [command, request] : requests) {
    INFO(command << " " << request);
    std::int64_t reports = 0;
    api::Context whole{.on_progress = [&](const Progress& progress) {
      CHECK((progress.fraction >= 0 && progress.fraction <= 1 && !progress.describe().empty()));
      ++reports;
    }};
    run_in(whole, command, request);
    std::filesystem::remove(output);
    REQUIRE(reports >= 2);

    // The last report of a score of runs comes from within a replay.
    for (const std::int64_t last : {std::int64_t{1}, reports}) {
      std::int64_t seen = 0;
      api::Context context{.on_progress = [&](const Progress& /*progress*/) {
        if (++seen == last) throw RunError("enough");
      }};
      CHECK_THROWS_WITH(run_in(context, command, request), "enough");
      CHECK_FALSE(std::filesystem::exists(output));
    }
  }
}

/// The ring, started a second late.
class LateRing final : public test::RenamedRing {
 public:
  LateRing() : RenamedRing("late_ring") {}

  [[nodiscard]] Time start(const collectives::Pricing& /*pricing*/) const override {
    return 1000_ms;
  }
};

TEST_CASE("a sweep, a score and a fit can use the caller's own algorithm") {
  const TableFiles files;
  const LateRing late;
  const std::array<const collectives::Algorithm*, 1> added{&late};
  const auto result = [&](const std::string& command, const std::string& request) {
    api::Context context{.algorithms = added};
    return run_in(context, command, "{" + request + "}");
  };
  const std::string sweep =
      "op: all_gather, cluster: ideal, gpus: 4, min_bytes: 1GB, max_bytes: 1GB";
  for (const char* choice : {"late_ring", "all"}) {
    const Value row = test::list(result("collective", sweep + ", algorithm: " + choice)).back();
    CHECK(row.find("algorithm")->text() == "late_ring");
    CHECK(test::number(row, "time_s") == Approx(1.015));  // and 3/4 GB at 50 GB/s
  }
  const Value explained =
      test::list(result("collective", sweep + ", explain: true"), "explanations").at(0);
  CHECK(test::list(explained, "candidates").back().find("algorithm")->text() == "late_ring");

  const std::string rule = ", set: {collectives.rules: [{algorithm: late_ring}]}";
  const Value row = test::list(result("score", "table: " + files.sweep + rule)).at(0);
  CHECK(test::number(row, "predicted_s") == Approx(1).epsilon(1e-3));
  const std::string runs = files.folder.write(
      "two.csv", "model,layers,gpu,gpus,seq_len,gbs\nllama3_8b,1,h100,2,4096,2\n");
  CHECK(test::number(test::list(result("score", "table: " + runs + rule)).at(0), "predicted_s") >
        1);

  // The links carry 50 GiB in about 0.15 s, so only the late start explains this time.
  const std::string slow = files.folder.write(
      "slow.csv", "collective,gpu,ranks,bytes,time_us\nall_gather,h100,2,107374182400,1250000\n");
  const Value fit = result("calibrate", fmt::format("table: {}, output: {}{}", slow,
                                                    files.folder.path("fitted.yaml"), rule));
  CHECK(test::number(test::list(fit, "summary").at(0), "mean_error") < 0.05);
}

}  // namespace
}  // namespace weft::analysis
