#pragma once

#include <concepts>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

namespace weft::inline core {

/// Where input came from: a file, a preset or a command-line option.
struct Source {
  std::string name;
  /// Relative paths start here. Empty means the working directory.
  std::string folder;
};

struct Location {
  std::shared_ptr<const Source> source;
  int line = 0;  ///< From 1; 0 where the source has no lines.

  /// A location that is no file, such as "--gpus".
  static Location named(std::string name);
  /// "scenario.yaml:12".
  [[nodiscard]] std::string describe() const;
};

/// A YAML or JSON document, as read from a user or built for output. Maps keep their order, and
/// references to children stay valid as others are added.
class Value {
 public:
  /// Parsed scalars are all `text` until a Field reads them as something else.
  enum class Kind : std::uint8_t { null, text, integer, number, boolean, list, map };

  // NOLINTBEGIN(google-explicit-constructor): scalars convert, so that documents read as literals.
  Value();
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(bool flag);
  Value(std::integral auto number) : Value(Kind::integer, std::to_string(number)) {}
  /// The number must be finite.
  Value(double number);
  // NOLINTEND(google-explicit-constructor)

  // Out of line, so that no other file has to compile a list of values.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value list();
  static Value map();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
  [[nodiscard]] bool is_map() const { return kind_ == Kind::map; }
  [[nodiscard]] bool is_scalar() const { return kind_ != Kind::null && !is_list() && !is_map(); }

  /// A scalar's text.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The key under which this value stands in its map.
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] const std::list<Value>& children() const { return children_; }
  [[nodiscard]] std::list<Value>& children() { return children_; }

  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] Value* find(std::string_view key);
  /// Adds or replaces a map's entry, and returns the entry.
  Value& set(std::string_view key, Value value);
  /// Sets "a.b.c", making maps on the way; "a.0.c" indexes a list. Throws InputError.
  void set_path(std::string_view dotted_key, Value value);
  void erase(std::string_view key);
  /// Appends to a list, and returns the item.
  Value& push(Value value);

  /// Takes another value's content, keeping this one's key and location.
  void assign(Value content);
  /// Adds, at any depth of maps, the entries of `defaults` that this map lacks.
  void fill_from(const Value& defaults);
  Value& locate(Location location);

 private:
  Value(Kind kind, std::string text);

  Kind kind_ = Kind::null;
  std::string key_;
  std::string text_;
  std::list<Value> children_;
  Location location_;
};

}  // namespace weft::inline core
