// The dense MLP.

#include "models/blocks/mlp.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/key_types.hpp"

namespace weft::models {
namespace {

constexpr std::array<std::string_view, 4> activation_names{"swiglu", "geglu", "gelu",
                                                           "squared_relu"};

struct MlpKeys : KeysOf<MlpForm> {
  Key<Activation> mlp = add("mlp", type::choice<Activation>(activation_names).or_else("swiglu"),
                            "The MLP's activation. The first two are gated", &MlpForm::activation);
  Key<bool> clamped_activation = add("clamped_activation", type::flag().or_else(false),
                                     "Whether it is clamped, as in GPT-OSS", &MlpForm::clamped);
  Key<int> ffn = add("ffn", type::integer(1, max_width), "The width of a dense MLP");
  Key<LayerSet> double_mlp_layers =
      add("double_mlp_layers", layer_set_type(), "Layers whose MLP is twice as wide");
};

class Mlp : public Block {
 public:
  Mlp(const MlpForm& form, int width) : form_(form), width_(width) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    return active_weights(trunk) + form_.biases(trunk, width_);
  }
  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    return form_.weights(trunk, width_);
  }

  void add_steps(LayerBuilder& builder) const override {
    builder.enter(GraphScope::mlp, WeightRole::mlp);
    builder.input_norm("mlp norm", builder.input_bytes());
    builder.checkpoint(Recompute::mlp, [&] { form_.add_mlp(builder, "mlp", width_); });
  }

 private:
  MlpForm form_;
  int width_;
};

void read_mlp(const Field& model, const Trunk& /*trunk*/, LayerPattern& pattern) {
  const auto& keys = keys_of<MlpKeys>();
  const MlpForm form = read_mlp_form(model);
  if (!pattern.is_open(Place::feed_forward) && !model[keys.ffn].present()) return;
  const int width = keys.ffn.read(model);
  if (const auto wide = keys.double_mlp_layers.read_if_given(model))
    pattern.claim(Place::feed_forward, std::make_unique<Mlp>(form, 2 * width),
                  [&](int layer) { return wide->contains(layer); });
  pattern.claim(Place::feed_forward, std::make_unique<Mlp>(form, width), every_layer);
}

}  // namespace

BlockKind mlp_kind() {
  return {keys_of<MlpKeys>(), read_mlp};
}

MlpForm read_mlp_form(const Field& model) {
  MlpForm form;
  keys_of<MlpKeys>().fill(model, form);
  return form;
}

std::int64_t MlpForm::weights(const Trunk& trunk, std::int64_t width) const {
  return width * trunk.hidden * (up_projections() + 1);
}

std::int64_t MlpForm::biases(const Trunk& trunk, std::int64_t width) const {
  return trunk.linear_bias ? width * up_projections() + trunk.hidden : 0;
}

void MlpForm::add_mlp(LayerBuilder& builder, const std::string& name, double width) const {
  const double tokens = builder.tokens();
  const double shard = std::ceil(width / builder.layout().tp);
  Linear up{name + " up", tokens, builder.hidden(), shard * up_projections(),
            Linear::Split::columns};
  if (!builder.execution().stack.fused_gate) up.matrices = up_projections();
  add_up_projection(builder, up);
  builder.checkpoint(Recompute::mlp_act, [&] { add_activation(builder, name, tokens, shard); });
  builder.enter_output();
  builder.add(Linear{name + " down", tokens, shard, builder.hidden(), Linear::Split::rows});
}

void add_up_projection(LayerBuilder& builder, Linear linear) {
  linear.keeps_output = !builder.execution().fp8_activation_inputs;
  builder.add(linear);
  if (linear.keeps_output) return;
  const double values = std::max(1.0, linear.experts) * linear.tokens * linear.outputs;
  builder.add(
      Pointwise{linear.name + " cast", 3 * values, 3 * values, values, KernelKind::quantization});
}

void MlpForm::add_activation(LayerBuilder& builder, const std::string& name, double rows,
                             double width) const {
  const double outputs = rows * width;
  const double inputs = outputs * up_projections();
  if (clamped && !builder.execution().fuses_experts()) {
    // Not fused: each half is clamped and the two are joined; backward builds masks and selects.
    builder.add(Pointwise{name + " clamp", 8 * inputs, 20 * inputs, 0, KernelKind::elementwise, 4});
  }
  if (up_projections() == 2 && !builder.execution().stack.fused_pointwise) {
    // The gate's activation goes through memory on its way to the product, and is saved.
    builder.add(Pointwise{name + " gate", 4 * outputs, 8 * outputs, 2 * outputs});
  }
  builder.add(Pointwise{name + " activation", 2 * (inputs + outputs), 4 * inputs + 2 * outputs,
                        outputs * builder.input_bytes()});
}

}  // namespace weft::models
