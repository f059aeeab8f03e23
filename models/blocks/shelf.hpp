#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/blocks/layer.hpp"

namespace weft::models {

/// Builds each distinct layer once, for all the stages.
class LayerShelf {
 public:
  LayerShelf(StepMaker& maker, ExpertLoad load) : maker_(&maker), load_(std::move(load)) {}

  [[nodiscard]] const StepMaker& maker() const { return *maker_; }
  /// The parts of a chunk, in forward order. They live as long as the shelf.
  std::vector<const Layer*> layers_of(const Chunk& chunk);

 private:
  StepMaker* maker_;
  ExpertLoad load_;
  std::map<LayerVariant, Layer> transformers_;
  std::optional<Layer> embedding_;
  std::optional<Layer> prediction_;
  std::optional<Layer> loss_;
};

}  // namespace weft::models
