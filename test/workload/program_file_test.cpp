#include "test/workload/reading.hpp"

namespace weft::workload {
namespace {

using test::program_of;

Workload read(const std::string& text) {
  return test::read_section(program_kind(), test::yaml(text), 8);
}

/// One program on `ranks`, with two groups to choose from.
Workload read_ops(const std::string& ops, const std::string& ranks = "0-3") {
  return read("groups: {tp: [0-1, 2-3], tail: 2-7}\nprograms:\n- ranks: " + ranks + "\n  ops: [" +
              ops + "]");
}

template <class Action>
Action action(const Workload& workload, int index, int block = 0) {
  return std::get<Action>(workload.programs.at(0).blocks.at(block).at(index).action);
}

TEST_CASE("groups take their parts from their names") {
  const Workload workload = read(R"(
groups:
  tp: [0, 1, 2]
  pp: [0-4:4, [5, 1], [7]]
  mine: 6-7
  chain: {members: 0-1, part: pp, waiting_part: host}
programs: [{ranks: 0, ops: []}])");
  using Members = std::vector<std::vector<int>>;
  const std::vector<GroupFamily>& groups = workload.groups;
  REQUIRE(groups.size() == 4);  // `world` is not used
  CHECK(groups[0].members == Members{{0, 1, 2}});
  CHECK(groups[1].members == Members{{0, 4}, {5, 1}, {7}});
  const auto parts = [&](int i) { return std::pair(groups[i].part, groups[i].waiting_part); };
  CHECK(parts(0) == std::pair(Part::tp, Part::tp));
  CHECK(parts(1) == std::pair(Part::pp, Part::pipeline_bubble));
  CHECK(parts(2) == std::pair(Part::other, Part::other));
  CHECK(parts(3) == std::pair(Part::pp, Part::host));
}

TEST_CASE("an operation with no group runs in the world, and unlisted ranks idle") {
  const Workload workload = read_ops("{all_gather: 1MiB}");
  const GroupFamily& family = workload.groups.at(action<op::Communicate>(workload, 0).group);
  CHECK(family.name == "world");
  CHECK(family.members.at(0).size() == 8);
  CHECK(workload.program_of_rank == std::vector{0, 0, 0, 0, 1, 1, 1, 1});
  CHECK(program_of(workload, 4).blocks[0].empty());
}

TEST_CASE("streams and events are made by naming them") {
  const Workload workload = read_ops(
      "{compute: 1us, category: gemm, name: qkv, sensitivity: 0.5}, {record: ready},"
      "{wait: ready, stream: net}, {free: 1KiB}, {copy_to_gpu: 1KiB, stream: net}");
  const Program& program = workload.programs[0];
  CHECK(program.streams == std::vector<std::string>{"compute", "net"});
  CHECK(program.names[program.blocks[0][0].name] == "qkv");
  CHECK(program.names[action<op::Compute>(workload, 0).category] == "gemm");
  CHECK(action<op::Compute>(workload, 0).sensitivity == 0.5F);
  CHECK(action<op::Wait>(workload, 2).event == action<op::Record>(workload, 1).event);
  CHECK(program.blocks[0][2].stream == 1);
  CHECK(action<op::Allocate>(workload, 3).size == -1_KiB);
  CHECK_FALSE(action<op::HostCopy>(workload, 4).to_host);
}

TEST_CASE("a batch links each message to the next, on one stream") {
  const Workload workload = read_ops(
      "{stream: net, batch: [{send: 8, to: self+1, buffered: true}, {receive: 8, from: 7, tag: "
      "3}]}");
  const auto send = action<op::Message>(workload, 0);
  const auto receive = action<op::Message>(workload, 1);
  CHECK(send.kind == op::Message::Kind::buffered_send);
  CHECK((send.batched && send.peer.relative && send.peer.position == 1));
  CHECK(receive.kind == op::Message::Kind::receive);
  CHECK((!receive.batched && !receive.peer.relative && receive.peer.position == 7));
  CHECK(receive.tag == 3);
  CHECK(workload.programs[0].blocks[0][1].stream == 1);
}

TEST_CASE("an uneven all-to-all has the size of its largest row") {
  const Workload workload = read_ops("{alltoall: [[1, 2], [30, 4]], group: tp}");
  const collectives::Collective collective = action<op::Communicate>(workload, 0).collective;
  CHECK(collective.size == 34_B);
  CHECK(*collective.pair_sizes == collectives::PairSizes{{1_B, 2_B}, {30_B, 4_B}});
}

TEST_CASE("a block is stored once however often it runs") {
  const Workload workload = read(R"(
blocks:
  layer: [{compute: 1us}]
  spare: []
programs:
  - ranks: 0-7
    counters: {back: {name: layer, first: 9, step: -1}}
    ops: [{block: layer}, {repeat: 10, block: layer, counter: back}])");
  CHECK(workload.programs[0].blocks.size() == 2);
  CHECK(action<op::Repeat>(workload, 0).count == 1);
  const auto loop = action<op::Repeat>(workload, 1);
  CHECK((loop.block == 1 && loop.count == 10));
  const PassCounter& counter = workload.programs[0].counters.at(loop.counter);
  CHECK((counter.name == "layer" && counter.first == 9 && counter.step == -1));
  CHECK(workload.warnings ==
        std::vector<std::string>{"test.yaml:4: blocks.spare: no program runs this block"});
}

TEST_CASE("programs may come from a versioned JSON file") {
  const test::TemporaryFolder folder;
  const auto from_file = [&](const std::string& version, const std::string& more = "") {
    const std::string json = R"({"programs": [{"ranks": [0, 1], "ops": [{"compute": "2us"}]}], )";
    return read("file: " + folder.write("p.json", json + "\"version\": " + version + "}") + more);
  };
  CHECK(action<op::Compute>(from_file("1"), 0).duration == 2_us);
  CHECK_THROWS_WITH(from_file("2"), says("p.json:1: version: format version 2"));
  CHECK_THROWS_WITH(from_file("1", "\ngroups: {}"), says("belongs in that file"));
}

TEST_CASE("an operation that a rank cannot run is refused") {
  CHECK_THROWS_WITH(read_ops("{all_reduce: 8, group: tail}"),
                    "test.yaml:4: programs.0.ops.0.group: rank 0 runs this but is not in the "
                    "group 'tail'");
  const auto [ops, why] = GENERATE(table<std::string, std::string>({
      {"{all_reduce: 8, group: tpp}", "did you mean 'tp'"},
      {"{allreduce: 8}", "did you mean 'all_reduce'"},
      {"compute", "expected an operation"},
      {"{compute: 1us, delay: 1us}", "already a 'compute'"},
      {"{compute: 1us, group: tp}", "unknown key 'group'"},
      {"{compute: 40}", "has no unit"},
      {"{broadcast: 8, group: tp, root: 2}", "root: 2 is outside the group"},
      {"{all_reduce: 8, root: 0}", "only broadcast and reduce"},
      {"{alltoall: [[1, 2], [3]], group: tp}", "alltoall.1: expected one item for each"},
      {"{send: 8, to: 8}", "to: 8 is outside the group"},
      {"{send: 8, to: 3}", "position 3 is rank 3 itself"},
      {"{send: 8, to: self}", "with itself"},
      {"{send: 8, to: self-2, group: tp}", "right round a group of 2 ranks"},
      {"{send: 8, to: +4}", "such as self+1"},
      {"{receive: 8, to: 4}", "unknown key 'to'"},
      {"{batch: []}", "at least one"},
      {"{batch: [{compute: 1us}]}", "only sends and receives"},
      {"{batch: [{send: 8, to: 4, stream: net}]}", "runs on one stream"},
      {"{record: done}, {wait: dome}", "unknown event 'dome'; did you mean 'done'"},
      {"{record: e}, {record: e, stream: net}", "also recorded on the stream 'compute'"},
      {"{repeat: 2}", "either 'ops' or"},
      {"{repeat: 2, ops: [], stream: net}", "unknown key 'stream'"},
      {"{block: layer}", "unknown block 'layer'"},
      {"{flow: 8, to: 7}", "must have one rank"},
  }));
  CHECK_THROWS_WITH(read_ops(ops), says(why));
}

TEST_CASE("each flow runs once and has an id of its own") {
  CHECK(read_ops("{flow: 8, to: 1}, {flow: 8, to: 2}", "0").flow_count == 2);
  CHECK_THROWS_WITH(read_ops("{flow: 8, to: 0}", "0"), says("cannot send to itself"));
  CHECK_THROWS_WITH(read_ops("{repeat: 2, ops: [{flow: 8, to: 1}]}", "0"), says("exactly once"));
  CHECK_THROWS_WITH(read_ops("{flow: 8, to: 1, id: 1}, {flow: 8, to: 2}", "0"), says("1 is taken"));
}

TEST_CASE("a program file that contradicts itself is refused") {
  const auto [text, why] = GENERATE(table<std::string, std::string>({
      {"programs: []", "at least one program"},
      {"programs: [{ranks: 0-3, ops: []}, {ranks: 3-4, ops: []}]",
       "programs.1.ranks: rank 3 already runs programs.0"},
      {"programs: [{ranks: 0-8, ops: []}]", "8 is out of range"},
      {"groups: {tp: [0-3, 3-7]}", "groups.tp.1: rank 3 is in an earlier group"},
      {"programs: [{ranks: 0, streams: [main], ops: [{delay: 0, stream: mian}]}]",
       "unknown stream 'mian'"},
      {"{blocks: {a: [{block: b}], b: [{block: a}]}, programs: [{ranks: 0, ops: [{block: a}]}]}",
       "blocks.b.0.block: the block 'a' runs itself"},
  }));
  CHECK_THROWS_WITH(read(text), says(why));
}

}  // namespace
}  // namespace weft::workload
