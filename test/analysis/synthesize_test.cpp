// `weft synthesize`, the files that it writes, and the paths that those name.

#include <filesystem>
#include <map>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/field.hpp"
#include "core/text_file.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

/// Two ways lead from a to b: a link of 10 GB/s, and two of 40 through "c, d".
constexpr std::string_view two_ways = R"(version: 1
cluster:
  preset: ideal
  gpus: 2
  fabric:
    kind: graph
    routing: dmodk
    switches: [a, b, "c, d"]
    links:
      - {from: node0/nic0, to: a}
      - {from: node1/nic0, to: b}
      - {from: a, to: b, bandwidth: 10GB/s}
      - {from: a, to: "c, d", bandwidth: 40GB/s}
      - {from: b, to: "c, d", bandwidth: 40GB/s}
)";

test::Outcome weft_with(std::vector<std::string> words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
  return test::weft(std::move(words));
}

double figure_in(const test::Outcome& outcome, const std::string& path) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  Value document = outcome.json();
  return (path == "row" ? Field(document)["rows"].items().front()["time_s"] : Field(document)[path])
      .number(0, 1e9);
}

}  // namespace

TEST_CASE("an exported schedule reads back to the time that was reported") {
  const test::TemporaryFolder folder;
  const std::vector<std::vector<std::string>> clusters{
      {"--cluster", folder.write("two-ways.yaml", two_ways)},
      {"--cluster", "a100", "--gpus", "8", "--set", "cluster.gpus_per_node=4", "--set",
       "cluster.nics_per_node=4", "--set", "cluster.faults=[{nic: 1, speed: 0}]"},
      {"--cluster", "ideal", "--gpus", "6", "--set",
       "cluster.fabric={kind: torus, link_bandwidth: 10GB/s}"}};
  const std::string name = GENERATE("list.yaml", "program.xml");
  for (const std::vector<std::string>& cluster : clusters) {
    for (const char* op :
         {"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "reduce"}) {
      CAPTURE(cluster, op, name);
      const std::string path = folder.path(name);
      const test::Outcome made = weft_with({"synthesize", op, "-o", path, "--json"}, cluster);
      const test::Outcome read = weft_with(
          {"collective", op, "--algorithm", path, "-b", "1G", "-e", "1G", "--json"}, cluster);
      CHECK(figure_in(read, "row") == Approx(figure_in(made, "time_s")).epsilon(1e-9));
      CHECK(figure_in(made, "time_s") >= figure_in(made, "lower_bound_s") * (1 - 1e-9));
    }
  }
}

TEST_CASE("a synthesis uses both ways, and names its bottleneck") {
  const test::TemporaryFolder folder;
  const test::Outcome outcome =
      test::weft({"synthesize", "broadcast", "-b", "500MB", "--cluster",
                  folder.write("c.yaml", two_ways), "--report", folder.path("r.html"), "--json"});
  CHECK(figure_in(outcome, "time_s") == Approx(10e-3).epsilon(0.005));  // at 10 + 40 GB/s
  CHECK(figure_in(outcome, "lower_bound_s") == Approx(10e-3));
  Value result = outcome.json();
  CHECK(Field(result)["bottleneck"]["busy"].number(0, 2) == Approx(1));
  CHECK_THAT(read_text_file(folder.path("r.html")), says("node0/gpu0 → a") && says("a → b"));
}

TEST_CASE("MSCCL's XML keeps within the runtime's limits") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("p.xml");
  REQUIRE(test::weft({"synthesize", "all_gather", "--cluster", "h100", "--gpus", "32", "-o", path})
              .status == 0);
  pugi::xml_document document;
  REQUIRE(document.load_file(path.c_str()));
  for (const pugi::xml_node gpu : document.child("algo")) {
    std::map<int, int> on_channel;
    std::ptrdiff_t longest = 0;
    for (const pugi::xml_node block : gpu) {
      CHECK(++on_channel[block.attribute("chan").as_int()] <= 32);
      longest = std::max(longest, std::distance(block.begin(), block.end()));
    }
    CHECK((std::distance(gpu.begin(), gpu.end()) <= 216 && longest <= 256));
    CHECK(on_channel.rbegin()->first < 32);
  }
}

