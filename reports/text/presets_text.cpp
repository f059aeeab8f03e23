#include "reports/text/presets_text.hpp"

#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/data.hpp"

namespace weft::reports {

std::string describe_presets(const Value& document) {
  const Data result(document);
  if (result["schema"].present()) return to_json(result["schema"].value());
  if (result["yaml"].present()) return result["yaml"].text();

  std::vector<std::string> sections;
  for (const Data& category : result.items()) {
    if (!category.value().is_list() || category.key() == "warnings") continue;
    TextTable table({category.key() + ":", ""});
    for (const Data& preset : category.items()) {
      table.add({"  " + preset["name"].text(), preset["summary"].text()});
    }
    sections.push_back(table.str());
  }
  return join(sections, "\n");
}

}  // namespace weft::reports
