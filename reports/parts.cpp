#include "reports/parts.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::reports {

std::string Part::label() const {
  return spaced(name);
}

std::size_t place_of_part(std::string_view name) {
  const auto* found = std::ranges::find(all_parts, name, &Part::name);
  ensure(found != all_parts.end(), "pages know every part of a step");
  return found - all_parts.begin();
}

}  // namespace weft::reports
