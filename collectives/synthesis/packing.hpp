#pragma once

#include <vector>

#include "collectives/plan/operation.hpp"
#include "collectives/synthesis/grower.hpp"

namespace weft::collectives::synthesis {

/// Trees that each carry an equal chunk. An operation that reduces runs them backwards.
struct Forest {
  /// So many from each rank, or from the root of a broadcast.
  std::vector<Tree> trees;
  int copies = 0;
  /// The time of the busiest link, and the least that any forest could take, for each byte.
  double load = 0;
  double bound = 0;
};

/// Packs trees into the network's capacities until the busiest link is within half a percent of the
/// bound, or a fixed amount of work is spent. docs/synthesis.md explains the method. Each rank's
/// data are cut into at most `most_copies` parts. Throws RunError if some rank cannot be reached.
Forest pack_trees(const Network& network, const Collective& collective, int most_copies,
                  const ProgressListener& on_progress);

/// Forest::bound alone. That of an all-to-all is looser.
double least_load(const Network& network, Operation operation);

}  // namespace weft::collectives::synthesis
