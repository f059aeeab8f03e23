#include "analysis/calibration/comment.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::analysis {

std::string as_comment(std::string note) {
  constexpr std::size_t line_width = 100;
  std::ranges::replace_if(note, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  std::string text;
  std::string line = "#";
  for (const std::string_view word : split(note, ' ')) {
    if (line.size() > 3 && line.size() + 1 + word.size() > line_width) {
      text += std::exchange(line, "#  ") + "\n";
    }
    line += fmt::format(" {}", word);
  }
  return fmt::format("{}{}\n", text, trim(line));
}

}  // namespace weft::analysis
