#pragma once

#include <cstddef>
#include <string>

namespace weft {

inline constexpr std::size_t max_text_file_bytes = std::size_t{1} << 30;

/// A user's text file as UTF-8 with `\n` line ends. Every reader of text goes through here.
///
/// The file may be UTF-8 or UTF-16, with or without a byte-order mark; a file that is neither is
/// taken as Windows-1252. Throws InputError if it is unreadable, binary or over the limit.
std::string read_text_file(const std::string& path);

}  // namespace weft
