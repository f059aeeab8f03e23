#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::inline core {

class Field;
class Value;

/// A commented YAML file that was compiled in.
struct Preset {
  std::string_view name;
  std::string_view text;

  /// The first line of its opening comment.
  [[nodiscard]] std::string_view summary() const;
  [[nodiscard]] Value parse() const;
};

/// The presets of one folder. `weft_embed` in CMake defines a function that returns one.
class PresetShelf {
 public:
  explicit PresetShelf(std::span<const Preset> presets) : presets_(presets) {}

  [[nodiscard]] std::span<const Preset> all() const { return presets_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const Preset* find(std::string_view name) const;
  /// The preset that `name` holds. Any other name is refused, with the nearest.
  [[nodiscard]] const Preset& named_by(const Field& name) const;

 private:
  std::span<const Preset> presets_;
};

/// With what it leaves out filled in from the preset that its `like` names.
Value parse_with_ancestors(const PresetShelf& shelf, const Preset& preset);
/// The same as text, in which each key keeps its comments.
std::string text_with_ancestors(const PresetShelf& shelf, const Preset& preset);

}  // namespace weft::inline core
