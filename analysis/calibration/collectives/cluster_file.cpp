#include "analysis/calibration/collectives/cluster_file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/comment.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

std::string indented(const std::string& text, std::string_view indent) {
  std::string result;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) result += fmt::format("{}{}\n", indent, line);
  }
  return result;
}

/// The profile holds only numbers and names, which have been read, so none needs quoting.
std::string write_section(const Value& section, std::string_view name,
                          std::span<const FittedValue> values) {
  std::string scalars;
  std::string subsections;
  for (const Value& entry : section.children()) {
    if (entry.is_map()) {
      subsections +=
          entry.key() + ":\n" + indented(write_section(entry, entry.key(), values), "  ");
      continue;
    }
    const auto fitted = std::ranges::find_if(values, [&](const FittedValue& value) {
      return value.section == name && value.key == entry.key();
    });
    scalars += fmt::format("{}: {}", entry.key(), trim(entry.text()));
    if (fitted != values.end()) {
      scalars +=
          fmt::format("  # {}: {}", fitted->determined ? "fitted" : "assumed", fitted->meaning);
    } else if (name == "calibrated") {
      scalars += "  # measured: the largest in the tables";
    } else if (entry.key() != "generation" && entry.key() != "nccl_release") {
      scalars += "  # assumed: as it was given";
    }
    scalars += "\n";
  }
  return scalars + subsections;
}

}  // namespace

Value with_values(Value document, std::span<const FittedValue> values) {
  const Field profile =
      Field(document)["collectives"].or_else(Value::map())["profile"].or_else(Value::map());
  for (const FittedValue& value : values) {
    if (!value.determined) continue;
    const Field section =
        value.section.empty() ? profile : profile[value.section].or_else(Value::map());
    section.value().set(value.key, value.value);
  }
  return document;
}

std::string write_cluster_file(const Value& start, std::span<const FittedValue> values,
                               std::span<const std::string> notes) {
  Value document = with_values(start, values);
  const Field collectives = Field(document)["collectives"];
  std::string text;
  for (const std::string& note : notes) text += as_comment(note);
  Value head = Value::map();
  head.set("version", 1);
  for (const char* key : {"cluster", "compute"}) {
    if (const Value* section = start.find(key)) head.set(key, *section);
  }
  text += to_yaml(head) + "collectives:\n";
  const std::string fitted = write_section(collectives["profile"].value(), "", values);
  collectives.value().erase("profile");
  if (!collectives.value().children().empty()) text += indented(to_yaml(collectives.value()), "  ");
  return text + "  profile:\n" + indented(fitted, "    ");
}

}  // namespace weft::analysis
