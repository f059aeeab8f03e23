#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::analysis {

/// A figure by which results are compared.
struct HeadlineFigure {
  enum class Unit : std::uint8_t { seconds, bytes, fraction, count };
  std::string_view key;
  std::string_view title;
  Unit unit;
};
inline constexpr auto headline_figures = std::to_array<HeadlineFigure>({
    {"step_time_s", "step time", HeadlineFigure::Unit::seconds},
    {"tokens_per_s_per_gpu", "tokens/s/GPU", HeadlineFigure::Unit::count},
    {"mfu", "MFU", HeadlineFigure::Unit::fraction},
    {"peak_memory_bytes", "peak memory", HeadlineFigure::Unit::bytes},
    {"mean_flow_time_s", "mean flow time", HeadlineFigure::Unit::seconds},
    {"cost", "cost", HeadlineFigure::Unit::count},
});

/// A document that `weft run --json` wrote, in this release or another.
struct StoredResult {
  std::string file;
  Value document;

  [[nodiscard]] const Value& scenario() const { return *document.find("scenario"); }
  [[nodiscard]] const Value& breakdown() const { return *document.find("breakdown_s"); }
  /// Nothing if this kind of workload has no such figure.
  [[nodiscard]] std::optional<double> figure(std::string_view key) const;
  /// Of the breakdown, in seconds. An absent part is zero.
  [[nodiscard]] double part(std::string_view name) const;
};

/// Checks the fields that a comparison uses, and no others. Throws InputError.
StoredResult read_stored_result(const std::string& path);

}  // namespace weft::analysis
