#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "models/blocks/layer.hpp"

namespace weft::workload {

enum class InferencePhase : std::uint8_t { prefill, decode };
inline constexpr std::array<std::string_view, 2> inference_phase_names{"prefill", "decode"};

/// A checked description of one inference step.
struct InferenceJob {
  /// The step as a forward pass over its new tokens, with no host in the way. If the cache is
  /// transferred, the decode GPUs are a second stage.
  TrainingJob forward;
  InferencePhase phase = InferencePhase::decode;
  /// The tokens of each sequence, the new ones included.
  int context = 1;
  double cache_value_bytes = 2;

  [[nodiscard]] bool transfers_cache() const { return forward.layout.pp > 1; }
  /// Of one layer on one rank. A window of zero is the whole context.
  [[nodiscard]] double cache_bytes(int window) const;
};

/// Reads and checks the `workload` and `compute` sections. Throws InputError.
InferenceJob read_inference_job(const WorkloadInput& input);

/// One rank's work in a part of the model, and the memory that it needs.
struct ServedLayer {
  models::Steps steps;
  double weight_bytes = 0;
  /// All that it produces, as if nothing were freed before it ends.
  double activation_bytes = 0;
};

ServedLayer served_embedding(models::StepMaker& maker);
ServedLayer served_layer(const InferenceJob& job, models::StepMaker& maker,
                         const models::LayerVariant& variant, models::ExpertLoad load);
/// The logits of each sequence's last token.
ServedLayer served_head(models::StepMaker& maker);

}  // namespace weft::workload
