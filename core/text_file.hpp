#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::inline core {

inline constexpr std::size_t max_text_file_bytes = std::size_t{1} << 30;

/// A user's text file as UTF-8 with `\n` line ends. Every reader of text goes through here.
///
/// The file may be UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a byte-order mark.
/// Throws InputError if it is unreadable, binary or over the limit.
std::string read_text_file(const std::string& path);
/// The same, for bytes that are already read. `path` is for messages.
std::string decode_text(std::string bytes, const std::string& path);

/// Such as "UTF-16LE". ASCII is called "windows-1252".
std::string encoding_of(std::string_view bytes);

}  // namespace weft::inline core
