// No command writes over a file that it read, whatever name the output is given.

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"

namespace weft::tools::overwriting {
namespace {

namespace fs = std::filesystem;

test::Outcome weft(std::string_view command) {
  const auto words = split(command, ' ');
  return test::weft({words.begin(), words.end()});
}

/// The working folder while it lives: a copy of examples/, and the kinds of input that it lacks.
class Desk {
 public:
  Desk() {
    fs::copy("examples", folder_.path(), fs::copy_options::recursive);
    fs::copy("test/fuzz/seeds/hugging_face/llama.json", folder_.path("config.json"));
    fs::copy("test/fuzz/seeds/kernels/gemm.csv", folder_.path());
    fs::copy("test/fuzz/seeds/busbw/busbw.txt", folder_.path());
    fs::current_path(folder_.path());
    write("cluster.yaml", weft("presets h100").out);
    write("ranks.yaml", "programs: [{ranks: 0-7, ops: [{all_reduce: 1MiB}]}]");
    write("from-files.yaml",
          "cluster: {file: cluster.yaml, gpus: 8}\nworkload: {kind: program, file: ranks.yaml}");
    write("training.yaml",
          "cluster: {file: cluster.yaml, gpus: 2}\ncompute: {kernel_tables: gemm.csv}\n"
          "workload: {kind: training, model: config.json, seq_length: 128, micro_batch: 1, "
          "global_batch: 2}");
    write("chakra.yaml", "cluster: {preset: h100, gpus: 8}\nworkload: {kind: chakra, prefix: job}");
    write("manifest.yaml", "files: [calibration/nccl-tests.log]");
    write("a.json", weft("run collective.yaml --json").out);
    write("b.json", weft("run flows.yaml --json").out);
    weft("run from-files.yaml --dry-run --export-chakra job");
  }
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk() { fs::current_path(top_); }

  static void write(const std::string& name, std::string_view text) { std::ofstream(name) << text; }

 private:
  fs::path top_ = fs::current_path();
  test::TemporaryFolder folder_;
};

/// Every file under the working folder, hidden ones too, with its bytes.
std::map<std::string, std::string> all_files() {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(".")) {
    if (!entry.is_regular_file()) continue;
    files[entry.path()] = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
  }
  return files;
}

void check_refused(const std::string& command, const std::string& reason) {
  CAPTURE(command);
  const auto before = all_files();
  const test::Outcome outcome = weft(command);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, says(reason));
  CHECK(outcome.out == "");
  const bool no_file_changed = all_files() == before;
  CHECK(no_file_changed);
}

const std::string over_input = "would write over the input";

/// Names that all lead to one file. They keep its ending, which may choose a format.
std::vector<std::string> names_for(const fs::path& file) {
  const fs::path name = file.filename();
  for (const char* folder : {"soft", "hard"}) {
    fs::remove_all(folder);
    fs::create_directory(folder);
  }
  fs::create_symlink(".." / file, "soft" / name);
  fs::create_hard_link(file, "hard" / name);
  fs::create_directory_symlink(fs::absolute(file).parent_path(), "soft/folder");
  return {file,          fs::absolute(file), "hard/.." / file,
          "soft" / name, "hard" / name,      "soft/folder" / name};
}

/// The command ends with an option that names an output.
void check_protected(const std::string& command, const fs::path& input) {
  for (const std::string& name : names_for(input)) check_refused(command + " " + name, over_input);
}

TEST_CASE("run writes over no profile, whether it is named or lies in a named folder") {
  const Desk desk;
  check_protected("run kineto.yaml --links-out links.csv --trace", "traces/ddp-rank0.json");

  Desk::write("traces/ddp-rank1.json",
              boost::replace_all_copy(read_text_file("traces/ddp-rank0.json"), R"("rank": 0)",
                                      R"("rank": 1)"));
  const std::string from_folder = "run kineto.yaml --set workload.path=traces --trace";
  check_protected(from_folder, "traces/ddp-rank0.json");
  check_protected(from_folder, "traces/ddp-rank1.json");
  // What it did not read, it may replace.
  CHECK(weft(from_folder + " a.json").status == 0);
  CHECK_THAT(read_text_file("a.json"), says("traceEvents"));
}

