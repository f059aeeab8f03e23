// Users' algorithms: lists of transfers, MSCCL XML, and the example in C++.

#include <filesystem>

#include <fmt/core.h>

#include "collectives/files/algorithm_file.hpp"
#include "collectives/plan/checker.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

/// 50 MB, which an `ideal` link moves in a millisecond.
constexpr Bytes link_millisecond(50'000'000);

Load planned(const std::string& cluster, const std::string& rule, const Collective& collective) {
  test::Bench bench(cluster, "{rules: [{" + rule + "}]}");
  Load load = bench.planner.plan(bench.world, collective);
  load.choice.algorithm = nullptr;  // it ends with the bench
  return load;
}

double ideal_milliseconds(int ranks, const std::string& path, const Collective& collective) {
  const std::string cluster = fmt::format("{{preset: ideal, gpus: {}}}", ranks);
  return planned(cluster, "algorithm: '" + path + "'", collective).time_alone() / 1_ms;
}

/// One all-reduce ring for each rail of nodes of eight GPUs.
std::string rings(int ranks) {
  std::string text =
      fmt::format("op: all_reduce\nranks: {}\nchunks: {}\ntransfers:\n", ranks, 8 * ranks);
  for (int ring = 0; ring < 8; ++ring) {
    const auto rank = [&](int i) { return i % ranks / 8 * 8 + (i + ring) % 8; };
    for (int step = 0; step < 2 * (ranks - 1); ++step) {
      for (int i = 0; i < ranks; ++i) {
        text += fmt::format("- {{step: {}, from: {}, to: {}, chunk: {}, reduce: {}}}\n", step,
                            rank(i), rank(i + 1), ring * ranks + (i + 2 * ranks - step) % ranks,
                            step < ranks - 1);
      }
    }
  }
  return text;
}

/// A step on one chunk, between places such as "i0".
std::string step(int number, const std::string& type, const std::string& source,
                 const std::string& destination) {
  return fmt::format(
      "<step s='{}' type='{}' srcbuf='{}' srcoff='{}' dstbuf='{}' dstoff='{}' cnt='1' depid='-1' "
      "deps='-1'/>\n",
      number, type, source[0], source[1], destination[0], destination[1]);
}

/// Two GPUs of one thread block each. The first one's steps start on line 2.
std::string msccl(const std::string& attributes, const std::string& first,
                  const std::string& second) {
  return fmt::format(
      "<algo proto='Simple' ngpus='2' {}><gpu id='0'><tb id='0' send='1' recv='1' "
      "chan='0'>\n{}</tb></gpu>"
      "<gpu id='1'><tb id='0' send='0' recv='0' chan='0'>\n{}</tb></gpu></algo>",
      attributes, first, second);
}

const std::string all_reduce_in_place = "coll='allreduce' nchunksperloop='1' inplace='1'";

}  // namespace

TEST_CASE("a user's ring takes as long as the built-in one") {
  const test::TemporaryFolder folder;
  const int ranks = GENERATE(8, 16);
  const std::string cluster = fmt::format("{{preset: h100, gpus: {}}}", ranks);
  test::Bench bench(cluster,
                    "{rules: [{algorithm: '" + folder.write("r.yaml", rings(ranks)) + "'}]}");
  for (const Bytes size : {1_KiB, 1_MiB, 32_MiB, 1_GiB}) {
    const Collective collective{Operation::all_reduce, size};
    const Load own = bench.planner.plan(bench.world, collective);
    CHECK(own.choice.algorithm->name() == "r.yaml");
    CHECK(own.time_alone() / planned(cluster, "algorithm: ring", collective).time_alone() ==
          Approx(1).epsilon(0.02));
  }
}

