#include <filesystem>

#include "test/workload/traces/chakra_files.hpp"
#include "test/workload/traces/results.hpp"

namespace weft::test {
namespace {

using workload::chakra::Node;
using workload::recorded::Call;
using Ids = std::vector<std::uint64_t>;
using Type = Node::Type;
using namespace std::string_literals;

/// A millisecond on an ideal link.
constexpr Bytes link_ms(50'000'000);

Node kernel(std::uint64_t id, Time duration, Ids after = {}) {
  return {.id = id, .name = "kernel", .data_dependencies = std::move(after), .duration = duration};
}

Node collective(std::uint64_t id, Call call, Bytes size, Ids after = {}, std::string group = "") {
  return {.id = id,
          .type = Type::collective,
          .data_dependencies = std::move(after),
          .call = call,
          .comm_size = size,
          .group = std::move(group)};
}

Node message(std::uint64_t id, Type type, int peer, Ids after = {}) {
  return {.id = id,
          .type = type,
          .data_dependencies = std::move(after),
          .comm_size = link_ms,
          .source = peer,
          .destination = peer};
}

TEST_CASE("Chakra nodes follow their dependencies, and overlap where they have none") {
  const ChakraFiles files;
  // Node 1 refers forward. An all-reduce of two ranks sends the buffer once: 1 ms.
  const std::vector nodes{kernel(1, 1_ms, {3, 4}), kernel(2, 2_ms),
                          collective(3, Call::all_reduce, link_ms, {2}), kernel(4, 300_us, {2})};
  files.write(0, nodes);
  files.write(1, nodes, ".et.gz");
  const simulation::Result result = files.run(2);
  CHECK(micros(result) == Approx(2000 + 1000 + 1000));
  CHECK(result.warnings.empty());
  CHECK(micros(files.run(2, "compute_speed: 2")) == Approx(1000 + 1000 + 500));
}

TEST_CASE("A Chakra all-gather's size is one rank's shard") {
  const ChakraFiles files;
  files.write(0, {collective(0, Call::all_gather, link_ms)});
  const simulation::Result result = files.run(4);
  CHECK(micros(result) == Approx(3000));  // each rank receives three shards
  CHECK_THAT(warnings_of(result), says("mirror those with one (0): 3 of 4"));
  CHECK(result.stages.size() == 1);
}

TEST_CASE("Chakra kernels without a duration are priced on the GPU's roofline") {
  const ChakraFiles files;
  // The ideal GPU does 1e15 FLOP/s and moves 4e12 B/s.
  files.write(0, {{.id = 0, .flops = 2e12, .tensor_size = 1_KiB},
                  {.id = 1, .flops = 1, .tensor_size = Bytes(4'000'000'000)},
                  {.id = 2}});
  const simulation::Result result = files.run(1);
  CHECK(micros(result) == Approx(2000 + 1000));
  CHECK_THAT(warnings_of(result), says("FLOPs and bytes: 2\n") && says("take no time: 1\n"));
}

TEST_CASE("Chakra groups may overlap, and mirrors get shifted copies") {
  const ChakraFiles files;
  files.add(".json", R"({"1": [0, 1], "2": [0, 2]})");
  files.write(0, {collective(0, Call::all_reduce, link_ms, {}, "1"),
                  collective(1, Call::all_reduce, link_ms * 2, {0}, "2.0")});
  CHECK(micros(files.run(4)) == Approx(1000 + 2000));
  CHECK_THROWS_WITH(files.run(3), says("no copy that would let rank 1 mirror rank 0"));
  CHECK_THROWS_WITH(files.run(2), says("node 1: its group '2' (ranks 0,2) does not fit"));
}

TEST_CASE("Older Chakra collectives run along network dimensions") {
  const ChakraFiles files;
  Node gather = collective(0, Call::all_gather, link_ms);
  gather.dimensions = {false, true};
  files.write(0, {gather});
  CHECK(micros(files.run(8, "dimensions: [2, 4]")) == Approx(3000));
  CHECK(micros(files.run(8, "dimensions: [4, 2]")) == Approx(1000));
  CHECK_THROWS_WITH(files.run(8), says("workload.dimensions"));
}

TEST_CASE("A Chakra kernel that waits for a message does not hold up one that is ready") {
  const ChakraFiles files;
  // In the order of ids, rank 0 would wait for the answer before it computed the question.
  files.write(0, {message(0, Type::receive, 1), kernel(1, 100_us, {0}), kernel(2, 200_us),
                  message(3, Type::send, 1, {2})});
  files.write(
      1, {message(0, Type::receive, 0), kernel(1, 400_us, {0}), message(2, Type::send, 0, {1})});
  CHECK(micros(files.run(2)) == Approx(200 + 1000 + 400 + 1000 + 100));
}

TEST_CASE("A mirrored Chakra ring may send before it receives") {
  const ChakraFiles files;
  files.write(0, {message(0, Type::send, 1), message(1, Type::receive, 3, {0})});
  CHECK(micros(files.run(4)) == Approx(1000));
}

TEST_CASE("A measured Chakra collective takes its shortest member's time") {
  const ChakraFiles files;
  Node call = collective(1, Call::all_reduce, link_ms, {0});
  call.duration = 5_ms;  // three of them spent waiting for rank 1
  files.write(0, {kernel(0, 1_ms), call});
  call.duration = 2_ms;
  files.write(1, {kernel(0, 4_ms), call});
  CHECK(micros(files.run(2, "collectives: measured")) == Approx(4000 + 2000));
  CHECK(micros(files.run(2)) == Approx(4000 + 1000));
}

TEST_CASE("A converted Chakra trace gets its stream order back") {
  const ChakraFiles files;
  std::vector nodes{kernel(1, 10_us),      kernel(2, 1_ms, {1}),
                    kernel(3, 10_us, {1}), kernel(4, 1_ms, {3}),
                    kernel(5, 10_us, {3}), collective(6, Call::all_reduce, link_ms, {5})};
  for (Node& node : nodes) {
    node.thread = 1;
    node.on_cpu = node.id % 2 == 1;
  }
  nodes[0].control_dependencies = {5, 1, 99};  // a caller, which would be a cycle; itself; no one
  files.write(0, nodes);
  // Swap the header, 8 bytes, for one that names a schema.
  files.add(".0.et", "\x0a\x12\x08\x0a\x06schema" + files.bytes(0).substr(8));

  const simulation::Result result = files.run(2);
  CHECK(micros(result) == Approx(10 + 1000 + 1000 + 1000));
  CHECK_THAT(warnings_of(result),
             says("missing node, dropped: 1\n") && says("on itself, dropped: 1\n") &&
                 says("earlier work, dropped: 1\n") && says("one for each group: 3\n"));
}

TEST_CASE("A deep Chakra chain needs no recursion and few events", "[slow]") {
  const ChakraFiles files;
  constexpr std::uint64_t depth = 200'000;
  std::vector<Node> nodes;
  for (std::uint64_t id = 0; id < depth; ++id) {
    nodes.push_back(kernel(id, 1_us, id + 1 < depth ? Ids{id + 1} : Ids{}));
    nodes.back().on_cpu = id % 2 == 0;
  }
  files.write(0, nodes);
  const simulation::Scenario scenario = simulation::read_scenario(
      yaml("cluster: {preset: ideal, gpus: 1}\nworkload: {kind: chakra, prefix: " + files.prefix() +
           "}"));
  CHECK(scenario.workload.programs.at(0).events.size() == 2);
  CHECK(simulation::simulate(scenario, {}).step_time == 200_ms);
}

TEST_CASE("A bad Chakra graph is refused with its file and node") {
  const ChakraFiles files;
  const auto run = [&](const std::vector<Node>& first, const std::vector<Node>& second) {
    files.write(0, first);
    files.write(1, second);
    return files.run(2);
  };
  const Node reduce = collective(7, Call::all_reduce, 8_B);
  CHECK_THROWS_WITH(run({kernel(0, 1_us, {1}), kernel(1, 1_us, {2}), kernel(2, 1_us, {1})}, {}),
                    says("job.0.et: node 1") && says("cycle of 2 nodes: 1 -> 2 -> 1"));
  CHECK_THROWS_WITH(run({}, {kernel(0, 1_us, {9})}), says("job.1.et: node 0") && says("node 9"));
  CHECK_THROWS_WITH(run({kernel(3, 1_us), kernel(3, 1_us)}, {}), says("same id"));
  CHECK_THROWS_WITH(run({reduce}, {collective(8, Call::all_reduce, 16_B)}),
                    says("job.0.et: node 7") && says("job.1.et: node 8") && says("16 bytes"));
  CHECK_THROWS_WITH(run({}, {reduce}), says("job.1.et: node 7") && says("nothing to match"));
  CHECK_THROWS_WITH(run({message(4, Type::send, 1)}, {}), says("node 4") && says("nothing"));
  CHECK_THROWS_WITH(run({message(4, Type::send, 0)}, {}), says("not another member"));
  CHECK_THROWS_WITH(run({{.type = Type::send}}, {}), says("needs a peer and a size"));
  CHECK_THROWS_WITH(run({{.type = Type::collective}}, {}), says("needs 'comm_type'"));
  CHECK_THROWS_WITH(run({collective(0, Call::reduce, 8_B, {}, "5")}, {}),
                    says("'5' is not defined"));
  CHECK_THROWS_WITH(run({message(0, Type::receive, 1), message(1, Type::send, 1, {0})},
                        {message(0, Type::receive, 0), message(1, Type::send, 0, {0})}),
                    says("job.0.et: node 0") && says("form a cycle"));
  CHECK_THROWS_WITH(run({}, {}), says("no nodes"));
  CHECK_THROWS_WITH(files.run(1), says("cluster.gpus of at least 2"));
}

TEST_CASE("A damaged or foreign Chakra file is refused") {
  const ChakraFiles files;
  CHECK_THROWS_WITH(files.run(1), says("no file is named"));
  for (const std::string ending : {".et", ".et.gz"}) {
    const std::string path = files.prefix() + ".0" + ending;
    files.write(0, {kernel(0, 1_us), kernel(1, 1_us)}, ending);
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 3);
    CHECK_THROWS_WITH(files.run(1), says(path) && says("truncated"));
    std::filesystem::remove(path);
  }
  files.add(".0.et", "");
  CHECK_THROWS_WITH(files.run(1), says("is empty"));
  files.add(".0.et", R"({"schema": "1.1.1", "nodes": [)" + std::string(200, ' ') + "]}");
  CHECK_THROWS_WITH(files.run(1), says("not the header of a Chakra"));
  files.add(".0.et", "\x06\x08\x01\x18\x07\x5a\x00"s);  // no header, and attributes in field 11
  CHECK_THROWS_WITH(files.run(1), says("record 1") && says("obsolete proto2 schema"));
}

}  // namespace
}  // namespace weft::test
