#include "workload/serving/memory.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/architecture/layer_maker.hpp"
#include "models/blocks/block.hpp"

namespace weft::workload {
namespace {

double layer_cache_bytes(const ServingPool& pool, int layer, double length) {
  double bytes = 0;
  for (const models::Block* block : pool.model.blocks_of(layer))
    bytes += block->cache_bytes(pool, length);
  return bytes;
}

/// The layers of one stage. A draft layer is like the model's last, and runs after it.
std::vector<int> layers_of_stage(const ServingPool& pool, int stage) {
  std::vector<int> layers;
  for (int layer = pool.first_layer(stage); layer < pool.first_layer(stage + 1); ++layer)
    layers.push_back(pool.model.first_like(layer));
  if (pool.draft_tokens > 0 && stage == pool.layout.pp - 1) layers.push_back(layers.back());
  return layers;
}

double room_for_cache(const ServingPool& pool, double weights, double activations) {
  const double usable = (pool.gpu.memory - pool.gpu.memory_reserved).real();
  const double fraction = pool.scheduler.memory_fraction;
  switch (pool.scheduler.memory_fraction_of) {
    case MemoryBasis::all:
      return fraction * usable - weights - activations;
    case MemoryBasis::weights_and_cache:
      return std::min(fraction * usable, usable - activations) - weights;
    case MemoryBasis::free:
      break;
  }
  return fraction * (usable - weights - activations);
}

}  // namespace

CacheSizes::CacheSizes(const ServingPool& pool) : pool_(&pool) {
  for (int stage = 0; stage < pool.layout.pp; ++stage) {
    for (const int layer : layers_of_stage(pool, stage)) ++layers_[layer];
  }
  constexpr double beyond_any = 2.0 * max_request_tokens;
  growth_ = (bytes(2 * beyond_any) - bytes(beyond_any)) / beyond_any;
  has_bounded_ = bytes(beyond_any) > growth_ * beyond_any;
}

double CacheSizes::bytes(double length) const {
  double total = 0;
  for (const auto& [layer, count] : layers_)
    total += count * layer_cache_bytes(*pool_, layer, length);
  return total;
}

PoolMemory divide_memory(const ServingPool& pool, const Field& parallel, const Field& scheduler) {
  const SchedulerSettings& settings = pool.scheduler;
  const int stages = pool.layout.pp;
  // An engine finds its peak by running the largest step that it allows.
  models::StepMaker steps(pool);
  const models::LayerMaker maker(pool.model, steps, {{{.new_tokens = settings.max_tokens}}});
  std::map<int, models::Layer> layers;
  double activations = pool.engine.logit_bytes * pool.model.vocab *
                       std::min(settings.max_batch, settings.max_tokens);
  for (int i = 0; i < pool.model.layers; ++i) {
    if (pool.model.first_like(i) == i)
      activations = std::max(activations, (layers[i] = maker.layer(i)).saved);
  }

  constexpr double usual_length = 4096;  // at which the stages' shares of a cache are taken
  const CacheSizes sizes(pool);
  double most_weights = 0;
  double least_room = std::numeric_limits<double>::infinity();
  double cache = least_room;
  for (int stage = 0; stage < stages; ++stage) {
    const bool is_last = stage == stages - 1;
    double weights = is_last ? plain_weight_bytes(maker.last_logits()) : 0;
    if (stage == 0 || (is_last && pool.model.tied_embeddings))
      weights += plain_weight_bytes(maker.embedding());
    double own_cache = 0;
    for (const int layer : layers_of_stage(pool, stage)) {
      weights += pool.weight_bytes(layers.at(layer));
      own_cache += layer_cache_bytes(pool, layer, usual_length);
    }
    most_weights = std::max(most_weights, weights);
    const double room = room_for_cache(pool, weights, activations);
    least_room = std::min(least_room, room);
    if (own_cache > 0) cache = std::min(cache, room * sizes.bytes(usual_length) / own_cache);
  }
  cache = std::min(cache, stages * pool.gpu.memory.real());

  const Bytes weights = Bytes::rounded(most_weights);
  if (settings.cache_tokens) {
    if (sizes.per_token() <= 0)
      scheduler["cache_tokens"].fail("this model keeps no cache of tokens");
    cache = static_cast<double>(*settings.cache_tokens) * sizes.per_token();
    least_room = (pool.gpu.memory - weights).real() - cache / stages;
    if (least_room <= 0 && weights < pool.gpu.memory)
      scheduler["cache_tokens"].fail(fmt::format("they take {} of a GPU's {}, beside {} of weights",
                                                 to_string(Bytes::rounded(cache / stages)),
                                                 to_string(pool.gpu.memory), to_string(weights)));
  }
  if (least_room <= 0) {
    parallel.fail(fmt::format(
        "the model does not fit: {} of weights and {} of activations on each GPU leave no cache "
        "in {}, at memory_fraction {}; give a replica more GPUs, or narrower weights",
        to_string(weights), to_string(Bytes::rounded(activations)), to_string(pool.gpu.memory),
        settings.memory_fraction));
  }
  return {weights, Bytes::rounded(activations), Bytes::rounded(cache)};
}

}  // namespace weft::workload
