#include "reports/words.hpp"

#include <cctype>

namespace weft::reports {

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

}  // namespace weft::reports
