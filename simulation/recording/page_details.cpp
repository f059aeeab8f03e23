#include "simulation/recording/page_details.hpp"

#include <algorithm>
#include <map>

#include "core/field.hpp"
#include "simulation/packet_fields.hpp"
#include "topology/family.hpp"
#include "topology/survey/blueprint.hpp"

namespace weft::simulation {
namespace {

/// The first rank of each stage that has a name of its own, if there are several.
Value named_ranks(const Scenario& scenario, const Result& result) {
  Value ranks = Value::list();
  if (result.stages.size() < 2) return ranks;
  std::map<std::string_view, int> namesakes;
  for (const backends::StageResult& stage : result.stages) ++namesakes[stage.name];
  for (int program = 0; const backends::StageResult& stage : result.stages) {
    const bool is_run = scenario.workload.program_of_rank[stage.first_rank] == program++;
    if (!is_run || stage.name.empty() || namesakes[stage.name] > 1) continue;
    Value& rank = ranks.push(Value::map());
    rank.set("rank", stage.first_rank);
    // A job's program that has no name of its own is called "job/".
    rank.set("name", stage.name.substr(0, stage.name.size() - (stage.name.ends_with('/') ? 1 : 0)));
  }
  return ranks;
}

/// Where the breakdown puts each group's transfers.
Value parts_of_groups(const Scenario& scenario) {
  Value groups = Value::list();
  for (const workload::GroupFamily& family : scenario.workload.groups) {
    Value& group = groups.push(Value::map());
    group.set("name", family.title());
    group.set("part", name_in(workload::part_names, family.part));
  }
  return groups;
}

const workload::TrainingFacts* training_facts(const Scenario& scenario) {
  if (scenario.workload.training) return &*scenario.workload.training;
  for (const Job& job : scenario.jobs) {
    if (job.workload.training) return &*job.workload.training;
  }
  return nullptr;
}

/// Tensors get what is left once the context, buffers and allocator slack have their share.
Value gpu_memory(const workload::TrainingFacts& facts) {
  Value memory = Value::map();
  memory.set("capacity_bytes", facts.memory_capacity.count());
  memory.set("for_tensors_bytes", facts.room_for_tensors().real());
  return memory;
}

/// The share of the flows that have ended, at a bounded number of times.
Value flows_ended(std::vector<Time> ends) {
  constexpr std::size_t most_steps = 400;
  std::ranges::sort(ends);
  Value curve = Value::list();
  const std::size_t steps = std::min(most_steps, ends.size());
  for (std::size_t step = 1; step <= steps; ++step) {
    const std::size_t count = step * ends.size() / steps;
    Value& point = curve.push(Value::map());
    point.set("at_s", ends[count - 1].seconds());
    point.set("share", static_cast<double>(count) / static_cast<double>(ends.size()));
  }
  return curve;
}

}  // namespace

Value page_details(const Scenario& scenario, const Result& result, const RunRecording& recording) {
  Value page = Value::map();
  page.set("named_ranks", named_ranks(scenario, result));
  page.set("groups", parts_of_groups(scenario));
  if (const auto* facts = training_facts(scenario)) page.set("gpu_memory", gpu_memory(*facts));
  page.set("flows_ended", flows_ended(result.flow_finish));
  if (result.packets) page.set("packets", packet_history_fields(result.packets->history));
  page.set("traced_ranks", recording.ranks());
  page.set("has_passes", recording.has_passes());
  page.set("heat", recording.heat());
  page.set("trace", recording.trace().fields());
  // A drawing needs every switch built, which a run does not.
  constexpr int most_drawn_gpus = 1 << 17;
  if (scenario.cluster.gpus <= most_drawn_gpus) {
    const topology::Fabric cabled = topology::build_as_cabled(scenario.cluster);
    const topology::SwitchMap map = topology::map_switches(cabled);
    page.set("blueprint", topology::make_blueprint(cabled, map));
    // Circuits that were laid for the job are not those of the drawing.
    if (map.nodes() == 1 || !scenario.cluster.fabric.shape->awaits_traffic())
      page.set("loads", recording.wire_loads().between_places(cabled, map));
  }
  return page;
}

}  // namespace weft::simulation
