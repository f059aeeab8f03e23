#pragma once

#include <vector>

#include "workload/traces/chakra/node.hpp"

namespace weft::workload::chakra {

/// A file's nodes as a graph. Both lists hold indices into TraceFile::nodes.
struct Dependencies {
  /// Each node comes after those that it depends on, and otherwise by ascending id.
  std::vector<int> order;
  std::vector<std::vector<int>> of_node;
};

/// Drops the dependencies that converters get wrong, counting them. Throws InputError on a
/// repeated id, a cycle, or a missing node that no converter explains.
Dependencies resolve_dependencies(const TraceFile& file, recorded::Notes& notes);

}  // namespace weft::workload::chakra
