#include "core/setting_size.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace weft::inline core {

std::optional<double> setting_size(std::string_view setting) {
  if (const auto number = to_number(setting)) return number;
  if (setting.find_first_of("0123456789.") != 0) return std::nullopt;
  if (const auto rate = count_per_second(setting)) return rate;
  try {
    if (setting.ends_with("/s") || setting.ends_with("bps"))
      return parse_rate(setting).bytes_per_second();
    if (setting.ends_with('B')) return parse_bytes(setting).real();
    if (setting.ends_with('W')) return parse_watts_from(0, setting);
    if (setting.ends_with('J')) return parse_joules(setting);
    if (setting.ends_with("ps") || setting.ends_with("ns") || setting.ends_with("us") ||
        setting.ends_with("µs"))
      return parse_time(setting).seconds();
    return parse_long_seconds(setting);
  } catch (const InputError&) {
    return std::nullopt;  // it is some other kind of setting
  }
}

}  // namespace weft::inline core
