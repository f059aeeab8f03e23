#pragma once

// How tokens reach their experts and come back, whatever the experts then do.

#include <cstdint>
#include <string>
#include <vector>

#include "models/steps/layer_builder.hpp"

namespace weft::models {

/// Whether tokens travel to the experts or back from them.
enum class Way : std::uint8_t { out, back };

/// The tokens that one rank routes.
struct RoutedTokens {
  double count = 0;
  double width = 0;
  int experts = 0;  ///< Of the whole expert group.
  int top_k = 0;
  /// A token chooses some of the equal groups of consecutive experts, and then its experts in
  /// those.
  int groups = 1;
  int groups_per_token = 1;
  /// Whether DeepEP would take its low-latency kernels, as it does for decoding.
  bool low_latency = false;

  /// How many of `places` equal parts of the experts one token's choices reach, on average.
  [[nodiscard]] double places_reached(int places) const;
  /// A row for each choice, and any padding.
  [[nodiscard]] double rows_sent(const ExpertRouting& routing) const;
  /// The rows that reach one rank's experts, from all ranks.
  [[nodiscard]] double rows_here(const Execution& execution, const ExpertLoad& load) const;
};

/// Draws each expert's popularity from the routing's seed and skew, for ExpertLoad::shares.
std::vector<double> draw_expert_shares(int experts, const Execution& execution);

/// The collectives that take the tokens one way.
Steps move_tokens(StepMaker& maker, const std::string& name, const RoutedTokens& tokens,
                  const ExpertLoad& load, Way way);

/// Those collectives and the kernels that sort rows around them. The way back undoes the stages of
/// the way out, in reverse.
void add_dispatch(LayerBuilder& builder, const RoutedTokens& tokens, Way way);

}  // namespace weft::models
