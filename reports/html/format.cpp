#include "reports/html/format.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "reports/text/cost_text.hpp"

namespace weft::reports::html {
namespace {

constexpr double hour = 3600;
/// Below what Bytes and a 64-bit count can hold.
constexpr double largest_count = 9e18;

std::string show_plain(double value) {
  const bool whole = value >= 1000 && value < largest_count;
  return whole ? with_commas(std::llround(value)) : fmt::format("{:.4g}", value);
}

std::string show_time(double seconds) {
  if (seconds >= hour) return describe_long_seconds(seconds);
  std::string text = to_string(Time::from_seconds(seconds));
  if (text.ends_with(" us")) text.replace(text.size() - 2, 1, "µ");
  return text;
}

std::string show_share(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  std::string text = fmt::format("{:.1f}", 100 * share);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text + "%";
}

}  // namespace

std::string show(double value, Unit unit) {
  if (unit == Unit::change) {
    return std::abs(value) < 0.0005 ? "0%" : show_signed(value, Unit::share);
  }
  if (value < 0) return "−" + show(-value, unit);
  switch (unit) {
    case Unit::seconds:
      return show_time(value);
    case Unit::bytes:
      return value < largest_count ? to_string(Bytes::rounded(value)) : show_plain(value) + " B";
    case Unit::rate:
      return to_string(Rate(value));
    case Unit::share:
      return show_share(value);
    case Unit::factor:
      return fmt::format("{:.2f}×", value);
    case Unit::watts:
      return describe_watts(value);
    case Unit::joules:
      return show_plain(value) + " J";
    default:
      return show_plain(std::abs(value));
  }
}

std::string show_signed(double value, Unit unit) {
  return (value > 0 ? "+" : "") + show(value, unit);
}

Unit unit_of_field(std::string_view name) {
  if (name.ends_with("bytes_per_s")) return Unit::rate;
  if (name.ends_with("_s") && !name.ends_with("_per_s")) return Unit::seconds;
  if (name.ends_with("_w")) return Unit::watts;
  if (name.ends_with("_j")) return Unit::joules;
  if (name.ends_with("bytes")) return Unit::bytes;
  return name == "mfu" || name == "goodput" || name.ends_with("utilisation") ? Unit::share
                                                                             : Unit::plain;
}

std::string shortened(std::string_view text, std::size_t most) {
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool continues = (static_cast<unsigned char>(text[i]) & 0xC0) == 0x80;
    if (!continues && ++characters > most) return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

}  // namespace weft::reports::html
