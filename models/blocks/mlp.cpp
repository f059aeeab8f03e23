// The dense MLP.

#include "models/blocks/mlp.hpp"

#include <array>
#include <cmath>

#include "core/key_types.hpp"

namespace weft::models {
namespace {

constexpr std::array<std::string_view, 3> activation_names{"swiglu", "gelu", "squared_relu"};

struct MlpKeys : KeysOf<MlpForm> {
  Key<Activation> mlp = add("mlp", type::choice<Activation>(activation_names).or_else("swiglu"),
                            "The activation", &MlpForm::activation);
  Key<bool> clamped_activation = add("clamped_activation", type::flag().or_else(false),
                                     "Whether it is clamped, as in GPT-OSS", &MlpForm::clamped);
  Key<int> ffn = add("ffn", type::integer(1, max_width), "The width of a dense MLP");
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
    builder.maker().enter(GraphScope::mlp);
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
  pattern.claim(Place::feed_forward, std::make_unique<Mlp>(form, keys.ffn.read(model)),
                [](int /*layer*/) { return true; });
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
  builder.add(Linear{name + " up", tokens, builder.hidden(), shard * up_projections(),
                     Linear::Split::columns, true});
  builder.checkpoint(Recompute::mlp_act, [&] { add_activation(builder, name, tokens, shard); });
  builder.add(Linear{name + " down", tokens, shard, builder.hidden(), Linear::Split::rows});
}

void MlpForm::add_activation(LayerBuilder& builder, const std::string& name, double rows,
                             double width) const {
  const double outputs = rows * width;
  const double inputs = outputs * up_projections();
  if (clamped) {
    // Not fused: each half is clamped and the two are joined; backward builds masks and selects.
    builder.add(Pointwise{name + " clamp", 8 * inputs, 20 * inputs, 0, KernelKind::elementwise, 4});
  }
  builder.add(Pointwise{name + " activation", 2 * (inputs + outputs), 4 * inputs + 2 * outputs,
                        outputs * builder.input_bytes()});
}

}  // namespace weft::models
