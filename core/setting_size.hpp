#pragma once

#include <optional>
#include <string_view>

namespace weft::inline core {

/// The size of a setting such as "8", "400Gb/s", "64MiB", "1.5us", "30d", "2kW" or "20/s", in
/// bytes, seconds, watts or joules. Nothing for other text.
std::optional<double> setting_size(std::string_view setting);

}  // namespace weft::inline core
