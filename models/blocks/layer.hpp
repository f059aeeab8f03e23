#pragma once

#include <array>
#include <set>
#include <string>

#include "models/blocks/step_maker.hpp"

namespace weft::models {

/// Parameters that one rank computes with. The two kinds have different data-parallel groups.
struct Parameters {
  double dense = 0;
  double expert = 0;

  [[nodiscard]] double total() const { return dense + expert; }
  Parameters& operator+=(const Parameters& more) {
    dense += more.dense;
    expert += more.expert;
    return *this;
  }
};

/// One rank's work on one micro-batch in a transformer layer, the embedding or the loss.
struct Layer {
  std::string name;
  Steps forward;
  Steps backward;
  /// Empty unless the schedule splits the backward pass.
  Steps weight_gradient;
  Parameters parameters;
  /// Bytes that forward leaves allocated for backward.
  double saved = 0;
  /// Rows and columns of its weight matrices.
  std::set<std::array<double, 2>> weight_shapes;
};

struct LayerVariant {
  bool experts = false;
  int window = 0;
  bool recomputed = false;
  friend auto operator<=>(const LayerVariant&, const LayerVariant&) = default;
};

/// How many tokens the router sends to each member of an expert group.
struct ExpertLoad {
  /// Each member's tokens over the mean. Empty if they are equal.
  std::vector<double> shares;
  int position = 0;   ///< This rank's.
  double active = 1;  ///< The share of its experts that get any token.
};

/// Draws each expert's popularity from the job's seed and skew.
std::vector<double> draw_expert_shares(const workload::TrainingJob& job);

/// How many of `places` equal parts of the experts one token's choices reach, on average.
double places_reached(const Experts& experts, int places);
/// The collectives that take one micro-batch's tokens to their experts, or back.
Steps move_expert_tokens(StepMaker& maker, const ExpertLoad& load, bool outward);

Layer embedding_layer(StepMaker& maker);
Layer transformer_layer(StepMaker& maker, const LayerVariant& variant, const ExpertLoad& load);
/// One multi-token-prediction module, with its pass through the output layer.
Layer prediction_layer(StepMaker& maker, const LayerVariant& variant, const ExpertLoad& load);
/// The final norm, the output layer and the cross-entropy.
Layer loss_layer(StepMaker& maker);

/// The parameters in one tensor rank's part of the embedding table.
double embedding_table_size(const workload::TrainingJob& job);

}  // namespace weft::models
