#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "workload/pipeline/pipeline.hpp"
#include "workload/training/program/data_parallel.hpp"
#include "workload/training/program/shelf.hpp"

namespace weft::workload {

/// A layer's part in one pass, with the traffic around it.
struct LayerVisit {
  const models::Steps* work = nullptr;
  std::string_view title;
  bool numbered = false;
  models::Steps before;
  models::Steps after;
  /// The backward steps of another micro-batch, to be merged with `work`.
  const models::Steps* paired = nullptr;
};

/// Whether the host takes more than half as long to launch a layer as the GPU takes to run it.
bool is_slow_to_launch(const models::Layer& layer);

Pipeline pipeline_of(const LayerShelf& shelf);

/// What one pipeline stage does in a step: the source of both its program and its bounds.
class StagePlan {
 public:
  StagePlan(LayerShelf& shelf, int stage);

  [[nodiscard]] const Chunk& chunk(int index) const { return chunks_[index].place; }
  /// Whether any of its transformer layers is slow to launch.
  [[nodiscard]] bool launches_matter() const;

  /// Allocates what lasts the whole step.
  [[nodiscard]] models::Steps begin() const;
  /// Starts on the weights of the first pass, if they are gathered once and ahead of it.
  [[nodiscard]] models::Steps first_gather() const;
  /// Of one pass, or of a forward and a backward pass that run together, in order.
  [[nodiscard]] std::vector<LayerVisit> visits(std::span<const PassPlace> passes) const;
  [[nodiscard]] models::Steps end() const;

 private:
  /// Consecutive layers of a chunk whose weights and gradients travel together.
  struct Bucket {
    int first = 0;
    int last = 0;
    models::Parameters parameters;
  };

  struct StageChunk {
    Chunk place;
    std::vector<const models::Layer*> layers;
    std::vector<Bucket> buckets;

    [[nodiscard]] int first_transformer() const { return place.embedding ? 1 : 0; }
    [[nodiscard]] bool is_transformer(int index) const {
      return index >= first_transformer() && index < first_transformer() + place.layers;
    }
  };

  static std::vector<Bucket> fill_buckets(const std::vector<const models::Layer*>& layers,
                                          double size);
  [[nodiscard]] double workspace() const;
  [[nodiscard]] models::Steps gather_next_chunk(int chunk) const;
  void add_gathers(const PassPlace& pass, std::vector<LayerVisit>& visits) const;
  void add_reductions(const PassPlace& pass, std::vector<LayerVisit>& visits) const;
  void add_offloads(const PassPlace& pass, std::vector<LayerVisit>& visits) const;
  [[nodiscard]] std::vector<LayerVisit> visits_of(const PassPlace& pass) const;

  const TrainingJob* job_;
  DataParallel data_;
  int stage_;
  std::vector<StageChunk> chunks_;
  models::Parameters all_;
  double largest_layer_ = 0;
};

}  // namespace weft::workload
