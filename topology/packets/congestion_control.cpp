#include "topology/packets/congestion_control.hpp"

#include <array>

namespace weft {

std::span<const CongestionScheme> congestion_schemes() {
  static const std::array schemes{dcqcn_scheme(), window_scheme()};
  return schemes;
}

}  // namespace weft
