// Gemma's small models give each layer an embedding of the token of its own, through a gate.

#include "core/key_types.hpp"
#include "models/blocks/block.hpp"

namespace weft::models {
namespace {

struct LayerEmbeddingKeys : KeyTable {
  Key<int> layer_embedding =
      add("layer_embedding", type::integer(1, max_width),
          "The width of each layer's own embedding of a token, as in small Gemmas");
};

class LayerEmbedding : public Block {
 public:
  explicit LayerEmbedding(int width) : width_(width) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    return active_weights(trunk) + width_ * trunk.vocab;
  }
  /// The gate, the projection back, and this layer's part of the projection of the first embedding.
  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    return 3 * width_ * trunk.hidden;
  }

  void add_steps(LayerBuilder& builder) const override {
    const double own = builder.own_tokens();
    const auto width = static_cast<double>(width_);
    builder.enter(GraphScope::mlp, WeightRole::mlp);
    builder.add(
        Linear{"embedding gate", own, builder.hidden(), 2 * width, Linear::Split::none, true});
    builder.add(Pointwise{"layer embedding", 8 * own * width, 14 * own * width, 4 * own * width,
                          KernelKind::elementwise, 2});
    builder.add(Linear{"embedding projection", own, width, builder.hidden()});
    builder.norm("embedding norm", own, builder.hidden(), 2);
    builder.parameters().dense += width * builder.trunk().vocab / builder.layout().tp;
  }

 private:
  std::int64_t width_;
};

void read_layer_embedding(const Field& model, const Trunk& /*trunk*/, LayerPattern& pattern) {
  if (const auto width = keys_of<LayerEmbeddingKeys>().layer_embedding.read_if_given(model))
    pattern.claim(Place::last, std::make_unique<LayerEmbedding>(*width), every_layer);
}

}  // namespace

BlockKind layer_embedding_kind() {
  return {keys_of<LayerEmbeddingKeys>(), read_layer_embedding};
}

}  // namespace weft::models
