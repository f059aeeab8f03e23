#pragma once

#include <string>

namespace weft {

/// A user's text file as UTF-8. Every reader of text goes through here. Throws InputError.
std::string read_text_file(const std::string& path);

}  // namespace weft
