#include "workload/program/file/export.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/yaml.hpp"
#include "test/workload/reading.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::workload {
namespace {

constexpr int ranks = 6;

/// Makes valid workloads that use every feature, with no help from the reader.
class RandomWorkload {
 public:
  explicit RandomWorkload(unsigned seed) : random_(seed) {
    workload_.idle_part = part();
    for (const char* name : {"pp", "world", "a: b"}) {
      std::vector<int> all = all_ranks(ranks);
      std::ranges::shuffle(all, random_);
      workload_.groups.push_back(
          {name, {{all.begin(), all.begin() + 3}, {all.begin() + 3, all.end()}}, part(), part()});
    }
    workload_.program_of_rank = {0, 1, 1, 2, 1, 2};
    for (int i = 0; i < 3; ++i) workload_.programs.push_back(program(i == 0));
  }

  [[nodiscard]] const Workload& workload() const { return workload_; }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  Part part() { return static_cast<Part>(below(part_names.size())); }
  Time time() {
    return Time::from_picoseconds(static_cast<std::int64_t>(random_() >> (1 + below(63))));
  }
  Bytes size() { return Bytes(std::int64_t{below(1000)} << below(45)); }
  float factor() { return below(2) == 0 ? 1 : static_cast<float>(below(1 << 20)) / 777'777; }
  NameId name(Program& program) {
    return program.names.intern(std::array{"", "layer", "null", "#1, [x]"}.at(below(4)));
  }

  Program program(bool is_rank_zero) {
    Program made{.name = below(2) == 0 ? "" : "stage",
                 .streams = {below(2) == 0 ? "compute" : "main", "net"},
                 .blocks = std::vector<Block>(4),
                 .events = {"a", "b"},
                 .counters = {{"layer"}, {"layer", 7, -1, 8}}};
    made.blocks[0] = {{op::Record{0}, 0}, {op::Record{1}, 1}};
    for (int block = 0; block < 4; ++block) {
      for (int n = below(12); n > 0; --n) add_op(made, block);
    }
    if (is_rank_zero) {
      for (const int id : {1, 0}) made.blocks[0].push_back({op::Flow{1 + below(5), size(), id}});
      workload_.flow_count = 2;
      made.blocks[0].push_back({message_from_rank_zero()});
    }
    return made;
  }

  op::Message message_from_rank_zero() {
    const auto& members = workload_.groups[0].members;
    const int position = members[0][0] == 0 || members[1][0] == 0 ? 1 : 0;
    return {.peer = {position}, .size = size()};
  }

  op::Communicate collective() {
    op::Communicate call{
        below(3), {static_cast<collectives::Operation>(below(7)), size()}, factor()};
    collectives::Collective& made = call.collective;
    if (collectives::has_root(made.operation)) made.root = below(3);
    if (made.operation == collectives::Operation::alltoall && below(2) == 0) {
      const Bytes half = size();
      made.pair_sizes = std::make_shared<collectives::PairSizes>(
          collectives::PairSizes{{0_B, half, half}, {half, 0_B, 0_B}, {0_B, half / 3, half}});
      made.size = half * 2;
    }
    if (below(2) == 0) call.duration = time();
    return call;
  }

  void add_op(Program& program, int block) {
    const int stream = below(2);
    const auto add = [&](const Op::Action& action, int on) {
      program.blocks[block].push_back({action, on, name(program)});
    };
    const int kind = below(10);
    if (kind == 0) add(op::Compute{time(), name(program), part(), factor()}, stream);
    if (kind == 1) add(op::Delay{time(), part()}, stream);
    if (kind == 2) add(collective(), stream);
    if (kind == 3) add(op::HostCopy{size(), below(2) == 0}, stream);
    if (kind == 4) add(op::Allocate{size() - size()}, stream);
    if (kind == 5) add(op::Record{stream}, stream);
    if (kind == 6) add(op::Wait{below(2)}, stream);
    for (int left = kind == 7 ? below(3) : -1; left >= 0; --left) {
      add(op::Message{static_cast<op::Message::Kind>(below(3)), left > 0, below(3),
                      Peer{below(2) == 0 ? -1 : 2, true}, below(3), size(), factor()},
          stream);
    }
    if (kind > 7 && block < 3) {
      add(op::Repeat{block + 1 + below(3 - block), 1 + below(1'000'000) * below(2), below(3) - 1},
          0);
    }
  }

  std::mt19937_64 random_;
  Workload workload_;
};

/// Spells out every field of what a rank does, by name and not by index, with calls expanded.
struct Spelling {
  const Workload& workload;
  const Program& program;

  [[nodiscard]] std::string block(int index) const {
    std::string text;
    for (const Op& op : program.blocks[index]) {
      text += fmt::format("{} '{}' {}\n", program.streams[op.stream], program.names[op.name],
                          std::visit(*this, op.action));
    }
    return text;
  }

