#include "models/blocks/shelf.hpp"

namespace weft::models {

std::vector<const Layer*> LayerShelf::layers_of(const Chunk& chunk) {
  const workload::TrainingJob& job = maker_->job();
  const auto variant_of = [&](int layer, bool recomputed) {
    return LayerVariant{job.model.has_experts(layer), job.model.window(layer), recomputed};
  };
  std::vector<const Layer*> layers;
  if (chunk.embedding) {
    if (!embedding_) embedding_ = embedding_layer(*maker_);
    layers.push_back(&*embedding_);
  }
  for (int i = 0; i < chunk.layers; ++i) {
    const LayerVariant variant = variant_of(chunk.first_layer + i, i < job.recompute_layers);
    const auto [entry, is_new] = transformers_.try_emplace(variant);
    if (is_new) entry->second = transformer_layer(*maker_, variant, load_);
    layers.push_back(&entry->second);
  }
  if (chunk.mtp_layers > 0) {
    const LayerVariant variant = variant_of(job.model.layers, job.recompute_layers > 0);
    if (!prediction_) prediction_ = prediction_layer(*maker_, variant, load_);
    layers.insert(layers.end(), chunk.mtp_layers, &*prediction_);
  }
  if (chunk.loss) {
    if (!loss_) loss_ = loss_layer(*maker_);
    layers.push_back(&*loss_);
  }
  return layers;
}

}  // namespace weft::models
