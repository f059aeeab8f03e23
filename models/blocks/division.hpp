#pragma once

#include "core/field.hpp"
#include "models/steps/execution.hpp"

namespace weft::models {

/// One degree of parallelism, for blocks to accept or refuse.
struct Division {
  /// One of tp, cp, ep and etp. The execution's layout has its degree.
  Axis axis;
  /// What a refusal blames: the degree, except that a ring of cp blames the choice of a ring.
  const Field& key;
  /// The GPUs that the degree must also divide.
  int gpus;
  const Execution& execution;
};

}  // namespace weft::models
