#include "models/blocks/served_experts.hpp"

#include <algorithm>
#include <cmath>

#include "core/divide.hpp"

namespace weft::models {
namespace {

/// What the busiest rank's experts get in one step.
struct ExpertWork {
  double active = 0;
  double rows = 0;
};

/// The share of the experts that get any of so many tokens, if the logarithm of their popularity is
/// normal. It is averaged over the midpoints of equal intervals of that distribution.
double active_share(const RoutedTokens& routed, double tokens, double skew) {
  constexpr int points = 25;
  const auto deviate = [](int point) { return (point - (points - 1) / 2.0) / 4; };
  double mass = 0;
  double mean = 0;
  for (int point = 0; point < points; ++point) {
    const double density = std::exp(-deviate(point) * deviate(point) / 2);
    mass += density;
    mean += density * std::exp(skew * deviate(point));
  }
  const double usual = static_cast<double>(routed.top_k) / routed.experts;
  double active = 0;
  for (int point = 0; point < points; ++point) {
    const double chance = std::min(1.0, usual * std::exp(skew * deviate(point)) * mass / mean);
    active += std::exp(-deviate(point) * deviate(point) / 2) * (1 - std::pow(1 - chance, tokens));
  }
  return std::max(active / mass, usual);
}

ExpertWork busiest_rank(const LayerBuilder& builder, const RoutedTokens& routed, double tokens) {
  const Execution& execution = builder.execution();
  const int ranks = execution.layout.ep;
  const double held = static_cast<double>(routed.experts) / ranks;
  const double rows = tokens * routed.top_k / ranks;
  const ExpertLoad& load = builder.expert_load();
  if (!load.shares.empty()) {  // they were drawn, and each rank has a program of its own
    const double share = active_share(routed, tokens, execution.routing.skew);
    return {std::max(1.0, share * held), rows * load.shares[load.position]};
  }
  const double share = active_share(routed, tokens, execution.gpu.expert_skew);
  const double deviations = expected_maximum(ranks);
  // However many tokens there are, an expert's load is taken to vary by as much as its mean.
  const double popularity =
      execution.routing.redundant_experts > 0 || execution.gpu.expert_skew == 0 ? 0 : 1 / held;
  const double active = share * held + deviations * std::sqrt(held * share * (1 - share));
  const double most_rows = rows + deviations * std::sqrt(rows + popularity * rows * rows);
  const double capped = std::clamp(most_rows, 1.0, tokens * std::min<double>(routed.top_k, held));
  return {std::clamp(active, 1.0, std::min(held, capped)), capped};
}

void add_routing_kernel(LayerBuilder& builder, const char* name, double bytes) {
  builder.add(Pointwise{name, bytes, 0, 0, KernelKind::routing});
}

void add_travel(LayerBuilder& builder, const RoutedTokens& tokens, Way way) {
  const ExpertRouting& routing = builder.execution().routing;
  const bool out = way == Way::out;
  const char* name = out ? "dispatch" : "combine";
  if (routing.dispatcher != Dispatcher::all_gather) {
    builder.add(
        Module{.forward = move_tokens(builder.maker(), name, tokens, builder.expert_load(), way)});
    return;
  }
  const double values = tokens.count * builder.layout().dp * tokens.width;
  builder.exchange(
      name, Axis::dp,
      out ? collectives::Operation::all_gather : collectives::Operation::reduce_scatter,
      values * (out ? routing.dispatch_bytes : 2));
}

}  // namespace

int expert_slices(const Execution& execution) {
  const Layout& layout = execution.layout;
  if (execution.routing.dispatcher == Dispatcher::all_gather)
    return layout.stage_ranks() / layout.ep;
  return execution.sequence_parallel ? 1 : layout.tp;
}

void add_served_experts(LayerBuilder& builder, RoutedTokens tokens, const MlpForm& form,
                        int width) {
  const Execution& execution = builder.execution();
  const Layout& layout = execution.layout;
  const ExpertRouting& routing = execution.routing;
  const bool gathers = routing.dispatcher == Dispatcher::all_gather;
  const bool sorted = routing.kernel != ExpertKernel::fused;
  tokens.low_latency = builder.batch().decoded_tokens() == builder.batch().tokens();
  const double all_tokens = tokens.count * (gathers ? layout.dp : layout.ep);
  const auto [active, rows] = busiest_rank(builder, tokens, all_tokens);
  const double held = static_cast<double>(tokens.experts + routing.redundant_experts) / layout.ep;
  const double slice = divide_up(width, expert_slices(execution));
  const double hidden = tokens.width;
  const double narrow = builder.input_bytes();

  if (is_quantized(execution.precision))
    add_routing_kernel(builder, "experts quantize", tokens.count * hidden * (2 + narrow));
  add_travel(builder, tokens, Way::out);
  add_routing_kernel(builder, "sort", 8 * rows);
  if (sorted) add_routing_kernel(builder, "permute", 2 * rows * hidden * narrow);
  builder.keep(rows * hidden * (2 + narrow));
  builder.add(Linear{.name = "experts up",
                     .tokens = rows / active,
                     .inputs = hidden,
                     .outputs = slice * form.up_projections(),
                     .keeps_output = true,
                     .experts = active,
                     .held_experts = held});
  if (sorted)
    add_routing_kernel(builder, "experts activation",
                       rows * slice * (2 * form.up_projections() + narrow));
  builder.enter_output();
  builder.add(Linear{.name = "experts down",
                     .tokens = rows / active,
                     .inputs = slice,
                     .outputs = hidden,
                     .experts = active,
                     .held_experts = held});
  add_routing_kernel(builder, "weighted sum", 2 * hidden * (rows + std::min(rows, all_tokens)));
  add_travel(builder, tokens, Way::back);
}

}  // namespace weft::models
