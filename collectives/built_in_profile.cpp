#include "collectives/built_in_profile.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "collectives/settings.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::collectives {
namespace {

std::string opening_comment(const Preset& file) {
  std::string comment;
  for (const std::string_view line : split(file.text, '\n')) {
    if (!line.starts_with('#')) break;
    comment += fmt::format("{}\n", line);
  }
  return comment;
}

/// Adds to `files` each one that a figure comes from.
std::string commented_section(const Value& section, const std::string& indent,
                              std::vector<const Preset*>& files) {
  std::string figures;
  std::string subsections;
  for (const Value& entry : section.children()) {
    if (entry.is_map()) {
      subsections += fmt::format("{}{}:\n{}", indent, entry.key(),
                                 commented_section(entry, indent + "  ", files));
      continue;
    }
    const PresetLine line = line_of(entry);
    if (std::ranges::count(files, line.file) == 0) files.push_back(line.file);
    figures += fmt::format("{}{}: {}{}{}\n", indent, entry.key(), entry.text(),
                           line.comment.empty() ? "" : "  ", line.comment);
  }
  return figures + subsections;
}

}  // namespace

Value built_in_profile(std::string_view preset) {
  const Preset* own = library_presets().find(preset);
  ensure(own != nullptr, "every cluster preset has a library profile");
  Value file = parse_with_ancestors(library_presets(), *own);
  for (const Preset& shared : shared_library_presets().all()) file.fill_from(shared.parse());
  Value profile = std::move(Field(file)["collectives"]["profile"].value());
  for (Value& section : profile.children()) {
    const Value* like = section.is_map() ? section.find("like") : nullptr;
    if (like == nullptr) continue;
    const Value* model = profile.find(like->text());
    ensure(model != nullptr, "a subsection is like one that exists");
    section.fill_from(*model);
    section.erase("like");
  }
  return profile;
}

std::string built_in_profile_text(std::string_view preset) {
  std::vector<const Preset*> files{library_presets().find(preset)};
  const std::string figures = commented_section(built_in_profile(preset), "    ", files);
  std::string text;
  for (const Preset* file : files) text += opening_comment(*file);
  return text + "collectives:\n  profile:\n" + figures;
}

PresetLine line_of(const Value& figure) {
  const Location& place = figure.location();
  const std::string_view source = place.source->name;
  const std::string_view name = source.substr(source.rfind(' ') + 1);
  PresetLine line{.file = library_presets().find(name), .number = place.line};
  line.shared = line.file == nullptr;
  if (line.shared) line.file = shared_library_presets().find(name);
  ensure(line.file != nullptr, "a built-in figure comes from a preset");
  const std::string_view text = split(line.file->text, '\n').at(line.number - 1);
  line.comment = text.substr(std::min(text.find('#'), text.size()));
  return line;
}

}  // namespace weft::collectives
