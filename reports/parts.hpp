#pragma once

#include <array>
#include <string>
#include <string_view>

namespace weft::reports {

/// One of the parts into which a step's time is divided.
struct Part {
  /// Its key in a result's `breakdown_s`.
  std::string_view name;
  std::string_view phrase;

  /// "pipeline bubble", "tp".
  [[nodiscard]] std::string label() const;
  /// It is the same on every page.
  [[nodiscard]] std::string colour() const { return std::string(name); }
};

inline constexpr auto all_parts = std::to_array<Part>({
    {"compute", "compute"},
    {"optimizer", "the optimizer"},
    {"host", "host overhead"},
    {"pipeline_bubble", "the pipeline bubble"},
    {"tp", "tensor-parallel communication"},
    {"cp", "context-parallel communication"},
    {"ep", "expert-parallel communication"},
    {"pp", "pipeline communication"},
    {"dp", "data-parallel communication"},
    {"other", "communication and waiting"},
});

/// Its position in all_parts.
std::size_t place_of_part(std::string_view name);

}  // namespace weft::reports
