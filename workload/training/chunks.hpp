#pragma once

#include <vector>

#include "core/keys.hpp"
#include "models/steps/trunk.hpp"

namespace weft::workload {

/// Consecutive parts of the model that one stage runs without a break. Chunk i is on stage i mod
/// pp.
struct Chunk {
  bool embedding = false;
  int first_layer = 0;
  int layers = 0;
  int mtp_layers = 0;
  bool loss = false;
};

/// The layers of `count` chunks, as even as can be. The ends, which also hold the loss and the
/// embedding, are spared first.
std::vector<int> balance(int layers, int count);

/// Of a key that read_chunks reads.
Type<Field> pipeline_layout_type();

/// Reads `pipeline_layout`, which cuts the model into `count` chunks: the name of a rule, a list
/// of layer counts, or one of Megatron's layout strings such as "Et*3|(t*4|)*14t*2mL".
std::vector<Chunk> read_chunks(const Field& layout, const models::Trunk& model, int count);

}  // namespace weft::workload
