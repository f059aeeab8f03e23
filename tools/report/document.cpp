#include "tools/report/document.hpp"

namespace weft {

std::string_view weft_version() {
  return WEFT_VERSION;
}

Value result_document(const Value& fields, const std::vector<std::string>& warnings) {
  Value document = Value::map();
  document.set("version", 1);
  document.set("weft_version", weft_version());
  Value& listed = document.set("warnings", Value::list());
  for (const std::string& warning : warnings) listed.push(warning);
  document.fill_from(fields);
  return document;
}

}  // namespace weft
