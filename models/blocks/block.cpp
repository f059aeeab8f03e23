#include "models/blocks/block.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weft::models {

bool LayerPattern::is_open(Place place) const {
  return std::ranges::any_of(layers_, [&](const auto& places) { return !places.contains(place); });
}

void LayerPattern::claim(Place place, std::unique_ptr<const Block> block,
                         const std::function<bool(int layer)>& wanted) {
  for (int layer = 0; layer < std::ssize(layers_); ++layer) {
    if (wanted(layer)) layers_[layer].try_emplace(place, block.get());
  }
  if (block) blocks_.push_back(std::move(block));
}

std::vector<const Block*> LayerPattern::blocks_of(int layer) const {
  std::vector<const Block*> found;
  for (const auto& [place, block] : layers_.at(layer)) {
    if (block != nullptr) found.push_back(block);
  }
  return found;
}

void refuse_without(const Field& model, std::string_view needed, Field::Names keys) {
  for (const std::string_view key : keys) {
    if (model[key].present()) model[key].fail(fmt::format("this has no effect without {}", needed));
  }
}

}  // namespace weft::models