TEST_CASE("the example's ring is one phase, and is found from its scenario's folder") {
  const std::string path = "examples/algorithms/ring4.yaml";
  const Collective collective{Operation::all_reduce, 4 * link_millisecond};
  CHECK(ideal_milliseconds(4, path, collective) == Approx(6));  // six steps of a quarter each
  test::Bench bench("{preset: ideal, gpus: 4}", "{rules: [{algorithm: " + path + "}]}");
  CHECK(bench.planner.plan(bench.world, collective).phases.size() == 1);
  CHECK(Field(bench.document)["collectives"]["rules"].items()[0]["algorithm"].text() ==
        std::filesystem::absolute(path).string());
}

TEST_CASE("a chain of transfers is pipelined, from any root") {
  const test::TemporaryFolder folder;
  std::string text = "op: broadcast\nranks: 3\nchunks: 4\ntransfers:\n";
  for (int chunk = 0; chunk < 4; ++chunk) {
    text += fmt::format(
        "- {{step: {0}, from: 0, to: 1, chunk: {0}}}\n"
        "- {{step: {1}, from: 1, to: 2, chunk: {0}}}\n",
        chunk, chunk + 1);
  }
  const std::string path = folder.write("chain.yaml", text);
  const Collective from_last{Operation::broadcast, 4 * link_millisecond, 2};
  // Each link carries the four chunks, and the second follows the first by a slice.
  CHECK(ideal_milliseconds(3, path, from_last) == Approx(4));
  const test::Bench bench("{preset: ideal, gpus: 3}");
  const Call call{bench.world.team, from_last};
  const auto algorithm = read_algorithm_file(path).algorithm;
  CHECK(find_flaw(call, algorithm->schedule(call, 0)).value_or("") == "");
}

TEST_CASE("an algorithm is refused for another operation or number of ranks") {
  const std::string rule = "algorithm: examples/algorithms/ring4.yaml";
  CHECK_THROWS_WITH(
      planned("{preset: ideal, gpus: 8}", rule, {Operation::all_reduce, 1_MiB}),
      says("ring4.yaml cannot run all_reduce on 8 ranks") && says("written for 4 ranks"));
  CHECK_THROWS_WITH(
      planned("{preset: ideal, gpus: 4}", rule + ", op: reduce", {Operation::reduce, 1_MiB}),
      says("ring4.yaml cannot run reduce") && says("only all_reduce"));
}

TEST_CASE("a wrong list of transfers is refused") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"op: reduce\nchunks: 1\ntransfers: [{step: 0, from: 1, to: 0, chunk: 0}]",
       "rank 0 ends with data from ranks 1 in chunk 0"},
      {"op: broadcast\nchunks: 1\ntransfers: [{step: 3, from: 1, to: 0, chunk: 0}]",
       "step 3: rank 1 sends chunk 0 before it has it"},
      {"op: reduce\nchunks: 1\ntransfers: [{step: 0, from: 2, to: 0, chunk: 0}]",
       "a.yaml:4: transfers"},
      {"op: alltoall\nchunks: 2\ntransfers: []",
       "a.yaml:3: chunks: alltoall on 2 ranks needs a multiple of 4"},
      {"version: 2", "a.yaml:2: version"},
  }));
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(read_algorithm_file(folder.write("a.yaml", "ranks: 2\n" + text)),
                    says(message));
}

