#include <filesystem>

#include "core/field.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

/// Runs `weft simai` in a folder of its own, since it writes under the working directory.
class Simai {
 public:
  Simai() { std::filesystem::current_path(folder.path()); }
  Simai(const Simai&) = delete;
  Simai& operator=(const Simai&) = delete;
  ~Simai() {
    std::error_code ignored;
    std::filesystem::current_path(home_, ignored);
  }

  static test::Outcome run(std::string_view flags, const std::vector<std::string>& more = {}) {
    std::vector<std::string> words{"simai", "--json"};
    for (const std::string_view word : split(flags, ' ')) words.emplace_back(word);
    words.insert(words.end(), more.begin(), more.end());
    return test::weft(words);
  }

  test::TemporaryFolder folder;

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

double step_seconds(const test::Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  Value json = outcome.json();
  return Field(json)["step_time_s"].number(0);
}

std::optional<std::string> shared(const std::string& name) {
  const auto path = test::shared_file("data/simai/" + name);
  if (!path) return std::nullopt;
  return std::filesystem::absolute(*path).string();
}

/// Sizes are 32 GiB, 1 GiB and 1 GiB.
const std::string workload =
    "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 pp: 2 vpp: 2 ga: 1 all_gpus: 8 "
    "pp_comm: 1073741824\n2\n"
    "=grads -1 0 NONE 0 0 NONE 0 0 REDUCESCATTER 34359738368 100\n"
    "mlp -1 4000000 ALLREDUCE 1073741824 2000000 NONE 0 0 NONE 0 100\n";

}  // namespace

TEST_CASE("weft simai follows SimAI's arithmetic and layout") {
  const Simai simai;
  (void)simai.folder.write("w.txt", workload);
  (void)simai.folder.write("b.yaml",
                           "label\nTP:\nallreduce,: 100\nDP:\nallgather: 160\nPP:\nbusbw: 50");
  const auto outcome = Simai::run("-w w.txt -g 8 -busbw b.yaml -tp_o 0.5 -pp_o 0.75 -r a/b-");
  // dp: 32 / 160 / 2 = 100 ms. tp: 10 ms, half hidden. pp: 2 x 2 x 20 ms, a quarter exposed.
  // The bubble is (6 + 10) / 2.
  CHECK(step_seconds(outcome) == Approx(0.100 + 0.005 + 0.020 + 0.008 + 0.006));
  const std::string csv = read_text_file("results/a/b-EndToEnd.csv");
  const auto lines = split(trim(csv), '\n');
  REQUIRE(lines.size() == 5);
  CHECK(lines[1] ==
        "a/b-, 100000 (71.94%), 0 (0.00%), 5000 (3.60%), 0 (0.00%), 20000 (14.39%), "
        "8000 (5.76%), 6000 (4.32%), 105000 (75.54%), 139000");
  CHECK(lines[3] ==
        "'=grads,Analytical_test,0,0,0,0,100000,0,0,0.00,0.00,100000,320.00,160.00,0,0.00,0.00");
  CHECK(lines[4] ==
        "mlp,Analytical_test,4000,0,2000,5000,0,0,10000,100.00,100.00,0,0.00,0.00,0,0.00,0.00");
}

TEST_CASE("without -busbw, weft simai prices rows on the cluster that its flags describe") {
  const Simai simai;
  (void)simai.folder.write("w.txt", workload);
  const std::string flags = "-w w.txt -g 8 -g_type ideal -g_p_s 2 -nv 100 -nic 160 -pp_o 1 -n_p_s ";
  // tp is in a node, at 10 ms. dp takes 100 ms, or twice that if two groups share a NIC.
  CHECK(step_seconds(Simai::run(flags + "2")) == Approx(0.100 + 0.010 + 0.008 + 0.006));
  CHECK(step_seconds(Simai::run(flags + "1")) == Approx(0.200 + 0.010 + 0.008 + 0.006));
  CHECK(step_seconds(Simai::run(flags + "1 --set cluster.nics_per_node=2")) == Approx(0.124));
}

TEST_CASE("weft simai refuses bad flags and bandwidths, and then writes nothing") {
  const auto [flags, message] = GENERATE(table<std::string, std::string>({
      {"-g 8 -g_tpye H100", "did you mean '-g_type'?"},
      {"-g 8 -g_type V100", "-g_type"},
      {"-g 8 -dp_o 1.5", "-dp_o"},
      {"-g 6", "-g: w.txt needs a multiple of"},
      {"-g 8 -busbw null.yaml", "null.yaml: give allreduce a bandwidth under TP"},
      {"-g 8 -busbw zero.yaml", "zero.yaml:3: allreduce: expected GB/s above 0"},
  }));
  const Simai simai;
  (void)simai.folder.write("w.txt", workload);
  (void)simai.folder.write("null.yaml", "label\nTP:\nallreduce,: null");
  (void)simai.folder.write("zero.yaml", "label\nTP:\nallreduce,: 0");
  const auto outcome = Simai::run("-w w.txt " + flags);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, says(message));
  CHECK_FALSE(std::filesystem::exists("results"));
}

TEST_CASE("weft simai does not write over its inputs") {
  const Simai simai;
  const std::string bandwidths = "label\nTP:\nallreduce,: null";
  std::filesystem::create_directory("results");
  (void)simai.folder.write("w.txt", workload);
  (void)simai.folder.write("results/wEndToEnd.csv", workload);
  (void)simai.folder.write("results/bEndToEnd.csv", bandwidths);
  // Each has a second fault, which the work would have found.
  for (const char* flags :
       {"-g 6 -r w -w results/wEndToEnd.csv", "-g 8 -r b -w w.txt -busbw results/bEndToEnd.csv"}) {
    const auto outcome = Simai::run(flags);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, says("would write over the input"));
  }
  CHECK(read_text_file("results/wEndToEnd.csv") == workload);
  CHECK(read_text_file("results/bEndToEnd.csv") == bandwidths);
}

TEST_CASE("weft simai meets SimAI's own totals") {
  const auto totals = shared("expected/totals.csv");
  const auto bandwidths = shared("busbw.yaml");
  const auto workloads = shared("workloads");
  if (!totals || !bandwidths || !workloads) return;
  const Simai simai;
  const Table table = Table::read(*totals, {"workload", "flags", "total_us"});
  REQUIRE(table.rows() > 0);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string file = *workloads + "/" + std::string(table.cell(row, "workload").text());
    const auto outcome =
        Simai::run(table.cell(row, "flags").text(), {"-w", file, "-busbw", *bandwidths});
    CHECK(1e6 * step_seconds(outcome) ==
          Approx(table.cell(row, "total_us").number(0)).epsilon(1e-5));
  }
}

TEST_CASE("weft simai writes every row of a workload with collectives above 16 GiB") {
  const auto file = shared("workloads/gpt175b_16gpu.txt");
  if (!file) return;
  const Simai simai;
  CHECK(step_seconds(Simai::run("-g 16 -g_p_s 8 -n_p_s 8 -r gpt -g_type H100 -nic 35.0 -dp_o 0.5 "
                                "-tp_o 0.7 -ep_o 0.8 -pp_o 0.5",
                                {"-w", *file})) > 1);
  const std::string csv = read_text_file("results/gptEndToEnd.csv");
  const auto lines = split(trim(csv), '\n');
  REQUIRE(lines.size() == 3 + 12'427);
  int numbers = 0;
  for (const std::string_view line : std::span(lines).subspan(3)) {
    for (const std::string_view cell : split(line, ',')) numbers += to_number(cell) ? 1 : 0;
  }
  CHECK(numbers == 15 * 12'427);
}

}  // namespace weft::analysis
