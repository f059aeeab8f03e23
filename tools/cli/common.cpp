#include "tools/cli/common.hpp"

#include <filesystem>

#include "core/json.hpp"
#include "tools/report/document.hpp"
#include "workload/override.hpp"
#include "workload/scenario.hpp"

namespace weft {

Option set_option() {
  return {"--set", "KEY=VALUE", "Override a dotted scenario key with a YAML value; repeatable",
          Option::Count::any};
}

Option backend_option() {
  return {
      "--backend", "NAME",
      "flow (the default: links are shared), analytical (they are not) or packet (with queues)"};
}

void apply_overrides(const Arguments& arguments, Value& document) {
  for (const std::string& assignment : arguments.all("--set")) apply_override(document, assignment);
  if (arguments.has("--backend"))
    document.set_path("simulation.backend", arguments.value("--backend"));
}

Value document_for_cluster(const Value& cluster) {
  const std::string& name = cluster.text();
  const bool is_file =
      cluster_presets().find(name) == nullptr &&
      (name.find_first_of("./") != std::string::npos || std::filesystem::exists(name));
  Value document = Value::map();
  document.locate(cluster.location());
  document.set_path(is_file ? "cluster.file" : "cluster.preset", cluster);
  return document;
}

Value document_for_arguments(const Arguments& arguments) {
  Value document = Value::map();
  if (arguments.has("--cluster")) document = document_for_cluster(arguments.value("--cluster"));
  apply_overrides(arguments, document);
  return document;
}

void print_outcome(const Arguments& arguments, Console& console, const Value& fields,
                   const std::string& text, const std::vector<std::string>& warnings) {
  console.print(arguments.has("--json") ? to_json(result_document(fields, warnings)) : text);
  for (const std::string& warning : warnings) console.warn(warning);
}

}  // namespace weft
