#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/html/markup.hpp"

namespace weft::reports::html {

/// A report: first the answer, then the sections that bear it out.
class Page {
 public:
  /// `command` is "run", "sweep" and so on.
  Page(std::string command, std::string title);

  /// A line under the title, about what was asked.
  void describe(const std::string& line);
  /// Adds a sentence to the answer.
  void conclude(const Html& sentence);
  /// A headline figure. One that is `bad` stands out.
  void figure(const std::string& label, const std::string& value, const std::string& note = "",
              bool bad = false);
  void warn(std::span<const std::string> warnings);
  /// One with no body is left out. `guide` says how to read it.
  void section(const std::string& heading, const Html& guide, const Html& body);

  /// Adds assets/NAME.js and assets/NAME.css, of which one may be missing. The script runs once, as
  /// a module, after the page is read. It can call what assets/script.js puts in `weft`.
  void use(Literal name);
  /// Adds a document that a script reads with `weft.data(name)`.
  void data(const std::string& name, const Value& document);

  /// The whole file.
  [[nodiscard]] std::string str() const;

 private:
  std::string command_;
  std::string title_;
  Html description_;
  Html answer_;
  Html figures_;
  Html warnings_;
  Html contents_;
  Html sections_;
  std::vector<std::string> assets_;
  Html styles_;
  Html scripts_;
  Html data_;
  int section_count_ = 0;
};

/// A chart or a table under a small heading; nothing if it is empty.
Html panel(const std::string& heading, const Html& body);
/// Panels side by side, where there is room.
Html side_by_side(const Html& panels);
/// Closed until it is clicked; nothing if it is empty.
Html folded(const std::string& summary, const Html& body);
/// Small print.
Html note(const Html& text);

}  // namespace weft::reports::html
