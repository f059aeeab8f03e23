#pragma once

// Key tables. A key of a user's file is declared once, as a member of its section's table:
//
//   struct PriceKeys : KeysOf<Prices> {
//     Key<double> gpu = add("gpu", type::number(0).or_else(0), "Of one GPU", &Prices::gpu);
//   };
//   const Prices prices = keys_of<PriceKeys>().read(section);
//
// Reading, the refusal of unknown keys and the JSON Schema all come from that.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/field.hpp"

namespace weft::inline core {

/// Gives the JSON Schema of the values that a key takes. Named parts go into `definitions`.
using Form = std::function<Value(Value& definitions)>;

/// Where the presets' values of a calibrated figure come from.
enum class Basis : std::uint8_t { none, measured, fitted, assumed };

/// All that a declaration says of a key's values, except how to read them.
struct KeyTraits {
  Form form;
  /// Null if there is none, or if it depends on a preset or on other keys.
  Value fallback;
  /// The file itself must give it; no preset can.
  bool is_required = false;
  Basis basis = Basis::none;
};

/// The values that a key takes. core/key_types.hpp has the usual ones.
template <class T>
struct Type {
  KeyTraits traits;
  std::function<T(const Field&)> read;

  /// The default, as a user would write it.
  [[nodiscard]] Type or_else(Value fallback) && {
    traits.fallback = std::move(fallback);
    return std::move(*this);
  }
  [[nodiscard]] Type required() && {
    traits.is_required = true;
    return std::move(*this);
  }
  [[nodiscard]] Type from(Basis basis) && {
    traits.basis = basis;
    return std::move(*this);
  }
};

/// A key as its table holds it.
struct KeyEntry {
  std::string_view name;
  std::string_view help;
  KeyTraits traits;

  /// Its place in `section`, with the default written in if it is absent and has one.
  [[nodiscard]] Field in(const Field& section) const;
};

template <class T>
class Key {
 public:
  Key(KeyEntry entry, std::function<T(const Field&)> read)
      : entry_(std::move(entry)), read_(std::move(read)) {}

  // NOLINTNEXTLINE(google-explicit-constructor): so that section[key] is its place in a document.
  operator std::string_view() const { return entry_.name; }
  [[nodiscard]] const KeyEntry& entry() const { return entry_; }

  /// Writes the default into the section if the key is absent, or refuses if it has none.
  [[nodiscard]] T read(const Field& section) const { return read_(entry_.in(section)); }
  /// For a default that depends on other keys.
  [[nodiscard]] T read(const Field& section, Value fallback) const {
    return read_(section[entry_.name].or_else(std::move(fallback)));
  }
  /// Writes nothing into the section.
  [[nodiscard]] std::optional<T> read_if_given(const Field& section) const {
    const Field field = section[entry_.name];
    return field.present() ? std::optional<T>(read_(field)) : std::nullopt;
  }

 private:
  KeyEntry entry_;
  std::function<T(const Field&)> read_;
};

/// The keys of one section. Derive from it, or from another table to extend that.
class KeyTable {
 public:
  [[nodiscard]] std::span<const KeyEntry> entries() const { return entries_; }
  /// Refuses any key of the section that is not declared here.
  void check(const Field& section) const;
  /// The JSON Schema of the section.
  [[nodiscard]] Value schema(Value& definitions) const;

 protected:
  /// `name` and `help` must outlive the table, as literals do.
  template <class T>
  Key<T> add(std::string_view name, Type<T> type, std::string_view help) {
    return {enter({name, help, std::move(type.traits)}), std::move(type.read)};
  }

 private:
  KeyEntry enter(KeyEntry entry);

  std::vector<KeyEntry> entries_;
};

/// A table whose keys may each be bound to a member of `Target`, which then needs no reader.
template <class Target>
class KeysOf : public KeyTable {
 public:
  /// Reads the bound keys in the order of their declaration.
  void fill(const Field& section, Target& target) const {
    for (const auto& assign : bound_) assign(section, target);
  }
  /// Checks the section, and reads its bound keys.
  [[nodiscard]] Target read(const Field& section) const {
    check(section);
    Target target;
    fill(section, target);
    return target;
  }

 protected:
  using KeyTable::add;

  template <class T, class Member, class Owner>
  Key<T> add(std::string_view name, Type<T> type, std::string_view help, Member Owner::* member) {
    const Key<T> key = add(name, std::move(type), help);
    bound_.push_back([key, member](const Field& section, Target& target) {
      if constexpr (std::is_same_v<Member, std::optional<T>>) {
        target.*member = key.read_if_given(section);
      } else {
        target.*member = key.read(section);
      }
    });
    return key;
  }

 private:
  std::vector<std::function<void(const Field&, Target&)>> bound_;
};

/// The one instance of a table.
template <class Keys>
const Keys& keys_of() {
  static const Keys keys;
  return keys;
}

}  // namespace weft::inline core
