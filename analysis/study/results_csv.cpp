#include "analysis/study/results_csv.hpp"

#include <algorithm>

#include "analysis/study/study.hpp"
#include "core/dotted.hpp"
#include "core/table.hpp"

namespace weft::analysis {
namespace {

std::string cell(const Value* value) {
  return value == nullptr || value->kind() == Value::Kind::null ? "" : one_line(*value);
}

const Value* entry(const Value& fields, std::string_view section, std::string_view key) {
  const Value* found = fields.find(section);
  return found != nullptr ? find_dotted(*found, key) : nullptr;
}

/// An entry whose key has dots, and may be the start of another's.
const Value* setting(const Value& fields, std::string_view section, std::string_view key) {
  const Value* found = fields.find(section);
  return found != nullptr ? found->find(key) : nullptr;
}

/// As the case set it, or else as it was resolved.
std::string setting_cell(const Value& fields, const std::string& key) {
  if (const Value* given = setting(fields, "set", key)) return cell(given);
  if (const Value* resolved = setting(fields, "settings", key)) return cell(resolved);
  if (key.ends_with(".preset"))
    return cell(setting(fields, "settings", key.substr(0, key.rfind('.'))));
  Value entries = Value::map();
  for (const Value& each : fields.find("settings")->children()) {
    if (each.key().starts_with(key + ".") && each.kind() != Value::Kind::null)
      entries.set(each.key().substr(key.size() + 1), each);
  }
  return entries.children().empty() ? "" : cell(&entries);
}

std::vector<std::string> texts(const Value& list) {
  std::vector<std::string> all;
  for (const Value& item : list.children()) all.push_back(item.text());
  return all;
}

std::vector<std::string> layout_keys(const Value& cases) {
  std::vector<std::string> keys;
  for (const Value& each : cases.children()) {
    const Value* layout = each.find("layout");
    if (layout == nullptr) continue;
    for (const Value& chosen : layout->children()) {
      if (std::ranges::count(keys, chosen.key()) == 0) keys.push_back(chosen.key());
    }
  }
  return keys;
}

}  // namespace

std::string results_csv(const Value& document) {
  const Value& cases = *document.find("cases");
  const std::vector<std::string> keys = texts(*document.find("keys"));
  const std::vector<std::string> chosen = layout_keys(cases);
  const std::vector<std::string> columns = texts(*document.find("columns"));

  std::vector<std::string> cells{"name"};
  cells.insert(cells.end(), keys.begin(), keys.end());
  cells.insert(cells.end(), {"status", "missed"});
  const bool has_frontier = document.find("frontier") != nullptr;
  if (has_frontier) cells.emplace_back("on_frontier");
  for (const std::string& key : chosen) cells.push_back("layout." + key);
  cells.insert(cells.end(), columns.begin(), columns.end());
  cells.insert(cells.end(), {"reason", "folder"});
  std::string csv = csv_row(cells);

  for (const Value& each : cases.children()) {
    cells = {cell(each.find("name"))};
    for (const std::string& key : keys) cells.push_back(setting_cell(each, key));
    cells.push_back(cell(each.find("status")));
    cells.push_back(std::to_string(each.find("missed")->children().size()));
    if (has_frontier) cells.push_back(cell(each.find("on_frontier")));
    for (const std::string& key : chosen) cells.push_back(cell(setting(each, "layout", key)));
    for (const std::string& key : columns) cells.push_back(cell(entry(each, "result", key)));
    cells.insert(cells.end(), {cell(each.find("reason")), cell(each.find("folder"))});
    csv += csv_row(cells);
  }
  return csv;
}

}  // namespace weft::analysis
