#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collectives/files/task_graph.hpp"
#include "collectives/plan/protocol.hpp"
#include "collectives/plan/schedule.hpp"

namespace weft::collectives {

/// A user's algorithm for one operation on a fixed number of ranks. Its chunks are numbered as in
/// Schedule, and its root, if it has one, is rank 0.
struct TransferList {
  /// Proving an algorithm takes ranks x ranks x chunks bits.
  static constexpr int most_ranks = 1024;
  static constexpr int most_chunks = 1 << 20;
  /// Of one chunk each. A range of chunks is short to write, so a file's size is no bound.
  static constexpr int most_moves = 1 << 24;

  Operation operation = Operation::all_reduce;
  int ranks = 0;
  int chunks = 0;
  std::vector<std::vector<Message>> steps;
  /// Where the file fixes them.
  std::optional<Protocol> protocol;
  std::optional<int> channels;
  /// How MSCCL's thread blocks send those messages. Empty for a plain list.
  std::vector<Instruction> program;
};

/// From YAML or JSON. Throws InputError.
TransferList read_transfer_list(const std::string& path);

/// Throws InputError, which begins with `title`, unless the checker proves the list right.
void prove(const TransferList& list, std::string_view title);

/// The list on a call's team, rotated to its root. It refers to both.
Schedule schedule_for(const TransferList& list, const Call& call);

}  // namespace weft::collectives
