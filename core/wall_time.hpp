#pragma once

#include <string>

namespace weft::inline core {

/// How long a user will wait: "40 s", "12 min", "3.5 h".
std::string roughly(double seconds);

}  // namespace weft::inline core
