#include "models/architecture/model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "models/blocks/block.hpp"
#include "models/sharding/require_divides.hpp"

namespace weft::models {

struct Model::Blocks {
  LayerPattern pattern;
  std::vector<std::vector<const Block*>> of_layer;
  std::vector<int> first_like;
};

Model::Model(Trunk trunk, LayerPattern pattern) : Trunk(std::move(trunk)) {
  Blocks blocks{std::move(pattern)};
  std::map<std::vector<const Block*>, int> firsts;
  for (int layer = 0; layer < layers + mtp_layers; ++layer) {
    blocks.of_layer.push_back(blocks.pattern.blocks_of(layer));
    blocks.first_like.push_back(firsts.try_emplace(blocks.of_layer.back(), layer).first->second);
  }
  blocks_ = std::make_shared<const Blocks>(std::move(blocks));
}

std::span<const Block* const> Model::blocks_of(int layer) const {
  return blocks_->of_layer.at(layer);
}

int Model::first_like(int layer) const {
  return blocks_->first_like.at(layer);
}

int Model::units_along(Axis axis) const {
  int units = 0;
  for (const auto& block : blocks_->pattern.blocks())
    units = std::gcd(units, block->units_along(axis));
  return units;
}

bool Model::has_part(Recompute part) const {
  using enum Recompute;
  // Any model may name these, as it may in Megatron.
  constexpr std::array common{full, core_attn, layernorm, mlp, mlp_act};
  return std::ranges::count(common, part) > 0 ||
         std::ranges::any_of(blocks_->pattern.blocks(),
                             [&](const auto& block) { return block->has_part(part); });
}

void Model::check(const Division& division) const {
  for (const auto& block : blocks_->pattern.blocks()) block->check(division);
  const int degree = division.execution.layout.group_size(division.axis);
  const bool of_experts = division.axis == Axis::ep || division.axis == Axis::etp;
  if (of_experts && degree > 1 && !has_experts())
    division.key.fail(name + " has no experts; use 1");
  if (division.gpus % degree == 0) return;
  require_divides(division.key, degree, division.gpus, "the " + counted(division.gpus, "GPU"));
}

double Model::cache_bytes(int layer, const Execution& execution, const Batch& batch) const {
  double bytes = 0;
  for (const Block* block : blocks_of(layer)) {
    for (const Sequences& group : batch.groups) {
      bytes += group.count * block->cache_bytes(execution, group.length());
    }
  }
  return bytes;
}

std::int64_t parameter_count(const Model& model) {
  const std::int64_t norm = model.norm_parameters(model.hidden);
  const std::int64_t table_rows =
      std::int64_t{model.vocab} * (model.tied_embeddings ? 1 : 2) + model.learned_positions;
  std::int64_t total = table_rows * model.hidden + norm;
  for (int layer = 0; layer < model.layers; ++layer) {
    for (const Block* block : model.blocks_of(layer)) total += norm + block->parameters(model);
  }
  return total;
}

double training_flops_per_token(const Model& model, int seq_length) {
  const double hidden = model.hidden;
  double products = (1 + model.mtp_layers) * hidden * model.vocab;
  products += model.mtp_layers * 2 * hidden * hidden;
  for (int layer = 0; layer < model.layers + model.mtp_layers; ++layer) {
    std::int64_t weights = 0;
    double mixing = 0;
    for (const Block* block : model.blocks_of(layer)) {
      weights += block->active_weights(model);
      mixing += block->mixing_products(seq_length);
    }
    products += static_cast<double>(weights);
    products += mixing;
  }
  return 6 * products;  // a multiply and an add, once forward and twice backward
}

}  // namespace weft::models
