#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "workload/program/file/keys.hpp"
#include "workload/program/file/program_reader.hpp"
#include "workload/program/kinds.hpp"

namespace weft::workload {
namespace {

using program_file::Context;

constexpr int unassigned = -1;

struct ProgramWorkloadKeys : program_file::ContentKeys<WorkloadKeys<>> {
  Key<std::string> file =
      add("file", type::path(), "A file that holds groups, blocks, programs and idle_part");
};

void add_program(const Field& entry, Context& context, Workload& workload) {
  const Field listed = keys_of<program_file::ProgramKeys>().ranks.read(entry);
  const std::vector<int> ranks = listed.indices(context.ranks);
  for (const int rank : ranks) {
    int& program = workload.program_of_rank[rank];
    if (program != unassigned) {
      listed.fail(
          fmt::format("rank {} already runs programs.{}; a rank has one program", rank, program));
    }
    program = static_cast<int>(workload.programs.size());
  }
  workload.programs.push_back(read_program(entry, ranks, context));
}

void check_flow_ids(const Context& context) {
  std::vector<bool> taken(context.flows.size());
  for (const auto& [entry, id] : context.flows) {
    if (id >= std::ssize(taken) || taken[id]) {
      entry[program_file::op_keys().id].fail(fmt::format(
          "{} is taken or too large; give each flow one of 0 to {}", id, taken.size() - 1));
    }
    taken[id] = true;
  }
}

Workload read_programs(const Field& document, int ranks) {
  const auto& keys = keys_of<ProgramWorkloadKeys>();
  Context context{.ranks = ranks, .groups = {document[keys.groups], ranks}};
  if (const Field blocks = document[keys.blocks]; blocks.present()) {
    for (const Field& block : blocks.entries()) context.blocks.emplace(block.key(), block);
  }

  Workload workload;
  workload.program_of_rank.assign(ranks, unassigned);
  for (const Field& entry : keys.programs.read(document)) add_program(entry, context, workload);
  const int programs = static_cast<int>(workload.programs.size());
  if (programs == 0) document[keys.programs].fail("list at least one program");
  check_flow_ids(context);

  const auto idle = std::ranges::count(workload.program_of_rank, unassigned);
  workload.description = {
      fmt::format("{} on {}", counted(programs, "program"), counted(ranks - idle, "rank"))};
  if (idle > 0) {
    workload.description.push_back(counted(idle, "idle rank"));
    std::ranges::replace(workload.program_of_rank, unassigned, programs);
    workload.programs.push_back({.name = "idle"});
  }
  workload.idle_part = keys.idle_part.read_if_given(document).value_or(Part::other);
  workload.groups = std::move(context.groups).take();
  workload.flow_count = static_cast<int>(context.flows.size());
  workload.warnings = std::move(context.warnings);
  for (const auto& [name, block] : context.blocks) {
    if (context.used_blocks.contains(name)) continue;
    workload.warnings.push_back(block.where() + ": no program runs this block");
  }
  return workload;
}

Workload read_program_workload(const WorkloadInput& input) {
  const Field& section = input.section;
  const auto& keys = keys_of<ProgramWorkloadKeys>();
  if (!section[keys.file].present()) return read_programs(section, input.cluster.gpus);

  for (const Field& entry : section.entries()) {
    if (entry.key() != keys.kind.entry().name && entry.key() != keys.file.entry().name) {
      entry.fail("with 'file', this key belongs in that file");
    }
  }
  Value content = read_yaml_file(keys.file.read(section));
  const Field document(content);
  check_format_version(document);
  keys_of<program_file::ProgramFileKeys>().check(document);
  return read_programs(document, input.cluster.gpus);
}

}  // namespace

WorkloadKind program_kind() {
  return {"program", keys_of<ProgramWorkloadKeys>(), read_program_workload};
}

}  // namespace weft::workload
