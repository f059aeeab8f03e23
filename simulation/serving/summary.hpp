#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "simulation/serving/result.hpp"
#include "workload/serving/job.hpp"

namespace weft::simulation {

struct Spread {
  Time mean;
  Time p50;
  Time p90;
  Time p99;
  Time max;
};

struct LimitCheck {
  std::string_view name;
  Time limit;
  /// At the limits' percentile.
  Time value;

  [[nodiscard]] bool is_met() const { return value <= limit; }
};

/// Over the requests that were served.
struct ServingSummary {
  std::int64_t completed = 0;
  std::int64_t rejected = 0;
  std::int64_t failed = 0;
  /// Those within every limit.
  std::int64_t good = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t reused_tokens = 0;
  std::int64_t preemptions = 0;
  /// From the first request to the last token.
  Time duration;

  Spread ttft;
  Spread latency;
  // Absent if every answer has one token.
  std::optional<Spread> tpot;
  std::optional<Spread> itl;
  /// Means, by `leg_names`.
  std::array<double, leg_names.size()> leg_seconds{};

  std::vector<LimitCheck> limits;
  bool overloaded = false;

  [[nodiscard]] bool meets_limits() const;
  [[nodiscard]] double per_second(std::int64_t count) const {
    return static_cast<double>(count) / duration.seconds();
  }
};

ServingSummary summarise(const workload::ServingJob& job, const ServingResult& result);

}  // namespace weft::simulation
