#pragma once

#include <string>

namespace weft::inline core {

/// A named part of some whole.
template <class Amount>
struct Share {
  std::string name;
  Amount amount;
};

}  // namespace weft::inline core
