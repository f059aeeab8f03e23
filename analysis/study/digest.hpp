#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::analysis {

/// 64 bits that change when the input does. It detects edits, not forgery.
class Digest {
 public:
  Digest& add(std::uint64_t number);
  Digest& add(std::string_view bytes);
  [[nodiscard]] std::string hex() const;

 private:
  std::uint64_t state_ = 0;
};

/// Of all that a scenario may mean by a path: a file, the files in a folder, or those for which it
/// is a prefix. Empty if that cannot be told, as for a pipe.
std::string digest_of_path(const std::string& path);

}  // namespace weft::analysis