  std::string operator()(const op::Compute& a) const {
    return fmt::format("compute {} {} {} {}", a.duration.picoseconds(), program.names[a.category],
                       name_in(part_names, a.part), a.sensitivity);
  }
  std::string operator()(const op::Delay& a) const {
    return fmt::format("delay {} {}", a.duration.picoseconds(), name_in(part_names, a.part));
  }
  std::string operator()(const op::Communicate& a) const {
    const collectives::Collective& c = a.collective;
    std::string text = fmt::format("{} {} {} {} {} {}", to_string(c.operation), c.size.count(),
                                   c.root, workload.groups[a.group].name, a.pressure,
                                   a.duration ? a.duration->picoseconds() : -1);
    for (const auto& row : c.pair_sizes ? *c.pair_sizes : collectives::PairSizes()) {
      for (const Bytes size : row) text += fmt::format(" {}", size.count());
    }
    return text;
  }
  std::string operator()(const op::Message& a) const {
    return fmt::format("message {} {} {} {} {} {} {} {}", static_cast<int>(a.kind), a.batched,
                       workload.groups[a.group].name, a.peer.position, a.peer.relative, a.tag,
                       a.size.count(), a.pressure);
  }
  std::string operator()(const op::Flow& a) const {
    return fmt::format("flow {} {} {}", a.destination, a.size.count(), a.id);
  }
  std::string operator()(const op::HostCopy& a) const {
    return fmt::format("copy {} {}", a.size.count(), a.to_host);
  }
  std::string operator()(const op::Allocate& a) const {
    return fmt::format("allocate {}", a.size.count());
  }
  std::string operator()(const op::Record& a) const { return "record " + program.events[a.event]; }
  std::string operator()(const op::Wait& a) const { return "wait " + program.events[a.event]; }
  std::string operator()(const op::Repeat& a) const {
    const PassCounter c = a.counter < 0 ? PassCounter() : program.counters[a.counter];
    return fmt::format("repeat {} {} {} {} {} (\n{})", a.count, c.name, c.first, c.step, c.period,
                       block(a.block));
  }
};

std::string spell(const Workload& workload, int rank) {
  const Program& program = test::program_of(workload, rank);
  return fmt::format("{} on {}\n{}", program.name, program.streams[0],
                     Spelling{workload, program}.block(0));
}

Workload read_back(const std::string& text, int gpus) {
  return test::read_section(program_kind(), test::yaml(text), gpus);
}

TEST_CASE("an exported workload reads back the same") {
  const unsigned seed = GENERATE(range(1U, 41U));
  CAPTURE(seed);
  const Workload original = RandomWorkload(seed).workload();
  const Value exported = export_program(original);
  const Workload copy = read_back(seed % 2 == 0 ? to_yaml(exported) : to_json(exported), ranks);

  CHECK(copy.program_of_rank == original.program_of_rank);
  CHECK(copy.idle_part == original.idle_part);
  CHECK(copy.flow_count == original.flow_count);
  CHECK(copy.warnings.empty());
  CHECK(std::ranges::equal(copy.groups, original.groups, [](const auto& a, const auto& b) {
    return std::tie(a.name, a.members, a.part, a.waiting_part) ==
           std::tie(b.name, b.members, b.part, b.waiting_part);
  }));
  for (const int rank : {0, 1, 3}) {
    CHECK(spell(copy, rank) == spell(original, rank));
    CHECK(test::program_of(copy, rank).blocks.size() <= 4);  // shared blocks stay shared
  }
}

TEST_CASE("an exported training step reads back, and exports the same again") {
  Value document = test::yaml(R"(
cluster: {preset: h100, gpus: 16}
workload: {kind: training, model: llama3-8b, seq_length: 2048, micro_batch: 1, global_batch: 16,
           parallel: {tp: 2, pp: 4}})");
  const Field root(document);
  const topology::Cluster cluster = topology::read_cluster(root["cluster"]);
  const Workload training = read_workload({root["workload"], root["compute"], cluster});
  const std::string text = to_yaml(export_program(training));
  const Workload copy = read_back(text, cluster.gpus);
  CHECK(copy.program_of_rank == training.program_of_rank);
  CHECK(to_yaml(export_program(copy)) == text);
}

TEST_CASE("an export tells apart what shares a name, and drops what has no effect") {
  Workload workload{.program_of_rank = {0, 0}, .groups = {{"dp", {{0}, {1}}}, {"dp", {{0, 1}}}}};
  workload.programs = {{.streams = {"s", "s"},
                        .blocks = {{{op::Wait{0}},
                                    {op::Repeat{.block = 1, .count = 0}},
                                    {op::Record{1}, 1},
                                    {op::Communicate{.group = 1}}},
                                   {{op::Record{0}}}},
                        .events = {"", ""}}};
  const Workload copy = read_back(to_yaml(export_program(workload)), 2);
  CHECK(copy.groups.at(0).members == workload.groups[0].members);
  CHECK(spell(copy, 0) == " on s\ns 2 '' record event 2\ns '' all_reduce 0 0 dp 2 0 -1\n");
}

}  // namespace
}  // namespace weft::workload
