// The limits of docs/limits.md. Each input is short, and would fill the memory if it were obeyed.

#include <fmt/core.h>

#include "core/output_file.hpp"
#include "test/fuzz/targets.hpp"
#include "test/support/simulated.hpp"

namespace weft::tools {
namespace {

using test::yaml;

std::string read_as(std::string_view target, const std::string& bytes) {
  const test::TemporaryFolder folder;
  return fuzz::find_target(target).run(bytes, folder.path());
}

/// `pattern` for each i from 1 to `count`, with {0} as i and {1} as i - 1.
std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1);
  return text;
}

std::string nested(std::size_t depth, const std::string& inside = "") {
  return std::string(depth, '[') + inside + std::string(depth, ']');
}

TEST_CASE("YAML nests 100 deep, counting what an alias brings") {
  CHECK(yaml(nested(100)).is_list());
  CHECK_THROWS_WITH(yaml(nested(101)), says("nested more than 100 deep"));
  CHECK_THROWS_WITH(yaml(nested(10'000'000)), says("nested more than 100 deep"));
  CHECK(yaml("a: '" + std::string(20'000, '[') + "'").is_map());
  const std::string anchor = "a: &a " + nested(50) + "\nb: ";  // the map is one level
  CHECK(yaml(anchor + nested(49, "*a")).is_map());
  CHECK_THROWS_WITH(yaml(anchor + nested(50, "*a")), says("test.yaml:2: nested more than 100"));
}

TEST_CASE("aliases are limited in values and in text") {
  CHECK_THROWS_WITH(yaml("a0: &a0 x\n" + repeated(40, "a{0}: &a{0} [*a{1}, *a{1}]\n")),
                    says("limit of 2,000,000 values"));
  CHECK_THROWS_WITH(yaml("- &a " + std::string(1 << 18, 'x') + repeated(1024, "\n- *a")),
                    says("256 MiB of text"));
}

TEST_CASE("blocks nest 40 deep, even if each was read before the one that calls it") {
  const auto chain = [](int blocks) {
    return "blocks:\n  b0: [{compute: 1us}]\n" +
           repeated(blocks - 1, "  b{0}: [{{block: b{1}}}]\n") + "programs: [{ranks: 0, ops: [" +
           repeated(blocks, "{{block: b{1}}}, ") + "]}]";
  };
  CHECK(read_as("program", chain(39)) == "39us");  // `ops` is one level
  CHECK_THROWS_WITH(read_as("program", chain(40)), says("nested more than 40 deep"));
}

TEST_CASE("ranks and operations are limited") {
  CHECK_THROWS_WITH(test::simulated(test::on_ideal(1'048'577, "")), says("the most is 1048576"));
  CHECK_THROWS_WITH(
      read_as("program", "programs: [{ranks: 0, ops: [{repeat: 1000000000000, ops: []}]}]"),
      says("the limit is 1e+11"));
}

TEST_CASE("a trace may unpack to 200 times its size, or to 4 MiB") {
  const test::TemporaryFolder folder;
  const auto read_padded = [&](std::size_t mebibytes) {
    OutputFile file(folder.path("padded.gz"));
    file.write(R"({"traceEvents": [])" + std::string(mebibytes << 20U, ' ') + "}");
    file.commit();
    return fuzz::find_target("kineto").read(folder.path("padded.gz"));
  };
  CHECK_THROWS_WITH(read_padded(3), says("has no GPU work"));
  CHECK_THROWS_WITH(read_padded(5), says("unpacks to more than 200 times its size"));
}

TEST_CASE("one record of a trace is limited") {
  CHECK_THROWS_WITH(read_as("kineto", "{\"a\": \"" + std::string(65 << 20, 'x')),
                    says("larger than the limit, 64 MiB"));
  CHECK_THROWS_WITH(read_as("kineto", "{\"traceEvents\": [" + nested(2000) + "]}"),
                    says("nested more than 1024 deep"));
  CHECK_THROWS_WITH(read_as("chakra", "\x80\x80\x80\x80\x01"), says("over the limit, 256 MiB"));
}

TEST_CASE("an imported topology is limited before it is built") {
  const auto refuses = [](const std::string& text, const std::string& why) {
    CHECK_THROWS_WITH(read_as("topology", text), says(why));
  };
  refuses("topology: [FullyConnected]\nnpus_count: [2000]\nbandwidth: [1]\nlatency: [0]",
          "more than 524,288 links");
  // Each of 200,000 NPUs has a link to its router, one to the next, and one to a switch.
  refuses("topology: [Ring, Switch]\nnpus_count: [40000, 5]\nbandwidth: [1, 1]\nlatency: [0, 0]",
          "more than 524,288 links");
  refuses("SwitchName=s Nodes=n[1-140000]", "more than 524,288 links");  // 8 NICs each
  refuses("SwitchName=s Nodes=n[1-9999999]", "more than 1,048,576 names");
  refuses("SwitchName=s Nodes=n[" + std::string(300, '0') + "-9]", "longer than 255");
  refuses("<system>" + repeated(65, "<cpu/>") + "</system>", "more than 64 CPUs");
  refuses("<system><cpu>" + repeated(20, "<pci>") + repeated(20, "</pci>") + "</cpu></system>",
          "nested more than 16 deep");
}

TEST_CASE("an algorithm may move so many chunks") {
  CHECK_THROWS_WITH(
      read_as("algorithm", "op: broadcast\nranks: 2\nchunks: 1048576\ntransfers:\n" +
                               repeated(17, "- {{step: {0}, from: 0, to: 1, chunk: 0-1048575}}\n")),
      says("transfers.16: the transfers move more than 16,777,216 chunks"));
  const std::string steps =
      repeated(17, "<step s='{1}' type='s' srcbuf='i' srcoff='0' cnt='1048576' depid='-1'/>");
  CHECK_THROWS_WITH(
      read_as("msccl",
              "<algo proto='Simple' ngpus='2' coll='broadcast' nchunksperloop='1048576' "
              "inplace='1'><gpu id='0'><tb id='0' send='1' recv='-1' chan='0'>" +
                  steps + "</tb></gpu><gpu id='1'/></algo>"),
      says("the limit is 16,777,216"));
}

}  // namespace
}  // namespace weft::tools
