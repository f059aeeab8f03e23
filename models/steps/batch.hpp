#pragma once

#include <vector>

namespace weft::models {

/// Sequences that are alike.
struct Sequences {
  int count = 1;
  /// The tokens of each that this pass computes,
  int new_tokens = 1;
  /// and those before them, which an earlier pass left in the cache.
  int cached_tokens = 0;
  /// Whether the kernels for decoding take them. If not, the new tokens are part of a prompt.
  bool decoding = false;

  [[nodiscard]] double length() const { return static_cast<double>(cached_tokens) + new_tokens; }
};

/// What one pass through the layers works on.
struct Batch {
  std::vector<Sequences> groups;

  [[nodiscard]] double sequences() const;
  /// The new ones, of all its sequences.
  [[nodiscard]] double tokens() const;
  /// Those of them that are decoded.
  [[nodiscard]] double decoded_tokens() const;
};

/// How many tokens the router sends to each member of an expert group.
struct ExpertLoad {
  /// Each member's tokens over the mean. Empty if they are equal.
  std::vector<double> shares;
  int position = 0;  ///< This rank's.
};

}  // namespace weft::models
