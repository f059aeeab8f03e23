#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/program/kinds.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::workload {
namespace {

struct CollectiveKeys : WorkloadKeys<KeysOf<collectives::Collective>> {
  Key<collectives::Operation> op =
      add("op", type::choice<collectives::Operation>(collectives::operation_names),
          "The collective", &collectives::Collective::operation);
  Key<Bytes> size = add("size", type::size(), "The whole buffer, as in nccl-tests",
                        &collectives::Collective::size);
  Key<int> root =
      add("root", type::integer(0), "For broadcast and reduce, a position in the group");
  Key<std::int64_t> repeat =
      add("repeat", type::long_integer(1).or_else(1), "How many to run, one after another");
  Key<Field> groups =
      add("groups", rank_groups_type(),
          "One group, or disjoint groups that run at once. Other ranks idle; by default all ranks");
};

GroupFamily read_family(const Field& groups, int ranks) {
  if (!groups.present()) return {.name = "world", .members = {all_ranks(ranks)}};
  return {.name = "groups", .members = read_rank_groups(groups, ranks)};
}

collectives::Collective read_collective(const Field& section, const GroupFamily& family) {
  const auto& keys = keys_of<CollectiveKeys>();
  collectives::Collective collective = keys.read(section);
  const Field root = section[keys.root];
  if (!root.present()) return collective;
  if (!collectives::has_root(collective.operation)) {
    root.fail("only broadcast and reduce have a root");
  }
  const auto smallest = std::ranges::min_element(family.members, {}, &std::vector<int>::size);
  collective.root = root.integer(0, static_cast<int>(smallest->size()) - 1);
  return collective;
}

std::string describe(const collectives::Collective& collective, const GroupFamily& family,
                     std::int64_t count) {
  std::string text =
      fmt::format("{} of {} ", to_string(collective.operation), to_string(collective.size));
  text += family.members.size() == 1
              ? "on " + counted(std::ssize(family.members.front()), "rank")
              : fmt::format("in {} at once", counted(std::ssize(family.members), "group"));
  return count == 1 ? text : fmt::format("{}, {}", text, counted(count, "time"));
}

Workload read_collective_workload(const WorkloadInput& input) {
  const Field& section = input.section;
  const auto& keys = keys_of<CollectiveKeys>();
  GroupFamily family = read_family(section[keys.groups], input.cluster.gpus);
  const collectives::Collective collective = read_collective(section, family);
  const std::int64_t count = keys.repeat.read(section);

  Program program;
  program.blocks = {{{.action = op::Repeat{.block = 1, .count = count}}},
                    {{.action = op::Communicate{.collective = collective}}}};

  Workload workload;
  workload.description = {describe(collective, family, count)};
  workload.programs.push_back(std::move(program));
  constexpr int idle = 1;
  workload.program_of_rank.assign(input.cluster.gpus, idle);
  for (const std::vector<int>& group : family.members) {
    for (const int rank : group) workload.program_of_rank[rank] = 0;
  }
  if (std::ranges::count(workload.program_of_rank, idle) > 0) {
    workload.programs.push_back({.name = "idle"});
  }
  workload.groups.push_back(std::move(family));
  return workload;
}

}  // namespace

WorkloadKind collective_kind() {
  return {"collective", keys_of<CollectiveKeys>(), read_collective_workload};
}

}  // namespace weft::workload
