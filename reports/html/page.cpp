#include "reports/html/page.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"

namespace weft::reports::html {
namespace {

/// Of warnings. More would push the first chart off the first screen.
constexpr std::size_t most_open_characters = 400;

Html head(const std::string& title, const Html& styles) {
  const char* offline =
      "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
  return element("meta", {{"charset", "utf-8"}}) +
         element("meta", {{"http-equiv", "Content-Security-Policy"}, {"content", offline}}) +
         element("meta", {{"name", "viewport"}, {"content", "width=device-width"}}) +
         element("link", {{"rel", "icon"}, {"href", "data:,"}}) + tag("title", title) +
         tag("style", styles);
}

}  // namespace

Page::Page(std::string command, std::string title)
    : command_(std::move(command)), title_(std::move(title)) {
  use("style");
  use("script");
  use("charts");
  use("plots");
  use("bars");
}

void Page::use(Literal name) {
  const std::string stem = name.text;
  if (std::ranges::count(assets_, stem) > 0) return;
  assets_.push_back(stem);
  const Html style = Html::asset(stem + ".css");
  const Html script = Html::asset(stem + ".js");
  ensure(!style.empty() || !script.empty(), "a report's asset is compiled in");
  styles_ += style;
  if (!script.empty()) scripts_ += element("script", {{"type", "module"}}, script);
}

void Page::data(const std::string& name, const Value& document) {
  data_ += Html::json(document, "data-" + name);
}

void Page::describe(const std::string& line) {
  description_ += tag("li", line);
}

void Page::conclude(const Html& sentence) {
  if (!sentence.empty()) answer_ += sentence + " ";
}

void Page::figure(const std::string& label, const std::string& value, const std::string& note,
                  bool bad) {
  figures_ += tag("div", bad ? "bad" : "",
                  tag("dt", label) + tag("dd", "value", value) + wrap("dd", "", note));
}

void Page::warn(std::span<const std::string> warnings) {
  if (warnings.empty()) return;
  std::size_t count = 1;
  for (std::size_t length = warnings[0].size(); count < warnings.size(); ++count) {
    length += std::max<std::size_t>(warnings[count].size(), 80);
    if (length > most_open_characters) break;
  }
  const auto first = warnings.first(count);
  Html open;
  Html rest;
  for (const std::string& warning : first) open += tag("li", warning);
  for (const std::string& warning : warnings.subspan(first.size())) rest += tag("li", warning);
  warnings_ = tag("aside", "warnings",
                  tag("b", counted(std::ssize(warnings), "warning")) + tag("ul", open) +
                      folded(fmt::format("{} more", std::ssize(warnings) - std::ssize(first)),
                             wrap("ul", "", rest)));
}

void Page::section(const std::string& heading, const Html& guide, const Html& body) {
  if (body.empty()) return;
  const std::string id = fmt::format("section-{}", ++section_count_);
  contents_ += element("a", {{"href", "#" + id}}, heading);
  sections_ +=
      element("section", {{"id", id}}, tag("h2", heading) + wrap("p", "guide", guide) + body) +
      "\n";
}

std::string Page::str() const {
  const Html header = tag("p", "command", "weft " + command_) + tag("h1", title_) +
                      wrap("ul", "description", description_) + wrap("p", "answer", answer_) +
                      wrap("dl", "figures", figures_) + warnings_;
  const Html body =
      tag("header", header) + (section_count_ > 2 ? tag("nav", contents_) : Html()) +
      tag("main", sections_) +
      tag("footer", fmt::format("Simulated by Weft {}. Charts by Chart.js, under the MIT licence.",
                                weft_version())) +
      data_ + tag("script", Html::asset("chart.min.js")) + scripts_;
  const Html page =
      element("html", {{"lang", "en"}},
              tag("head", head(title_ + " · weft " + command_, styles_)) + tag("body", body));
  return "<!DOCTYPE html>\n" + page.markup() + "\n";
}

Html panel(const std::string& heading, const Html& body) {
  return body.empty() ? Html() : tag("figure", wrap("figcaption", "", heading) + body);
}

Html side_by_side(const Html& panels) {
  return wrap("div", "panels", panels);
}

Html folded(const std::string& summary, const Html& body) {
  return body.empty() ? Html() : tag("details", tag("summary", summary) + body);
}

Html note(const Html& text) {
  return wrap("p", "note", text);
}

}  // namespace weft::reports::html
