#include "core/text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string_view>
#include <system_error>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/file_listener.hpp"
#include "core/units.hpp"

namespace weft::inline core {
namespace {

namespace utf = boost::locale::utf;
using namespace std::string_view_literals;

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path, why));
}

std::string read_bytes(const std::string& path) {
  FileListener::tell(FileUse::read, path);
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  if (std::filesystem::is_directory(path)) refuse(path, "is a folder, not a file");

  const auto check_size = [&](std::uintmax_t size) {
    if (size <= max_text_file_bytes) return;
    refuse(path, "is larger than the limit for a text file, " +
                     to_string(Bytes(static_cast<std::int64_t>(max_text_file_bytes))));
  };
  std::string bytes;
  if (std::filesystem::is_regular_file(path)) {  // a pipe has no size
    const std::uintmax_t size = std::filesystem::file_size(path);
    check_size(size);
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    check_size(bytes.size() + file.gcount());
    bytes.append(chunk.data(), file.gcount());
  }
  if (file.bad()) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  return bytes;
}

/// Which byte of each pair is the high one, if this is UTF-16. Without a mark it shows in the
/// zeros that ASCII characters leave there.
std::optional<std::size_t> utf16_high_byte(std::string_view bytes) {
  if (bytes.starts_with("\xFE\xFF")) return 0;
  if (bytes.starts_with("\xFF\xFE")) return 1;
  const std::string_view sample = bytes.substr(0, 4096);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < sample.size(); ++i) zeros.at(i % 2) += sample[i] == '\0' ? 1 : 0;
  for (const std::size_t high : {0, 1}) {
    if (zeros.at(high) > sample.size() / 4 && zeros.at(1 - high) < zeros.at(high) / 8 + 1) {
      return high;
    }
  }
  return std::nullopt;
}

void append_utf8(std::string& text, utf::code_point character) {
  utf::utf_traits<char>::encode(character, std::back_inserter(text));
}

std::string from_utf16(std::string_view bytes, std::size_t high, const std::string& path) {
  if (bytes.size() % 2 != 0) refuse(path, "is UTF-16 text that ends in half a character");
  std::u16string units;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[i + high]) << 8U |
                                   static_cast<unsigned char>(bytes[i + 1 - high]));
  }
  std::string text;
  for (auto at = units.begin(); at != units.end();) {
    const utf::code_point character = utf::utf_traits<char16_t>::decode(at, units.end());
    if (character == utf::illegal || character == utf::incomplete) {
      refuse(path, "is damaged UTF-16 text; save it again as UTF-8");
    }
    append_utf8(text, character);
  }
  return text;
}

/// Keeps what is valid UTF-8 and reads any other byte as Windows-1252, which also suits a log in
/// which several programs have written.
std::string repair_utf8(std::string bytes) {
  // From 0x80 to 0x9F; the rest of Windows-1252 coincides with Unicode.
  constexpr std::u16string_view windows_1252 =
      u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  if (std::ranges::all_of(bytes, is_ascii)) return bytes;

  std::string text;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const auto first = at;
    utf::code_point character = utf::utf_traits<char>::decode(at, bytes.end());
    if (character == utf::illegal || character == utf::incomplete) {
      character = static_cast<unsigned char>(*first);
      if (character < 0xA0) character = windows_1252[character - 0x80];
      at = first + 1;
    }
    append_utf8(text, character);
  }
  return text;
}

void refuse_binary(std::string_view text, const std::string& path) {
  if (text.starts_with("\x1F\x8B")) refuse(path, "is compressed with gzip; unpack it first");
  if (text.starts_with("PK\x03\x04")) {
    refuse(path, "is a zip archive or a spreadsheet; unpack it, or save it as CSV");
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    const auto line = 1 + std::ranges::count(text.substr(0, zero), '\n');
    refuse(path, fmt::format("is binary, not text: line {} holds a zero byte", line));
  }
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

bool is_utf16(std::string_view bytes) {
  return utf16_high_byte(bytes).has_value();
}

std::string read_text_file(const std::string& path) {
  return decode_text(read_bytes(path), path);
}

std::string decode_text(std::string bytes, const std::string& path) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    refuse(path, "is UTF-32 text; save it as UTF-8");
  }
  if (const auto high = utf16_high_byte(bytes)) bytes = from_utf16(bytes, *high, path);
  refuse_binary(bytes, path);
  if (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  unify_line_ends(bytes);
  return repair_utf8(std::move(bytes));
}

}  // namespace weft::inline core
