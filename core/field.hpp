#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::inline core {

/// A strict view of one place in a document, which may be absent. Every refusal is an InputError
/// that names the file, line and dotted key.
///
/// Reading resolves the document in place: defaults are written in, scalars get their type and
/// paths become absolute. What is left afterwards reruns to the same result.
class Field {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit Field(Value& document) : value_(&document) {}

  [[nodiscard]] bool present() const { return value_ != nullptr; }
  [[nodiscard]] bool is_map() const { return present() && value_->is_map(); }
  [[nodiscard]] bool is_list() const { return present() && value_->is_list(); }
  [[nodiscard]] bool is_scalar() const { return present() && value_->is_scalar(); }
  /// The last part of the dotted key.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// The value itself, which must be present.
  [[nodiscard]] Value& value() const;

  /// An entry of this map.
  Field operator[](std::string_view key) const;
  /// This field, with `fallback` written in if it is absent.
  [[nodiscard]] Field or_else(Value fallback) const;
  /// Refuses any key of this map that is not listed.
  void allow_keys(Names keys) const { allow_keys(std::span(keys.begin(), keys.size())); }
  void allow_keys(std::span<const std::string_view> keys) const;
  /// The items of a list.
  [[nodiscard]] std::vector<Field> items() const;
  /// The items of a list, or this field alone if it is something else.
  [[nodiscard]] std::vector<Field> one_or_more() const;
  /// The entries of a map.
  [[nodiscard]] std::vector<Field> entries() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] int integer(int least, int most = std::numeric_limits<int>::max()) const;
  [[nodiscard]] std::int64_t long_integer(
      std::int64_t least, std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] double number(double least, double most = std::numeric_limits<double>::max()) const;
  [[nodiscard]] Bytes bytes() const { return parsed(parse_bytes); }
  [[nodiscard]] Time time() const { return parsed(parse_time); }
  [[nodiscard]] Rate rate() const { return parsed(parse_rate); }
  /// A path, relative to the file that holds it.
  [[nodiscard]] std::string path() const;
  /// "0-7,16" or a list of such, each index below `count`.
  [[nodiscard]] std::vector<int> indices(int count) const;

  /// The position of this text among `names`.
  [[nodiscard]] std::size_t one_of(std::span<const std::string_view> names) const;
  /// The enumerator named by this text, given the names in the enumeration's order.
  template <class Enum, std::size_t N>
  [[nodiscard]] Enum choice(const std::array<std::string_view, N>& names) const {
    return static_cast<Enum>(one_of(names));
  }

  /// Applies `parse` to the text, adding this field's location to an InputError that it throws.
  template <class Parse>
  [[nodiscard]] auto parsed(Parse parse) const -> decltype(parse(std::string())) {
    const std::string content = text();
    try {
      return parse(content);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  /// "scenario.yaml:12: workload.parallel.tp".
  [[nodiscard]] std::string where() const;
  [[noreturn]] void fail(std::string_view why) const;

 private:
  Field(Value* value, const Field& parent, std::string key);
  [[nodiscard]] Value& map() const;

  Value* value_;
  Value* parent_ = nullptr;
  std::string key_;
  std::string dotted_key_;
};

/// Checks a file's `version`, which is 1 if absent.
void check_format_version(const Field& document);

/// The name of an enumerator, given the names in the enumeration's order.
template <class Enum, std::size_t N>
constexpr std::string_view name_in(const std::array<std::string_view, N>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

}  // namespace weft::inline core
