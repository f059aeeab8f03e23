// The routed experts of a layer, as inference engines run them.
#pragma once

#include "models/blocks/dispatch.hpp"
#include "models/blocks/mlp.hpp"

namespace weft::models {

/// Into how many slices each expert is cut.
int expert_slices(const Execution& execution);

/// From the router's choices to the weighted sum, on the rank that has most to do. `width` is that
/// of a whole expert. Tensor ranks that all hold the tokens are left with partial sums.
void add_served_experts(LayerBuilder& builder, RoutedTokens tokens, const MlpForm& form, int width);

}  // namespace weft::models
