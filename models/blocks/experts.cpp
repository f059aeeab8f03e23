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
#include "models/blocks/served_experts.hpp"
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
  std::optional<LayerSet> mlp_layers;
  /// The width at which routed experts take tokens, if that is not the hidden size.
  std::optional<int> latent;
  std::optional<int> groups;
  std::optional<int> groups_per_token;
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
  Key<LayerSet> mlp_layers =
      add("mlp_layers", layer_set_type(), "Further layers that have an MLP in place of experts",
          &Mixture::mlp_layers);
  Key<int> expert_latent =
      add("expert_latent", type::integer(1, max_width),
          "The width to which tokens are narrowed before they are dispatched; by default hidden",
          &Mixture::latent);
  Key<int> expert_groups =
      add("expert_groups", type::integer(1, 1 << 12),
          "Equal groups of consecutive experts; by default one", &Mixture::groups);
  Key<int> groups_per_token =
      add("groups_per_token", type::integer(1), "How many groups one token's experts come from",
          &Mixture::groups_per_token);
};

class Experts : public Block {
 public:
  Experts(const MlpForm& form, Mixture mixture) : form_(form), mixture_(std::move(mixture)) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    const std::int64_t router_bias = trunk.linear_bias ? 1 : 0;
    return weights(trunk, mixture_.count) +
           mixture_.count * (form_.biases(trunk, mixture_.width) + router_bias);
  }
  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    return weights(trunk, mixture_.top_k);
  }

  [[nodiscard]] std::int64_t idle_parameters(const Trunk& trunk) const override {
    return weights(trunk, mixture_.count) - active_weights(trunk) +
           (mixture_.count - mixture_.top_k) * form_.biases(trunk, mixture_.width);
  }

  [[nodiscard]] int units_along(Axis axis) const override {
    return axis == Axis::ep ? mixture_.count : 0;
  }

  [[nodiscard]] int top_k() const override { return mixture_.top_k; }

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
    builder.enter(GraphScope::moe_router, WeightRole::shared_experts);
    // The router's gradient needs its input in 16 bits.
    builder.input_norm("mlp norm", builder.execution().has_backward ? 2 : builder.input_bytes());
    builder.checkpoint(Recompute::moe, [&] {
      add_router(builder);
      add_latent_projection(builder, Way::out);
      builder.enter(GraphScope::full, WeightRole::experts);
      add_routed_experts(builder);
      builder.enter(GraphScope::full, WeightRole::shared_experts);
      add_latent_projection(builder, Way::back);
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
    const std::int64_t each = std::int64_t{mixture_.width} *
                              mixture_.latent.value_or(trunk.hidden) * (form_.up_projections() + 1);
    return routed * each + form_.weights(trunk, mixture_.shared_width) +
           std::int64_t{trunk.hidden} * (mixture_.count + 2 * mixture_.latent.value_or(0));
  }

  void add_latent_projection(LayerBuilder& builder, Way way) const {
    if (!mixture_.latent) return;
    const double tokens = builder.own_tokens();
    const double latent = *mixture_.latent;
    if (way == Way::out)
      return builder.add(Linear{"latent down", tokens, builder.hidden(), latent});
    builder.keep(tokens * latent * builder.input_bytes());
    builder.add(Linear{"latent up", tokens, latent, builder.hidden()});
  }

  /// Tensor ranks that all hold the same tokens each take a slice of every expert.
  static int slices(const Execution& execution) {
    return execution.sequence_parallel ? 1 : execution.layout.tp;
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
    const int kernels = builder.execution().has_backward ? router_kernels : 1;
    builder.add(Pointwise{"top-k", 2 * kernels * scores, 2 * kernels * scores, 2 * scores,
                          KernelKind::routing, kernels});
  }

  void add_routed_experts(LayerBuilder& builder) const {
    const Execution& execution = builder.execution();
    const double hidden = mixture_.latent.value_or(builder.trunk().hidden);
    RoutedTokens tokens{builder.own_tokens(),
                        hidden,
                        mixture_.count,
                        mixture_.top_k,
                        mixture_.groups.value_or(1),
                        mixture_.groups_per_token.value_or(1)};
    if (const int nodes = execution.routing.nodes_per_token; nodes > 0) {
      tokens.groups = execution.layout.ep / execution.layout.ep_per_domain;
      tokens.groups_per_token = std::min(nodes, tokens.groups);
    }
    if (!execution.has_backward) return add_served_experts(builder, tokens, form_, mixture_.width);
    const double rows = tokens.rows_here(execution, builder.expert_load());
    const double here = static_cast<double>(mixture_.count) / execution.layout.ep;
    const double width =
        static_cast<double>(divide_up(mixture_.width, slices(execution))) / execution.layout.etp;
    add_dispatch(builder, tokens, Way::out);
    builder.keep(rows * hidden * builder.input_bytes());
    add_up_projection(builder, {.name = "experts up",
                                .tokens = rows / here,
                                .inputs = hidden,
                                .outputs = width * form_.up_projections(),
                                .experts = here,
                                .held_experts = here});
    builder.checkpoint(Recompute::moe_act,
                       [&] { form_.add_activation(builder, "experts", rows, width); });
    builder.enter_output();
    builder.add(Linear{.name = "experts down",
                       .tokens = rows / here,
                       .inputs = width,
                       .outputs = hidden,
                       .experts = here,
                       .held_experts = here});
    if (builder.trunk().linear_bias && !execution.fuses_experts()) {
      // The bias is weighted by each row's probability, added, joined and cast, all in fp32.
      const double bytes = 28 * rows * hidden;
      builder.add(Pointwise{"experts bias", bytes, bytes, 0, KernelKind::elementwise, 4});
    }
    add_dispatch(builder, tokens, Way::back);
  }

  void add_shared_experts(LayerBuilder& builder) const {
    builder.checkpoint(Recompute::shared_experts,
                       [&] { form_.add_mlp(builder, "shared expert", mixture_.shared_width); });
    if (!builder.execution().has_backward) return;  // the experts' weighted sum takes it in
    const double sum = 6 * builder.own_tokens() * builder.hidden();
    builder.add(Pointwise{"add shared expert", sum, sum});
  }

  MlpForm form_;
  Mixture mixture_;
};

void read_experts(const Field& model, const Trunk& /*trunk*/, LayerPattern& pattern) {
  const auto& keys = keys_of<ExpertKeys>();
  if (!model[keys.experts].present()) {
    refuse_without(
        model, keys.experts,
        {keys.top_k, keys.expert_ffn, keys.shared_expert_ffn, keys.dense_layers, keys.mlp_layers,
         keys.expert_latent, keys.expert_groups, keys.groups_per_token});
    return;
  }
  const MlpForm form = read_mlp_form(model);
  Mixture mixture{.top_k = model[keys.top_k].integer(1, keys.experts.read(model))};
  keys.fill(model, mixture);
  if (mixture.groups || mixture.groups_per_token) {
    const int groups = keys.expert_groups.read(model);
    require_divides(model[keys.expert_groups], groups, mixture.count,
                    "the " + counted(mixture.count, "expert"));
    static_cast<void>(model[keys.groups_per_token].integer(
        divide_up(mixture.top_k, mixture.count / groups), groups));
  }
  pattern.claim(Place::feed_forward, std::make_unique<Experts>(form, mixture), [&](int layer) {
    return layer >= mixture.dense_layers &&
           !(mixture.mlp_layers && mixture.mlp_layers->contains(layer));
  });
}

}  // namespace

BlockKind experts_kind() {
  return {keys_of<ExpertKeys>(), read_experts};
}

}  // namespace weft::models
