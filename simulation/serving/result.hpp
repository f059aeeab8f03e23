#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backends/observe/measures.hpp"
#include "simulation/serving/histogram.hpp"
#include "simulation/serving/journey.hpp"

namespace weft::simulation {

/// What a replica's steps are spent on.
inline constexpr std::array<std::string_view, 6> step_part_names{
    "dense", "attention", "experts", "collectives", "contention", "host"};

inline constexpr std::size_t contention_part = 4;
inline constexpr std::size_t host_part = 5;

/// Over all the replicas of a pool.
struct PoolLoad {
  int waiting = 0;
  int running = 0;
  /// The mean share of the caches that requests hold.
  double cache_use = 0;
};

struct PoolResult {
  std::int64_t steps = 0;
  /// In all the steps together.
  std::int64_t requests_in_steps = 0;
  std::array<double, step_part_names.size()> seconds{};
  /// Of the fullest.
  double peak_cache_use = 0;
  /// At every multiple of the result's `history_interval`, from zero.
  std::vector<PoolLoad> history;
};

struct ServingResult {
  /// By request.
  std::vector<Journey> journeys;
  /// Between two steps that gave one request a token.
  TimeHistogram token_gaps;
  std::vector<PoolResult> pools;
  Time history_interval;
  /// Whether requests come faster than they are served, so that a longer run would wait longer.
  bool overloaded = false;
  /// What faults add to the mean latency, if there are any, and the costliest if that is notable.
  std::optional<Time> lost_to_faults;
  backends::Bottleneck culprit;
  std::vector<std::string> warnings;
  std::int64_t events = 0;
  std::int64_t trace_slices = 0;
};

}  // namespace weft::simulation
