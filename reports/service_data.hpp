#pragma once

// What the summaries and the pages ask of the result of a service.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "reports/data.hpp"

namespace weft::reports {

/// A name in a result, with words for people.
struct Term {
  std::string_view key;
  std::string_view title;
  std::string_view meaning;
};

inline constexpr auto service_latencies = std::to_array<Term>({
    {"ttft_s", "TTFT", "time to the first token"},
    {"tpot_s", "TPOT", "a request's time for each later token"},
    {"itl_s", "ITL", "each gap between tokens"},
    {"latency_s", "latency", "time to the last token"},
});

/// The keys of `request_breakdown_s`.
inline constexpr auto request_legs = std::to_array<Term>({
    {"frontend", "frontend", "taking the request in, and sending the answer out"},
    {"queue", "queue", "waiting to be scheduled"},
    {"prefill", "prefill", "reading the prompt"},
    {"handover", "handover", "waiting for room in the decode pool"},
    {"transfer", "transfer", "moving the cache to the decode pool"},
    {"decode", "decode", "writing the answer"},
    {"behind_prompts", "behind prompts", "held up by other requests' prompts"},
    {"preempted", "preempted", "evicted from a full cache"},
});

/// What a table of serving runs may measure. A row has `measured_KEY` and `predicted_KEY`.
inline constexpr auto service_measures = std::to_array<Term>({
    {"tpot_s", "TPOT", "mean time for each token after the first"},
    {"ttft_s", "TTFT", "mean time to the first token"},
    {"output_tokens_per_s", "tokens/s", "output tokens a second"},
    {"latency_s", "latency", "mean time to the last token"},
    {"ttft_p50_s", "TTFT p50", "median time to the first token"},
    {"itl_p50_s", "ITL p50", "median gap between tokens"},
});

/// The first so many are shown even where nothing was measured.
inline constexpr std::size_t main_measures = 3;

inline bool is_service(Data result) {
  return result["ttft_s"].present();
}

/// Of a score or a calibration.
inline bool is_of_serving_runs(Data result) {
  return result["details"]["kind"].text() == "serving runs";
}

/// "TTFT p90", for an item of `limits`.
std::string limit_name(Data limit);

/// "overloaded", "rejects requests", "loses requests", "missed" or "met". Empty if there are no
/// limits and nothing is wrong.
std::string service_verdict(Data result);

/// Why a service does not meet its limits: "it is overloaded", "TTFT p90 is 2 s, above 1 s".
std::vector<std::string> service_shortcomings(Data result);

/// The items of a search's `operating_points` that are on the frontier, the fastest for a user
/// first.
std::vector<Data> frontier_points(Data search);

/// How the scenario's own deployment stands in a search, as a sentence.
std::string describe_own_deployment(Data search);

}  // namespace weft::reports
