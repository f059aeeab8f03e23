#pragma once

#include <algorithm>
#include <string>

namespace weft::inline core {

/// One line that a terminal shows as it is.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

}  // namespace weft::inline core
