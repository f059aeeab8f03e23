#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/study/study.hpp"

namespace weft::analysis {

/// "cases/4_100Gb-s-1f0c9a7e55d2b863". It depends only on what the case sets, so it stays the same
/// when others are added. Cases that set the same share it.
std::string case_folder(const Case& chosen);

/// The hash in those names. Users keep them, so it must never change.
class NameHash {
 public:
  NameHash& add(std::uint64_t number);
  NameHash& add(std::string_view bytes);
  [[nodiscard]] std::string hex() const;

 private:
  std::uint64_t state_ = 0;
};

}  // namespace weft::analysis
