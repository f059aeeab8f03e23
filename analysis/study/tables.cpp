#include "analysis/study/tables.hpp"

#include <algorithm>
#include <set>

#include "analysis/study/study.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"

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

std::string verdict(const Value& fields) {
  return fields.find("missed")->children().empty() ? fields.find("status")->text() : "missed";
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

/// "tp=8 pp=4", without what is 1 or empty, and with long lists cut short.
std::string describe_layout(const Value* layout) {
  if (layout == nullptr) return "";
  std::vector<std::string> parts;
  for (const Value& chosen : layout->children()) {
    std::string text = one_line(chosen);
    if (text == "1" || text == "[]") continue;
    if (chosen.children().size() > 4) text = "[" + one_line(chosen.children().front()) + ", ...]";
    parts.push_back(std::string(split(chosen.key(), '.').back()) + "=" + text);
  }
  return join(parts, " ");
}

std::string describe_step(const Value& fields) {
  const std::optional<double> seconds = to_number(cell(entry(fields, "result", "step_time_s")));
  return seconds ? to_string(Time::from_seconds(*seconds)) : "";
}

}  // namespace

std::string describe_cases(const Value& document) {
  const Value& cases = *document.find("cases");
  const bool searched = !layout_keys(cases).empty();
  const bool timed = std::ranges::count(texts(*document.find("columns")), "step_time_s") > 0;
  const auto row = [&](std::vector<std::string> cells) {
    if (!searched) cells.erase(cells.begin() + 3);
    if (!timed) cells.erase(cells.begin() + 2);
    return cells;
  };
  TextTable table(row({"Case", "Status", ">Step", "Layout", "Reason"}));
  for (const Value& each : cases.children()) {
    table.add(row({printable(cell(each.find("name"))), verdict(each), describe_step(each),
                   describe_layout(each.find("layout")), printable(cell(each.find("reason")))}));
  }
  return table.str();
}

std::string results_csv(const Value& document) {
  const Value& cases = *document.find("cases");
  const std::vector<std::string> keys = texts(*document.find("keys"));
  const std::vector<std::string> chosen = layout_keys(cases);
  const std::vector<std::string> columns = texts(*document.find("columns"));

  std::vector<std::string> cells{"name"};
  cells.insert(cells.end(), keys.begin(), keys.end());
  cells.insert(cells.end(), {"status", "missed"});
  for (const std::string& key : chosen) cells.push_back("layout." + key);
  cells.insert(cells.end(), columns.begin(), columns.end());
  cells.insert(cells.end(), {"reason", "folder"});
  std::string csv = csv_row(cells);

  for (const Value& each : cases.children()) {
    cells = {cell(each.find("name"))};
    for (const std::string& key : keys) cells.push_back(cell(setting(each, "set", key)));
    cells.push_back(cell(each.find("status")));
    cells.push_back(std::to_string(each.find("missed")->children().size()));
    for (const std::string& key : chosen) cells.push_back(cell(setting(each, "layout", key)));
    for (const std::string& key : columns) cells.push_back(cell(entry(each, "result", key)));
    cells.insert(cells.end(), {cell(each.find("reason")), cell(each.find("folder"))});
    csv += csv_row(cells);
  }
  return csv;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

}  // namespace weft::analysis
