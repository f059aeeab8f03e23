#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::analysis {

/// The dotted fields by which results are compared.
inline constexpr auto headline_figures =
    std::to_array<std::string_view>({"step_time_s",
                                     "lost_to_contention_s",
                                     "tokens_per_s_per_gpu",
                                     "mfu",
                                     "peak_memory_bytes",
                                     "mean_flow_time_s",
                                     "ttft_s.mean",
                                     "ttft_s.p99",
                                     "tpot_s.mean",
                                     "tpot_s.p99",
                                     "latency_s.mean",
                                     "latency_s.p99",
                                     "output_tokens_per_s",
                                     "output_tokens_per_s_per_gpu",
                                     "goodput_per_s",
                                     "cost_per_million_tokens",
                                     "cost",
                                     "power_w",
                                     "energy_per_token_j",
                                     "wall_time_s",
                                     "goodput",
                                     "interruptions"});

/// A document that `weft run --json` wrote, in this release or another.
struct StoredResult {
  std::string file;
  Value document;

  [[nodiscard]] const Value& scenario() const { return *document.find("scenario"); }
  [[nodiscard]] bool is_service() const { return document.find("ttft_s") != nullptr; }
  /// The field that divides a step's time, or a request's.
  [[nodiscard]] std::string_view breakdown_key() const {
    return is_service() ? "request_breakdown_s" : "breakdown_s";
  }
  [[nodiscard]] const Value& breakdown() const { return *document.find(breakdown_key()); }
  /// Nothing if this kind of workload has no such figure.
  [[nodiscard]] std::optional<double> figure(std::string_view key) const;
  /// Of the breakdown, in seconds. An absent part is zero.
  [[nodiscard]] double part(std::string_view name) const;
};

/// Checks the fields that a comparison uses, and no others. Throws InputError.
StoredResult check_stored_result(StoredResult stored);
StoredResult read_stored_result(const std::string& path);

}  // namespace weft::analysis
