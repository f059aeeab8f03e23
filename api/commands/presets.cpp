#include "analysis/presets/catalogue.hpp"
#include "api/commands/commands.hpp"
#include "api/schema/schema.hpp"
#include "core/result_document.hpp"
#include "reports/text/presets_text.hpp"

namespace weft::api {
namespace {

Value run_presets(const Request& request, Context& /*context*/) {
  if (request.has("--schema")) {
    if (request.has("NAME")) throw InputError("give a preset's name or --schema, and not both");
    Value fields = Value::map();
    fields.set("schema", request.parsed("--schema", file_schema));
    return result_document(fields, {});
  }
  return request.has("NAME") ? analysis::look_up_preset(request.text("NAME"))
                             : analysis::list_presets();
}

}  // namespace

Command presets_command() {
  return {.name = "presets",
          .summary = "List the built-in clusters, models and recipes, or print one",
          .example = "weft presets h100 > my-cluster.yaml",
          .options = {{"NAME", "", "A preset to print, or a kind to list: clusters, models, ..."},
                      {"--schema", "KIND",
                       "Print the JSON Schema of a scenario, cluster or study file"}},
          .run = run_presets,
          .describe = reports::describe_presets};
}

}  // namespace weft::api
