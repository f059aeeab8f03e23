#include "workload/training/program/shelf.hpp"

namespace weft::workload {

std::vector<const models::Layer*> LayerShelf::layers_of(const Chunk& chunk) {
  std::vector<const models::Layer*> layers;
  if (chunk.embedding) {
    if (!embedding_) embedding_ = layer_maker_.embedding();
    layers.push_back(&*embedding_);
  }
  for (int i = 0; i < chunk.layers; ++i) {
    const int like = job_->model.first_like(chunk.first_layer + i);
    const bool recomputed = i < job_->recompute_layers;
    const auto [entry, is_new] = layers_.try_emplace({like, recomputed});
    if (is_new) entry->second = layer_maker_.layer(like, recomputed);
    layers.push_back(&entry->second);
  }
  if (chunk.mtp_layers > 0) {
    if (!prediction_) prediction_ = layer_maker_.prediction(job_->recompute_layers > 0);
    layers.insert(layers.end(), chunk.mtp_layers, &*prediction_);
  }
  if (chunk.loss) {
    if (!loss_) loss_ = layer_maker_.loss();
    layers.push_back(&*loss_);
  }
  return layers;
}

}  // namespace weft::workload
