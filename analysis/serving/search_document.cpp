#include <fmt/format.h>

#include "analysis/search/scenario_file.hpp"
#include "analysis/serving/search.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

Value deployment_fields(const Deployment& deployment, const std::string& layout) {
  Value fields = Value::map();
  fields.set("layout", layout);
  fields.set("gpus", deployment.gpus());
  fields.set("disaggregated", deployment.prefill.replicas > 0);
  fields.set("set", deployment.settings());
  return fields;
}

Value trial_fields(const DeploymentTrial& trial) {
  Value fields = deployment_fields(trial.deployment, trial.layout);
  fields.set("result", trial.result);
  return fields;
}

Value operating_point_fields(const OperatingPoint& point) {
  Value fields = deployment_fields(point.deployment, point.layout);
  fields.set("concurrency", point.concurrency);
  fields.set("output_tokens_per_s_per_gpu", point.per_gpu);
  fields.set("output_tokens_per_s_per_user", point.per_user);
  fields.set("on_frontier", point.on_frontier);
  return fields;
}

}  // namespace

Value serving_search_document(const ServingSearch& search) {
  Value fields = Value::map();
  fields.set("exact", false);
  Value& counts = fields.set("counts", Value::map());
  counts.set("considered", search.layouts);
  counts.set("invalid", search.invalid_layouts);
  counts.set("simulated", search.simulated);
  Value& candidates = fields.set("candidates", Value::list());
  for (const DeploymentTrial& trial : search.candidates) candidates.push(trial_fields(trial));
  Value& baseline = fields.set("baseline", Value::map());
  if (search.baseline.error.empty()) {
    baseline.set("layout", search.baseline.layout);
    baseline.set("result", search.baseline.result);
  } else {
    baseline.set("error", search.baseline.error);
  }
  if (search.closest) fields.set("closest", trial_fields(*search.closest));
  Value& points = fields.set("operating_points", Value::list());
  for (const OperatingPoint& point : search.points) points.push(operating_point_fields(point));

  Value document = result_document(fields, search.candidates.empty()
                                               ? std::vector<std::string>()
                                               : warnings_of(search.candidates.front().result));
  details_of(document).set("kind", "serving");
  if (search.closest) {
    record_failure(document,
                   {Status::run_failed,
                    {fmt::format("no deployment on up to {} meets the limits; the closest is {}. A "
                                 "search takes no more GPUs than the scenario has",
                                 counted(search.gpus, "GPU"), search.closest->layout)}});
  }
  return document;
}

std::string deployment_file(const Value& scenario, const DeploymentTrial& trial,
                            const std::string& path) {
  Value document = trial.deployment.applied_to(scenario);
  move_paths_to(document, path);
  return fmt::format("# Found by weft search: {} meet the limits.\n{}",
                     counted(trial.deployment.gpus(), "GPU"), to_yaml(document));
}

}  // namespace weft::analysis
