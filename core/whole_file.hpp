#pragma once

#include <string>
#include <string_view>

namespace weft::inline core {

/// Writes a whole file, or nothing. Throws RunError.
void write_file(const std::string& path, std::string_view content);

/// Removes a file if it is there. To a FileListener that is a write. Throws RunError.
void remove_file(const std::string& path);

}  // namespace weft::inline core
