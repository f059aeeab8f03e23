#pragma once

#include <cstdint>
#include <string>

namespace weft::models {

/// What all the blocks of a model have in common. Their own dimensions are theirs.
struct Trunk {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int vocab = 0;
  bool tied_embeddings = false;
  int mtp_layers = 0;         ///< Multi-token prediction modules, numbered after the layers.
  int learned_positions = 0;  ///< Rows of the position table.
  bool rotary = true;
  bool linear_bias = false;
  bool norm_bias = false;

  [[nodiscard]] std::int64_t norm_parameters(std::int64_t width) const {
    return norm_bias ? 2 * width : width;
  }
};

}  // namespace weft::models
