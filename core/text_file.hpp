#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::inline core {

inline constexpr std::size_t max_text_file_bytes = std::size_t{1} << 30;

/// A user's text file as UTF-8 with `\n` line ends. Every reader of text goes through here.
///
/// The file may be UTF-8 or UTF-16, with or without a byte-order mark; a file that is neither is
/// taken as Windows-1252. Throws InputError if it is unreadable, binary or over the limit.
std::string read_text_file(const std::string& path);
/// The same, for bytes that are already read. `path` is for messages.
std::string decode_text(std::string bytes, const std::string& path);
/// Whether a file that begins so is UTF-16.
bool is_utf16(std::string_view bytes);

}  // namespace weft::inline core
