#pragma once

// For formats that are read a line and a word at a time.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weft::inline core {

/// Undoes what a terminal or a web page adds to text: colour codes go, and no-break spaces become
/// plain ones. So do the byte-order marks of files that were joined together.
std::string as_plain_text(std::string text);

/// A line that is not blank, without the space around it.
struct Line {
  int number = 0;
  std::string_view text;
};

std::vector<Line> lines_of(std::string_view text);
std::vector<std::string_view> words_of(std::string_view text);

/// Finds the line of a place in a text, for parsers that report only offsets.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);
  [[nodiscard]] int line_at(std::ptrdiff_t offset) const;

 private:
  std::vector<std::ptrdiff_t> line_ends_;
};

}  // namespace weft::inline core
