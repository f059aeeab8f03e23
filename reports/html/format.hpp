#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reports/words.hpp"

namespace weft::reports::html {

/// What a number means, which decides how it is written and where an axis has its ticks.
enum class Unit : std::uint8_t {
  plain,
  seconds,
  bytes,
  rate,    ///< Bytes per second.
  share,   ///< 0.125 is "12.5%".
  change,  ///< 0.125 is "+12.5%".
  factor,  ///< "1.17×".
  watts,
  joules,
};

/// For people, to about four digits.
std::string show(double value, Unit unit);
/// With its sign, even if that is a plus.
std::string show_signed(double value, Unit unit);

/// The unit that a JSON field's name ends in.
Unit unit_of_field(std::string_view name);

/// At most `most` characters of a user's text, for a label whose room is fixed.
std::string shortened(std::string_view text, std::size_t most);

}  // namespace weft::reports::html