TEST_CASE("a transfer takes the path that it names, on every backend") {
  const test::TemporaryFolder folder;
  const auto run_via = [&](const std::string& via, const char* backend = "flow") {
    const std::string list = folder.write(
        "list.yaml", fmt::format("{{version: 1, op: broadcast, ranks: 2, chunks: 1, transfers: "
                                 "[{{step: 0, from: 0, to: 1, chunk: 0{}}}]}}",
                                 via.empty() ? "" : ", via: " + via));
    return test::weft({"collective", "broadcast", "-b", "40MB", "-e", "40MB", "--json", "--backend",
                       backend, "--algorithm", list, "--cluster",
                       folder.write("c.yaml", two_ways)});
  };
  for (const char* backend : {"analytical", "flow", "packet"}) {
    CHECK(figure_in(run_via("", backend), "row") == Approx(4e-3).epsilon(0.02));
    CHECK(figure_in(run_via("['c, d']", backend), "row") == Approx(1e-3).epsilon(0.02));
  }
  CHECK_THAT(run_via("[e]").err, says("from rank 0 to rank 1 via e: 'e' is no part of the graph"));
  CHECK_THAT(run_via("[b, a]").err, says("passes a twice"));
  CHECK(run_via("[e]").status == 2);
}

TEST_CASE("a path through a named switch does not turn back") {
  const test::TemporaryFolder folder;
  const std::string list =
      folder.write("list.yaml",
                   "{version: 1, op: broadcast, ranks: 4, chunks: 1, transfers: [{step: 0, from: "
                   "0, to: 1, chunk: 0, via: router2}, "
                   "{step: 1, from: 1, to: 3, chunk: 0}, {step: 2, from: 3, to: 2, chunk: 0}]}");
  // By routers 2 and 3 it shares no link with the two hops that come back that way.
  const test::Outcome outcome =
      test::weft({"collective", "broadcast", "-b", "20MB", "-e", "20MB", "--json", "--algorithm",
                  list, "--cluster", "ideal", "--gpus", "4", "--set",
                  "cluster.fabric={kind: torus, link_bandwidth: 10GB/s}"});
  CHECK(figure_in(outcome, "row") == Approx(1e-3));
}

TEST_CASE("a synthesis leaves a long detour alone, and relays where the fabric has no route") {
  const test::TemporaryFolder folder;
  const auto time_on = [&folder](const std::string& links) {
    const std::string cluster = folder.write(
        "c.yaml",
        "{version: 1, cluster: {preset: ideal, gpus: 3, fabric: {kind: graph, switches: [a, b, c], "
        "links: ["
        "{from: node0/nic0, to: a}, {from: node1/nic0, to: a}, {from: node2/nic0, to: b}, " +
            links + "]}}}");
    return figure_in(test::weft({"synthesize", "broadcast", "-b", "100MB", "--cluster", cluster,
                                 "-o", folder.path("p.xml"), "--json"}),
                     "time_s");
  };
  CHECK(time_on("{from: a, to: b, bandwidth: 10GB/s}, {from: a, to: c, latency: 50ms}, {from: c, "
                "to: b}") == Approx(10e-3));
  CHECK(time_on("{from: node1/nic0, to: b}") == Approx(2e-3));
}

TEST_CASE("what cannot be synthesized is refused, and leaves no file") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("s.yaml");
  const auto refusal = [&path](const std::vector<std::string>& words) {
    const test::Outcome outcome =
        weft_with({"synthesize", "--cluster", "ideal", "-o", path}, words);
    CHECK(outcome.status == 2);
    CHECK(!std::filesystem::exists(path));
    return outcome.err;
  };
  CHECK_THAT(refusal({"sendrecv", "--gpus", "2"}), says("no schedule"));
  CHECK_THAT(refusal({"reduce", "--gpus", "1"}), says("at least 2"));
  CHECK_THAT(refusal({"reduce", "--gpus", "2", "-b", "0"}), says("no bytes"));
  CHECK_THAT(refusal({"all_gather", "--gpus", "1025"}), says("at most 1,024 ranks"));
}

}  // namespace weft::analysis