TEST_CASE("MSCCL's buffers are followed through scratch, copies and both layouts") {
  const std::string via_scratch =
      step(0, "s", "i0", "s0") + step(1, "r", "i0", "s0") + step(2, "re", "s0", "i0");
  const auto two_slices = [](char mine, char theirs) {
    std::string steps;
    for (int i = 0; i < 2; ++i) {
      const std::string own(1, static_cast<char>(mine + i));
      const std::string other(1, static_cast<char>(theirs + i));
      steps += step(3 * i, "s", "i" + other, "o" + own) +
               step(3 * i + 1, "r", "i" + own, "o" + other) +
               step(3 * i + 2, "cpy", "i" + own, "o" + own);
    }
    return steps;
  };
  const auto [operation, xml, milliseconds] = GENERATE_REF(table<Operation, std::string, double>({
      {Operation::all_reduce, msccl(all_reduce_in_place, via_scratch, via_scratch), 2},
      {Operation::all_gather,
       msccl("coll='allgather' nchunksperloop='2' inplace='1'",
             step(0, "s", "i0", "o0") + step(1, "r", "i0", "o1"),
             step(0, "s", "i0", "o1") + step(1, "r", "i0", "o0")),
       1},
      {Operation::reduce_scatter,
       msccl("coll='reduce_scatter' nchunksperloop='2' inplace='0'",
             step(0, "s", "i1", "o0") + step(1, "rrc", "i0", "o0"),
             step(0, "s", "i0", "o0") + step(1, "rrc", "i1", "o0")),
       1},
      {Operation::alltoall,
       msccl("coll='alltoall' nchunksperloop='4' inplace='0'", two_slices('0', '2'),
             two_slices('2', '0')),
       1},
  }));
  // Each rank sends the whole buffer in the all-reduce, and half of it in the others.
  const test::TemporaryFolder folder;
  CHECK(ideal_milliseconds(2, folder.write("a.xml", xml), {operation, 2 * link_millisecond}) ==
        Approx(milliseconds));
}

TEST_CASE("a wrong MSCCL program is refused") {
  const std::string send = step(0, "s", "i0", "i0");
  const std::string right = send + step(1, "rrc", "i0", "i0");
  const auto with = [&](const std::string& first) {
    return msccl(all_reduce_in_place, first, right);
  };
  const auto [xml, message] = GENERATE_REF(table<std::string, std::string>({
      {with(right).substr(0, 200), "a.xml:2: this is not whole XML"},
      {"<system/>", "a.xml:1: <system>: an MSCCL algorithm begins with <algo>"},
      {msccl("coll='custom'", right, right), "unknown coll 'custom'"},
      {with(step(0, "x", "i0", "i0")), "a.xml:2: <step>: unknown type 'x'"},
      {with(step(0, "s", "i1", "i0")), "a.xml:2: <step>: buffer 'i' ends before chunk 1"},
      {with(step(0, "s", "s0", "i0")),
       "a.xml:2: <step>: it reads a chunk that nothing has written"},
      {with(right + step(2, "r", "i0", "i0")), "a.xml:4: <step>: deadlock"},
      {with(send), "nothing receives what it sends"},
      {with(right + step(2, "re", "i0", "i0")), "a.xml:4: <step>: it adds a rank's input twice"},
      {with(send + step(1, "r", "i0", "s0")), "chunk 0 of GPU 0's output ends wrong"},
  }));
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(read_algorithm_file(folder.write("a.xml", xml)), says(message));
}

TEST_CASE("published MSCCL algorithms are right, and take as long as their busiest link") {
  // What that link carries, in buffers. The "tree" is two chains, each with half the data. A GPU
  // ends one, and sends that half once; it is inside the other, and sends that both up and down.
  const auto [name, operation, ranks, buffers] =
      GENERATE(table<std::string, Operation, int, double>(
          {{"ring_8_1", Operation::all_reduce, 8, 14.0 / 8},
           {"msccl_ndv4_r48ll128", Operation::all_reduce, 8, 14.0 / 8},
           {"msccl_ncv4_ar_tree_12_LL", Operation::all_reduce, 4, 3 * 0.5},
           {"msccl_ndv4_ag-1k-512k", Operation::all_gather, 8, 7.0 / 8}}));
  const auto path = test::shared_file("data/msccl/" + name + ".xml");
  if (!path) return;
  const Load load = planned(fmt::format("{{preset: ideal, gpus: {}}}", ranks),
                            "algorithm: '" + *path + "'", {operation, link_millisecond});
  CHECK(load.time_alone() / 1_ms == Approx(buffers / payload_share[load.choice.protocol]));
}

}  // namespace weft::collectives
