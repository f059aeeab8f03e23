#include "reports/html/markup.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "core/presets.hpp"

namespace weft::reports {
PresetShelf report_assets();
}

namespace weft::reports::html {

std::string escaped(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>' || c == '"') {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      result += "\uFFFD";  // XML has no way to write a control character
    } else {
      result += c;
    }
  }
  return result;
}

Html Html::asset(std::string_view name) {
  Html html;
  if (const Preset* file = report_assets().find(name)) html.markup_ = file->text;
  return html;
}

Html Html::json(const Value& data, const std::string& id) {
  Html block;
  bool indenting = false;  // a string holds no line break, so what follows one is only layout
  for (const char c : to_json(data)) {
    indenting = c == '\n' || (indenting && c == ' ');
    if (c == '<') {
      block.markup_ += "\\u003c";
    } else if (!indenting) {
      block.markup_ += c;
    }
  }
  return element("script", {{"type", "application/json"}, {"id", id}}, block);
}

Html element(Literal name, std::initializer_list<Attribute> attributes, const Html& content) {
  Html html;
  std::string& markup = html.markup_;
  markup = fmt::format("<{}", name.text);
  for (const auto& [key, value] : attributes) {
    if (!value.empty()) markup += fmt::format(" {}=\"{}\"", key.text, escaped(value));
  }
  markup += '>';
  markup += content.markup_;
  const std::string_view kind = name.text;
  if (kind != "meta" && kind != "link") markup += fmt::format("</{}>", kind);
  return html;
}

Html tag(Literal name, const Html& content) {
  return element(name, {}, content);
}

Html tag(Literal name, std::string classes, const Html& content) {
  return element(name, {{"class", std::move(classes)}}, content);
}

Html wrap(Literal name, std::string classes, const Html& content) {
  return content.empty() ? Html() : tag(name, std::move(classes), content);
}

std::string percent_of(double share) {
  ensure(std::isfinite(share), "a position on a page is finite");
  return fmt::format("{:g}%", std::round(share * 1e4) / 100);
}

}  // namespace weft::reports::html