TEST_CASE("run writes over no table of flows") {
  const Desk desk;
  check_protected("run flows.yaml --trace t.json --flows-out", "flows.csv");
  check_protected("run flows.yaml --flows-out f.csv --links-out", "flows.csv");
  // This leads to the table only once Weft has made the missing folder.
  check_refused("run flows.yaml --trace t.json --flows-out new/../flows.csv", over_input);
}

TEST_CASE("run writes over neither the scenario nor a file that it names") {
  const Desk desk;
  for (const std::string option :
       {" --trace t.json --report", " --export-program", " --dry-run --export-program"}) {
    check_protected("run from-files.yaml" + option, "from-files.yaml");
    check_protected("run from-files.yaml" + option, "cluster.yaml");
    check_protected("run from-files.yaml" + option, "ranks.yaml");
    check_protected("run own-algorithm.yaml" + option, "algorithms/ring4.yaml");
    check_protected("run training.yaml" + option, "config.json");
    check_protected("run training.yaml" + option, "gemm.csv");
    check_protected("run aicb.yaml" + option, "aicb.txt");
  }
}

TEST_CASE("a Chakra export writes over no input and no other output") {
  const Desk desk;
  fs::create_directory_symlink(".", "here");
  fs::create_symlink("job.5.et", "soft.2.et");
  fs::create_hard_link("job.json", "hard.7.et");
  for (const std::string prefix : {"job", "./job", "here/job", "soft", "hard"}) {
    check_refused("run chakra.yaml --trace t.json --export-chakra " + prefix, over_input);
    check_refused("run chakra.yaml --dry-run --export-chakra " + prefix, over_input);
  }
  check_refused("run training.yaml --export-chakra config", over_input);

  for (const std::string other :
       {"--trace new.json", "--links-out here/new.3.et", "--dry-run --export-program new.json"}) {
    check_refused("run from-files.yaml --export-chakra new " + other, "name the same file");
  }
}

TEST_CASE("topology, collective, search and compare write over no input") {
  const Desk desk;
  check_protected("topology --cluster cluster.yaml --gpus 16 --dot a.dot --svg", "cluster.yaml");
  Desk::write("tuned.yaml", "cluster: {preset: h100}\ncompute: {kernel_tables: gemm.csv}");
  check_protected("topology --cluster tuned.yaml --gpus 16 --svg", "gemm.csv");
  check_protected("topology --cluster clusters/topology.conf --dot", "clusters/topology.conf");
  check_protected(
      "collective all_reduce --cluster h100 --gpus 4 --algorithm algorithms/ring4.yaml --report",
      "algorithms/ring4.yaml");
  for (const char* input : {"training.yaml", "cluster.yaml", "config.json"}) {
    check_protected("search training.yaml --report r.html -o", input);
  }
  check_protected("compare a.json b.json --report", "a.json");
  check_protected("compare a.json b.json --report", "b.json");
}

TEST_CASE("score and calibrate write over no measurements") {
  const Desk desk;
  const std::string table = "calibration/h200_allreduce.csv";
  check_protected("score " + table + " --report", table);
  check_protected("score manifest.yaml --cluster h100 --report", "calibration/nccl-tests.log");
  check_protected("calibrate " + table + " --cluster h200 --report r.html -o", table);
  check_protected("calibrate " + table + " --cluster cluster.yaml -o", "cluster.yaml");
}

TEST_CASE("simai's table, whose name it chooses, writes over no input") {
  const Desk desk;
  fs::create_directory("results");
  fs::copy("aicb.txt", "results/EndToEnd.csv");
  fs::create_symlink("../aicb.txt", "results/soft-EndToEnd.csv");
  fs::create_hard_link("busbw.txt", "results/hard-EndToEnd.csv");
  check_refused("simai -g 16 -w results/EndToEnd.csv", over_input);
  check_refused("simai -g 16 -w aicb.txt -r soft-", over_input);
  check_refused("simai -g 16 -w aicb.txt -busbw busbw.txt -r hard-", over_input);
}

}  // namespace
}  // namespace weft::tools::overwriting
