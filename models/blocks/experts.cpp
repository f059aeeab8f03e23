// A mixture of experts: the router, and the routed and shared experts.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/key_types.hpp"
#include "core/text.hpp"
#include "models/blocks/dispatch.hpp"
#include "models/blocks/mlp.hpp"
#include "models/sharding/require_divides.hpp"

namespace weft::models {
namespace {

// Scores, top-k, the balancing loss and the index maps are many small kernels.
constexpr int router_kernels = 12;

struct Mixture {
  int count = 0;
  int top_k = 0;
  int width = 0;
  int shared_width = 0;
  int dense_layers = 0;
};

struct ExpertKeys : KeysOf<Mixture> {
  Key<int> experts =
      add("experts", type::integer(1, 1 << 12), "Routed experts in a layer", &Mixture::count);
  Key<int> top_k = add("top_k", type::integer(1), "Experts for each token");
  Key<int> expert_ffn = add("expert_ffn", type::integer(1, max_width),
                            "The width of one routed expert", &Mixture::width);
  Key<int> shared_expert_ffn =
      add("shared_expert_ffn", type::integer(0, max_width).or_else(0),
          "The width of all shared experts together", &Mixture::shared_width);
  Key<int> dense_layers = add("dense_layers", type::integer(0, max_layers).or_else(0),
                              "The first layers that have no experts", &Mixture::dense_layers);
};

class Experts : public Block {
 public:
  Experts(const MlpForm& form, const Mixture& mixture) : form_(form), mixture_(mixture) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    const std::int64_t router_bias = trunk.linear_bias ? 1 : 0;
    return weights(trunk, mixture_.count) +
           mixture_.count * (form_.biases(trunk, mixture_.width) + router_bias);
  }
  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    return weights(trunk, mixture_.top_k);
  }

  [[nodiscard]] int units_along(Axis axis) const override {
    return axis == Axis::ep ? mixture_.count : 0;
  }

  void check(const Division& division) const override {
    if (division.axis != Axis::ep && division.axis != Axis::etp) return;
    const Layout& layout = division.execution.layout;
    const std::string gpus = counted(division.gpus, "GPU");
    if (division.axis == Axis::etp) {
      require_divides(
          division.key, layout.etp, std::gcd(division.gpus, mixture_.width),
          fmt::format("both a stage's {} and the experts' width of {}", gpus, mixture_.width));
      return;
    }
    const int count = mixture_.count;
    require_divides(
        division.key, layout.ep, std::gcd(division.gpus, count),
        division.execution.has_backward
            ? fmt::format("both the {} experts and the {} that pp and etp leave", count, gpus)
            : fmt::format("both the {} and the {} experts", gpus, count));
  }

  [[nodiscard]] bool has_part(Recompute part) const override {
    return part == Recompute::moe || part == Recompute::moe_act ||
           part == Recompute::shared_experts;
  }

  void add_steps(LayerBuilder& builder) const override {
    builder.maker().enter(GraphScope::moe_router);
    // The router's gradient needs its input in 16 bits.
    builder.input_norm("mlp norm", builder.execution().has_backward ? 2 : builder.input_bytes());
    builder.checkpoint(Recompute::moe, [&] {
      add_router(builder);
      builder.maker().enter(GraphScope::full);
      add_routed_experts(builder);
      if (mixture_.shared_width > 0) {
        add_shared_experts(builder);  // whose all-reduce takes along any partial sums of the others
      } else if (slices(builder.execution()) > 1) {
        builder.exchange("experts", Axis::tp, collectives::Operation::all_reduce,
                         2 * builder.tokens() * builder.hidden());
      }
    });
  }

 private:
  /// With so many of the routed experts.
  [[nodiscard]] std::int64_t weights(const Trunk& trunk, std::int64_t routed) const {
    return form_.weights(trunk, routed * mixture_.width + mixture_.shared_width) +
           std::int64_t{trunk.hidden} * mixture_.count;
  }

