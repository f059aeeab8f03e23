#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::reports::html {

/// Text as it must be written in HTML or XML, between tags or in a quoted attribute.
std::string escaped(std::string_view text);

/// The name of a tag or an attribute. It must be known when compiling, so it is never a user's.
struct Literal {
  consteval Literal(const char* name) : text(name) {}  // NOLINT(google-explicit-constructor)
  const char* text;
};

/// One whose value is empty is left out.
struct Attribute {
  Literal name;
  std::string value;
};

/// A piece of a page. Every string that becomes one is escaped, and only element() writes tags.
class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): text converts, so that escaping is the easy way.
  Html(std::string_view text) : markup_(escaped(text)) {}
  Html(const std::string& text) : markup_(escaped(text)) {}
  Html(const char* text) : markup_(escaped(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// A file of assets/, as it is; nothing if there is none of that name.
  static Html asset(std::string_view name);
  /// A block of JSON for a script to read. No text in it can end the block.
  static Html json(const Value& data, const std::string& id = "");

  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] const std::string& markup() const { return markup_; }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return std::move(first += second); }
  friend Html element(Literal name, std::initializer_list<Attribute> attributes,
                      const Html& content);

 private:
  std::string markup_;
};

Html element(Literal name, std::initializer_list<Attribute> attributes, const Html& content = {});
Html tag(Literal name, const Html& content);
Html tag(Literal name, std::string classes, const Html& content);
/// As tag(), but nothing if there is no content.
Html wrap(Literal name, std::string classes, const Html& content);

/// "12.5%" for 0.125, as a position or a length.
std::string percent_of(double share);

}  // namespace weft::reports::html
