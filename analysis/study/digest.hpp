#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace weft::analysis {

/// 64 bits that change when the input does. It detects edits, not forgery.
class Digest {
 public:
  Digest& add(std::string_view bytes);
  /// All that a document says, but not where it says it.
  Digest& add_content(const Value& document);
  [[nodiscard]] std::string hex() const;

 private:
  std::uint64_t state_ = 0;
};

/// Of all that a scenario may mean by a path: a file, or else files_under it. Empty if that cannot
/// be told, as for a pipe.
std::string digest_of_path(const std::string& path);

/// The files in a folder, and then those for which the path is a prefix, each in order of name.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& path);

}  // namespace weft::analysis
