#pragma once

#include <string>

namespace weft::reports {

std::string capitalised(std::string text);

}  // namespace weft::reports
