#include <algorithm>
#include <filesystem>

#include "core/text_file.hpp"
#include "reports/html/markup.hpp"
#include "reports/html/pages/sweep_grid.hpp"
#include "test/support/command_line.hpp"

// test/browser opens the pages themselves.
namespace weft::reports::html {
namespace {

using test::weft;

constexpr const char* llama = "examples/llama3-70b.yaml";

TEST_CASE("text is escaped between tags and in attributes") {
  const std::string name = "<a href=\"x\">&\x01";
  CHECK(element("p", {{"title", name}, {"class", ""}}, name + tag("b", "!")).markup() ==
        "<p title=\"&#60;a href=&#34;x&#34;&#62;&#38;\uFFFD\">"
        "&#60;a href=&#34;x&#34;&#62;&#38;\uFFFD<b>!</b></p>");
  CHECK(shortened("größer", 3) == "grö…");
}

TEST_CASE("no text can end a block of JSON") {
  Value data = Value::map();
  data.set("name", "</script><!--\n  x");
  CHECK(Html::json(data, "data-a").markup() ==
        R"(<script type="application/json" id="data-a">)"
        R"({"name": "\u003c/script>\u003c!--\n  x"}</script>)");
}

TEST_CASE("a sweep's charts leave out a setting that is fixed or follows from another") {
  const Value document = test::yaml(R"(
cases:
  - {settings: {a.rate: 1Tb/s, b.kind: x, b.twin: 1, fixed: 1}}
  - {settings: {a.rate: 1Tb/s, b.kind: y, b.twin: 2, fixed: 1}}
  - {settings: {a.rate: 50Gb/s, b.kind: x, b.twin: 1, fixed: 1}}
  - {settings: {a.rate: 50Gb/s, b.kind: y, b.twin: 2, fixed: 1}}
)");
  Sweep sweep{Data(document)};
  SweptCases all;
  for (const SweptCase& each : sweep.cases) all.push_back(&each);
  const SweepGrid grid(sweep, all, step_time);
  REQUIRE(grid.dimensions.size() == 2);
  CHECK(grid.dimensions[0].values == std::vector<std::string>{"50Gb/s", "1Tb/s"});
  CHECK(grid.dimensions[1].name == "b.kind");
}

TEST_CASE("a summary shows a copy to the host that ran under compute") {
  const test::TemporaryFolder folder;
  const std::string scenario = folder.write("copy.yaml", R"(
cluster: {preset: ideal, gpus: 1, host_bandwidth: 50GB/s}
workload:
  kind: program
  programs: [{ranks: 0, ops: [compute: 4ms, {copy_to_host: 50MB, stream: side}]}])");
  CHECK_THAT(test::weft({"run", scenario}).out, says("and 1 ms hidden under compute"));
}

TEST_CASE("a report changes neither the result nor the other outputs") {
  const test::TemporaryFolder folder;
  const auto run = [&](const std::string& name, std::vector<std::string> more) {
    more.insert(more.begin(), {"run", llama, "--set", "workload.global_batch=8", "--json",
                               "--links-out", folder.path(name + ".csv")});
    const test::Outcome outcome = weft(more);
    REQUIRE(outcome.status == 0);
    return outcome.out + read_text_file(folder.path(name + ".csv"));
  };
  const std::string report = "--report=" + folder.path("step.html");
  CHECK(run("plain", {}) == run("reported", {report}));
  CHECK(run("traced", {"--trace", folder.path("a.json"), "--trace-window", "1s:1.1s"}) ==
        run("both", {"--trace", folder.path("b.json"), "--trace-window", "1s:1.1s", report}));
  CHECK(read_text_file(folder.path("a.json")) == read_text_file(folder.path("b.json")));
  // The window is the trace's alone.
  CHECK_THAT(read_text_file(folder.path("step.html")),
             says(R"("forward 0")") && !says("holds only the first"));

  std::vector<std::string> words{"collective", "all_reduce", "--cluster", "h100",
                                 "--gpus",     "16",         "--json"};
  const std::string plain = weft(words).out;
  words.push_back(report);
  CHECK(weft(words).out == plain);
}

TEST_CASE("a report's size is bounded, whatever the step or the cluster", "[slow]") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("step.html");
  // Of the page without its scripts and its trace, and of the trace.
  const auto sizes = [&path](std::vector<std::string> words) {
    words.insert(words.end(), {"--report", path});
    REQUIRE(weft(words).status == 0);
    const std::string page = read_text_file(path);
    const std::size_t trace = page.find(R"(id="data-trace")");
    return std::pair(trace, page.find("</script>", trace) - trace);
  };
  CHECK(sizes({"run", "examples/llama3-405b-16k.yaml"}).first < 1'000'000);
  CHECK(sizes({"run", llama, "--set", "workload.global_batch=1024"}).first < 400'000);
  // Jitter leaves the trace nothing to compress. Base64 makes 2 MB a third larger.
  const auto [rest, trace] = sizes({"run", llama, "--set", "workload.global_batch=1024", "--set",
                                    "cluster.faults=[{jitter: 0.05}]"});
  CHECK(rest < 1'000'000);
  CHECK((trace > 1'500'000 && trace < 2'700'000));
}

TEST_CASE("a report appears only on success, and replaces no other file of its command") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("out.json");
  const std::string study =
      folder.write("study.yaml", "scenario: " + std::filesystem::absolute(llama).string() +
                                     "\nsweep: {cluster.gpus: [64]}\n");
  const std::string table = "examples/calibration/h200_allreduce.csv";
  const std::string same = folder.path("./out.json");
  const std::vector<std::pair<std::vector<std::string>, std::string>> refusals{
      {{"run", llama, "--trace", same}, "--trace and --report name the same file"},
      {{"run", llama, "--dry-run"}, "--report needs a simulation"},
      {{"run", llama, "--trace", folder.path("t.json"), "--trace-window", "99s:"},
       "after the step"},
      {{"calibrate", table, "-o", same}, "--output and --report"},
      {{"score", same}, "out.json: cannot be read"},
      {{"search", llama, "-o", same}, "--output and --report"},
      {{"sweep", study, "--shard", "0/2"}, "--report needs every case"}};
  for (auto [words, why] : refusals) {
    words.push_back("--report=" + path);
    const test::Outcome outcome = weft(words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, says(why));
    CHECK_FALSE(std::filesystem::exists(path));
  }

  std::filesystem::copy_file(table, path);
  const test::Outcome outcome = weft({"score", same, "--report=" + path});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, says("--report would write over the input"));
  CHECK(read_text_file(path) == read_text_file(table));
}

}  // namespace
}  // namespace weft::reports::html
