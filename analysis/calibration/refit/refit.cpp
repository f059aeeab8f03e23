#include "analysis/calibration/refit/refit.hpp"

#include <algorithm>
#include <set>

#include "analysis/calibration/refit/steps.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

Value read_refit_plan(const std::string& top) {
  Value plan = read_yaml_file(top + "/tools/refit/plan.yaml");
  Field(plan).allow_keys({"version", "steps", "collectives", "compute", "serving"});
  check_format_version(Field(plan));
  return plan;
}

}  // namespace

std::vector<std::string> texts_in_plan(const Field& list) {
  std::vector<std::string> texts;
  for (const Field& item : list.items()) texts.push_back(item.text());
  return texts;
}

void write_preset(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

std::vector<std::string> refit_steps(const std::string& top) {
  Value plan = read_refit_plan(top);
  return texts_in_plan(Field(plan)["steps"]);
}

void refit_step(const std::string& name, const RefitTask& task) {
  Value document = read_refit_plan(task.top);
  const Field plan(document);
  const std::vector<std::string> steps = texts_in_plan(plan["steps"]);
  if (std::ranges::count(steps, name) == 0) {
    const std::set names(steps.begin(), steps.end());
    throw InputError(unknown_name("step", name, std::vector(names.begin(), names.end())));
  }
  if (name == "compute") {
    refit_compute(plan["compute"], task);
  } else if (name == "serving") {
    refit_serving(plan["serving"], task);
  } else {
    refit_collectives(name, plan["collectives"], task);
  }
}

}  // namespace weft::analysis
