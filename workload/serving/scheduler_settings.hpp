#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/keys.hpp"

namespace weft::workload {

/// What must fit in the cache before a request may start.
enum class Admission : std::uint8_t {
  prompt,    ///< vLLM's.
  estimate,  ///< SGLang's: its output too, and a share of what the running ones may yet add.
  whole      ///< TensorRT-LLM's: all that it will ever need, which is then set aside.
};
inline constexpr std::array<std::string_view, 3> admission_names{"prompt", "estimate", "whole"};

/// Each engine means something else by its share of memory.
enum class MemoryBasis : std::uint8_t { all, weights_and_cache, free };
inline constexpr std::array<std::string_view, 3> memory_basis_names{"all", "weights_and_cache",
                                                                    "free"};

/// How one attention rank chooses the tokens of a step. An engine's policy is its preset's values.
/// scheduler_settings.cpp says what each means.
struct SchedulerSettings {
  int max_batch = 1;
  int max_tokens = 1;
  bool mixed_steps = true;
  bool chunked_prefill = true;
  Admission admission = Admission::prompt;
  int block_size = 1;
  double memory_fraction = 1;
  MemoryBasis memory_fraction_of = MemoryBasis::all;
  std::optional<std::int64_t> cache_tokens;
  bool prefix_cache = false;
  bool overlap = false;
  int graph_tokens = 0;
  bool graph_prompts = false;
  int stream_interval = 1;
  int receive_interval = 1;
  int batch_wait_steps = 0;
  double batch_wait_share = 1;
  int balance_steps = 0;
};

Type<Field> scheduler_type();
/// The section of an engine's preset.
Value scheduler_defaults(std::string_view engine);
/// Takes what the section leaves out from `defaults`.
SchedulerSettings read_scheduler(const Field& section, const Value& defaults);

}  // namespace weft::workload