  /// Tensor ranks that all hold the same tokens each take a slice of every expert.
  static int slices(const Execution& execution) {
    return execution.sequence_parallel ? 1 : execution.layout.tp;
  }

  /// The share of a rank's experts whose weights are read. Training runs them all; otherwise it is
  /// those that get a token.
  [[nodiscard]] double active_share(const LayerBuilder& builder) const {
    if (builder.execution().has_backward) return 1;
    const int ep = builder.layout().ep;
    const double passed_over = 1 - static_cast<double>(mixture_.top_k) / mixture_.count;
    const double share = 1 - std::pow(passed_over, builder.own_tokens() * ep);
    return std::max(share, static_cast<double>(ep) / mixture_.count);  // at least one
  }

  void add_router(LayerBuilder& builder) const {
    const double count = mixture_.count;
    builder.add(Linear{.name = "router",
                       .tokens = builder.own_tokens(),
                       .inputs = builder.hidden(),
                       .outputs = count,
                       .plain = true});
    if (builder.trunk().linear_bias) builder.parameters().dense += count;
    const double scores = 4 * builder.own_tokens() * count;
    builder.add(Pointwise{"top-k", 2 * router_kernels * scores, 2 * router_kernels * scores,
                          2 * scores, KernelKind::routing, router_kernels});
  }

  void add_routed_experts(LayerBuilder& builder) const {
    const Execution& execution = builder.execution();
    const double hidden = builder.hidden();
    const RoutedTokens tokens{builder.own_tokens(), hidden, mixture_.count, mixture_.top_k};
    const double rows = tokens.rows_here(execution, builder.expert_load());
    const double active = active_share(builder);
    const double here = active * mixture_.count / execution.layout.ep;
    const double width =
        static_cast<double>(divide_up(mixture_.width, slices(execution))) / execution.layout.etp;
    add_dispatch(builder, tokens, Way::out);
    builder.keep(rows * hidden * builder.input_bytes());
    builder.add(Linear{.name = "experts up",
                       .tokens = rows / here,
                       .inputs = hidden,
                       .outputs = width * form_.up_projections(),
                       .keeps_output = true,
                       .experts = here});
    builder.checkpoint(Recompute::moe_act,
                       [&] { form_.add_activation(builder, "experts", rows, width); });
    builder.add(Linear{.name = "experts down",
                       .tokens = rows / here,
                       .inputs = width,
                       .outputs = hidden,
                       .experts = here});
    builder.parameters().expert /= active;  // the idle ones are held too
    if (builder.trunk().linear_bias) {
      // The bias is weighted by each row's probability, added, joined and cast, all in fp32.
      const double bytes = 28 * rows * hidden;
      builder.add(Pointwise{"experts bias", bytes, bytes, 0, KernelKind::elementwise, 4});
    }
    add_dispatch(builder, tokens, Way::back);
  }

  void add_shared_experts(LayerBuilder& builder) const {
    builder.checkpoint(Recompute::shared_experts,
                       [&] { form_.add_mlp(builder, "shared expert", mixture_.shared_width); });
    const double sum = 6 * builder.own_tokens() * builder.hidden();
    builder.add(Pointwise{"add shared expert", sum, sum});
  }

  MlpForm form_;
  Mixture mixture_;
};

void read_experts(const Field& model, const Trunk& /*trunk*/, LayerPattern& pattern) {
  const auto& keys = keys_of<ExpertKeys>();
  if (!model[keys.experts].present()) {
    refuse_without(model, keys.experts,
                   {keys.top_k, keys.expert_ffn, keys.shared_expert_ffn, keys.dense_layers});
    return;
  }
  const MlpForm form = read_mlp_form(model);
  Mixture mixture{.top_k = model[keys.top_k].integer(1, keys.experts.read(model))};
  keys.fill(model, mixture);
  pattern.claim(Place::feed_forward, std::make_unique<Experts>(form, mixture),
                [&](int layer) { return layer >= mixture.dense_layers; });
}

}  // namespace

BlockKind experts_kind() {
  return {keys_of<ExpertKeys>(), read_experts};
}

}  // namespace weft::models
