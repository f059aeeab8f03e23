#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "workload/inference/served_model.hpp"

namespace weft::workload {

enum class InferencePhase : std::uint8_t { prefill, decode };
inline constexpr std::array<std::string_view, 2> inference_phase_names{"prefill", "decode"};

/// A checked description of one inference step. If the cache is transferred, the decode GPUs are a
/// second stage of the layout.
struct InferenceJob : ServedModel {
  InferencePhase phase = InferencePhase::decode;
  int sequences = 1;  ///< In each tensor group.
  int context = 1;    ///< The tokens of each, the new ones included.

  [[nodiscard]] bool transfers_cache() const { return layout.pp > 1; }
  [[nodiscard]] models::Batch batch() const {
    const bool decoding = phase == InferencePhase::decode;
    const int new_tokens = decoding ? 1 : context;
    return {{{sequences, new_tokens, context - new_tokens, decoding}}};
  }
};

const KeyTable& inference_keys();
/// Reads and checks the `workload` and `compute` sections. Throws InputError.
InferenceJob read_inference_job(const WorkloadInput& input);

}  // namespace weft::workload
