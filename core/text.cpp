#include "core/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "core/errors.hpp"

namespace weft::inline core {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

struct IndexRange {
  std::int64_t first, last, stride;
};

IndexRange parse_index_range(std::string_view text) {
  const auto strided = split(text, ':');
  const auto ends = split(strided.front(), '-');
  const auto first = to_integer(ends.front());
  const auto last = to_integer(ends.back());
  const auto stride = strided.size() == 2 ? to_integer(strided.back()) : 1;
  if (strided.size() > 2 || ends.size() > 2 || !first || !last || !stride || *first > *last ||
      *stride < 1) {
    throw InputError(
        fmt::format("'{}' is not an index or a range; write 3, 0-7 or 0-63:8", trim(text)));
  }
  // A stride past the end is cut short, so that stepping by it cannot overflow.
  return {*first, *last, std::min(*stride - 1, *last - *first) + 1};
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  return parse_whole_text<std::int64_t>(text);
}

std::optional<double> to_number(std::string_view text) {
  const auto number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int> numbered(std::string_view text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  if (text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return parse_whole_text<int>(text);
}

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t at = text.size(); at > sign + 3;) text.insert(at -= 3, 1, ',');
  return text;
}

std::string counted(std::int64_t number, std::string_view noun) {
  const bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
  const std::string_view plural = sibilant ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string shell_word(const std::string& word) {
  return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> valid) {
  const std::string wanted = lowercase(name);
  std::optional<std::string> nearest;
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 2) + 1;
  for (const std::string& candidate : valid) {
    // A name that was cut short at a word is as near as a slip: fp8 means fp8_delayed, not fp16.
    const std::string whole = lowercase(candidate);
    const std::size_t distance = whole.starts_with(wanted + "_") ? 1 : edit_distance(wanted, whole);
    if (distance < least && distance < std::max(wanted.size(), candidate.size())) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string unknown_name(std::string_view noun, std::string_view name,
                         std::span<const std::string> valid) {
  constexpr std::size_t longest = 200;  // the wrong file may be one huge word
  name = name.substr(0, longest);
  const auto nearest = nearest_name(name, valid);
  return fmt::format("unknown {} '{}'{} Valid: {}", noun, name,
                     nearest ? fmt::format("; did you mean '{}'?", *nearest) : ".",
                     valid.empty() ? "none" : join(valid));
}

std::vector<int> parse_index_list(std::string_view text, int count) {
  std::vector<int> indices;
  for (const std::string_view part : split(text, ',')) {
    const IndexRange range = parse_index_range(part);
    if (range.last >= count) {
      throw InputError(fmt::format("{} is out of range; valid: 0 to {}", range.last, count - 1));
    }
    for (std::int64_t i = range.first; i <= range.last; i += range.stride) {
      indices.push_back(static_cast<int>(i));
    }
    if (std::ssize(indices) > count) break;  // something repeats
  }
  std::vector<int> sorted = indices;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw InputError(fmt::format("{} is listed twice", *twice));
  }
  return indices;
}

std::string name_indices(std::string_view noun, std::vector<int> indices) {
  std::ranges::sort(indices);
  return fmt::format("{}{} {}", noun, indices.size() == 1 ? "" : "s", format_index_list(indices));
}

std::string format_index_list(std::span<const int> indices) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < indices.size();) {
    const int stride = first + 1 < indices.size() ? indices[first + 1] - indices[first] : 0;
    std::size_t last = first;
    while (stride > 0 && last + 1 < indices.size() && indices[last + 1] - indices[last] == stride) {
      ++last;
    }
    if (stride > 1 && last - first < 2) last = first;
    std::string part = std::to_string(indices[first]);
    if (last > first) part += fmt::format("-{}", indices[last]);
    if (last > first && stride > 1) part += fmt::format(":{}", stride);
    parts.push_back(part);
    first = last + 1;
  }
  return join(parts, ",");
}

std::string spaced(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '_', ' ');
  return text;
}

}  // namespace weft::inline core
