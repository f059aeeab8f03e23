#include "analysis/simai/document.hpp"

#include <algorithm>
#include <utility>

#include "core/field.hpp"
#include "core/result_document.hpp"
#include "topology/cluster.hpp"
#include "workload/program/program.hpp"

namespace weft::analysis::simai {

std::vector<std::string> warnings_about(const workload::AicbFile& file,
                                        const models::Layout& layout) {
  std::vector<std::string> warnings = workload::aicb_warnings(file, layout);
  if (std::ranges::any_of(file.rows, &workload::AicbRow::recomputed_rows)) {
    warnings.push_back(file.path +
                       ": SimAI's arithmetic leaves out the checkpoints' "
                       "recomputation; a workload of kind 'aicb' replays it");
  }
  return warnings;
}

Value estimate_document(const workload::AicbFile& file, const models::Layout& layout,
                        const Estimate& step, const std::string& path,
                        const std::vector<std::string>& warnings) {
  Value fields = Value::map();
  fields.set("gpus", layout.ranks());
  fields.set("file", path);
  fields.set("step_time_s", step.total().seconds());
  Value& breakdown = fields.set("breakdown_s", Value::map());
  for (const auto& [part, time] : {std::pair{workload::Part::compute, step.compute},
                                   {workload::Part::pipeline_bubble, step.bubble},
                                   {workload::Part::tp, step.tp},
                                   {workload::Part::ep, step.ep},
                                   {workload::Part::pp, step.pp},
                                   {workload::Part::dp, step.dp + step.expert_dp}}) {
    breakdown.set(name_in(workload::part_names, part), time.seconds());
  }
  Value document = result_document(fields, warnings);
  Value& lines = details_of(document).set("workload", Value::list());
  for (const std::string& line : workload::describe_aicb(file, layout)) lines.push(line);
  return document;
}

void mention_cluster(const simulation::Scenario& setting, Value& document) {
  details_of(document).set("cluster", topology::describe_cluster(setting.cluster));
}

}  // namespace weft::analysis::simai
