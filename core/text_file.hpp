#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::inline core {

inline constexpr std::size_t max_text_file_bytes = std::size_t{1} << 30;

/// A user's text file as UTF-8 with `\n` line ends. Every reader of text goes through here.
///
/// The file may be UTF-8 or UTF-16, with or without a byte-order mark; bytes that are not UTF-8 are
/// taken as Windows-1252. Throws InputError if it is unreadable, binary or over the limit.
std::string read_text_file(const std::string& path);
/// The same, for bytes that are already read. `path` is for messages.
std::string decode_text(std::string bytes, const std::string& path);

struct Encoding {
  /// Such as "UTF-16LE". All 8-bit text is called UTF-8.
  std::string name = "UTF-8";
  /// The length of its byte-order mark.
  std::size_t mark_bytes = 0;
};
/// Of a file that begins so.
Encoding encoding_of(std::string_view bytes);

}  // namespace weft::inline core
