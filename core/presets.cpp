#include "core/presets.hpp"

#include <algorithm>
#include <map>

#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::inline core {
namespace {

/// A key of a preset's text, with the comments above it and the keys or lines below it.
struct TextEntry {
  std::string key;
  std::string lines;
  std::vector<TextEntry> below;

  [[nodiscard]] std::string text() const {
    std::string all = lines;
    for (const TextEntry& entry : below) all += entry.text();
    return all;
  }

  void fill_from(const TextEntry& parent) {
    for (const TextEntry& theirs : parent.below) {
      const auto own = std::ranges::find(below, theirs.key, &TextEntry::key);
      if (own == below.end()) {
        below.push_back(theirs);
      } else {
        own->fill_from(theirs);
      }
    }
  }
};

/// Presets indent by two spaces. A key that has a value on its own line takes all that is below.
TextEntry outline_of(std::string_view text) {
  TextEntry top;
  std::vector<TextEntry*> open{&top};
  TextEntry* latest = &top;
  std::string comments;
  for (const std::string_view line : split(trim(text), '\n')) {
    const std::size_t indent = line.find_first_not_of(' ');
    const std::string whole = std::string(line) + '\n';
    if (indent == std::string_view::npos || line[indent] == '#') {
      comments += whole;
    } else if (indent / 2 >= open.size()) {
      latest->lines += whole;
    } else {
      open.resize(indent / 2 + 1);
      latest = &open.back()->below.emplace_back(TextEntry{
          std::string(trim(line.substr(0, line.find(':')))), std::exchange(comments, "") + whole});
      if (trim(line.substr(0, line.find('#'))).ends_with(':')) open.push_back(latest);
    }
  }
  return top;
}

}  // namespace

std::string_view Preset::summary() const {
  return text.starts_with('#') ? trim(text.substr(1, text.find('\n'))) : std::string_view();
}

Value Preset::parse() const {
  // Parsing would be much of the work in a study of small cases.
  thread_local std::map<std::pair<std::string, std::string>, Value> parsed;
  Value& document = parsed[{std::string(name), std::string(text)}];
  if (document.kind() == Value::Kind::null) {
    document = parse_yaml(text, {.name = "preset " + std::string(name)});
  }
  return document;
}

std::vector<std::string> PresetShelf::names() const {
  std::vector<std::string> names;
  names.reserve(presets_.size());
  for (const Preset& preset : presets_) names.emplace_back(preset.name);
  return names;
}

const Preset* PresetShelf::find(std::string_view name) const {
  const auto found = std::ranges::find(presets_, name, &Preset::name);
  return found == presets_.end() ? nullptr : &*found;
}

Value parse_with_ancestors(const PresetShelf& shelf, const Preset& preset) {
  Value document = preset.parse();
  if (const Field like = Field(document)["like"]; like.present()) {
    document.fill_from(parse_with_ancestors(shelf, shelf.named_by(like)));
  }
  return document;
}

std::string text_with_ancestors(const PresetShelf& shelf, const Preset& preset) {
  Value document = preset.parse();
  const Field like = Field(document)["like"];
  if (!like.present()) return std::string(preset.text);
  TextEntry outline = outline_of(preset.text);
  std::erase_if(outline.below, [](const TextEntry& entry) { return entry.key == "like"; });
  outline.fill_from(outline_of(text_with_ancestors(shelf, shelf.named_by(like))));
  return outline.text();
}

const Preset& PresetShelf::named_by(const Field& name) const {
  const Preset* preset = find(name.text());
  if (preset == nullptr) name.fail(unknown_name("preset", name.text(), names()));
  return *preset;
}

}  // namespace weft::inline core
