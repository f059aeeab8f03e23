#include "core/lines.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weft::inline core {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// The length of a leading code such as "\x1b[1;32m", or zero.
std::size_t colour_code_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != nowhere && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

}  // namespace

std::string as_plain_text(std::string text) {
  constexpr std::string_view no_break = "\u00a0";
  constexpr std::string_view byte_order_mark = "\ufeff";
  std::size_t kept = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (const std::size_t code = colour_code_length(rest)) {
      rest.remove_prefix(code);
    } else if (rest.starts_with(no_break) || rest.starts_with(byte_order_mark)) {
      rest.remove_prefix((rest.starts_with(no_break) ? no_break : byte_order_mark).size());
      text[kept++] = ' ';
    } else {
      text[kept++] = rest.front();
      rest.remove_prefix(1);
    }
  }
  text.resize(kept);
  return text;
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!trim(line).empty()) lines.push_back({number, trim(line)});
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
  }
  return words;
}

LineIndex::LineIndex(std::string_view text) {
  for (std::size_t at = text.find('\n'); at != nowhere; at = text.find('\n', at + 1)) {
    line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
  }
}

int LineIndex::line_at(std::ptrdiff_t offset) const {
  return 1 + static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
}

}  // namespace weft::inline core
