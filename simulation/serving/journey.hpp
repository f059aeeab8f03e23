#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/units.hpp"

namespace weft::simulation {

/// Where a request's time goes.
inline constexpr std::array<std::string_view, 8> leg_names{"frontend",       "queue",    "prefill",
                                                           "handover",       "transfer", "decode",
                                                           "behind_prompts", "preempted"};

/// What became of one request.
struct Journey {
  // In this order. Without a prefill pool, `prefilled` is also the next two.
  Time sent;
  Time queued;
  Time scheduled;
  Time prefilled;
  Time transfer_began;
  Time landed;
  Time ended;

  // At the client.
  Time first_token;
  Time last_token;

  // Parts of the time from `landed` to `ended`.
  Time behind_prompts;
  Time preempted;

  /// Among those of their pools. A request that was rejected has neither.
  int replica = -1;
  int prefill_replica = -1;
  int reused_tokens = 0;
  int preemptions = 0;
  /// A fault that was never repaired stranded it.
  bool failed = false;

  [[nodiscard]] bool was_served() const {
    return !failed && (replica >= 0 || prefill_replica >= 0);
  }
  [[nodiscard]] Time ttft() const { return first_token - sent; }
  [[nodiscard]] Time latency() const { return last_token - sent; }
  /// An answer of one token has none.
  [[nodiscard]] std::optional<Time> tpot(int output) const {
    return output > 1 ? std::optional((last_token - first_token) / (output - 1)) : std::nullopt;
  }
  /// By `leg_names`. They add up to the latency.
  [[nodiscard]] std::array<Time, leg_names.size()> legs() const {
    return {queued - sent + (last_token - ended),
            scheduled - queued,
            prefilled - scheduled,
            transfer_began - prefilled,
            landed - transfer_began,
            ended - landed - behind_prompts - preempted,
            behind_prompts,
            preempted};
  }
};

}  // namespace weft::simulation
