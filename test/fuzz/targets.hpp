#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft::fuzz {

/// One reader of users' files. Its seeds are in test/fuzz/seeds/NAME, and it runs from the top of
/// the source tree.
struct Target {
  std::string_view name;
  std::string_view file_name;
  /// Reads a file and, where that is cheap, simulates it. Returns a summary of the outcome. Any
  /// exception but InputError and RunError is a bug.
  std::string (*read)(const std::string& path);

  /// Writes `bytes` to a file in `folder`, and reads it.
  [[nodiscard]] std::string run(std::string_view bytes, const std::string& folder) const;
};

std::span<const Target> all_targets();
/// Throws InputError for an unknown name.
const Target& find_target(std::string_view name);

}  // namespace weft::fuzz
