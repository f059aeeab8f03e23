#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collectives/files/named_graph.hpp"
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
  /// What the hops' `path` counts in, until the list is given a team.
  std::vector<Via> paths;
  std::map<Via, int> path_numbers;

  /// Returns the number of an equal one if there is any, and -1 for an empty one.
  int add_path(Via via);
};

/// From YAML or JSON. Throws InputError.
TransferList read_transfer_list(const std::string& path);

/// What read_transfer_list reads. It cannot hold a program.
std::string to_yaml(const TransferList& list);

/// Throws InputError, which begins with `title`, unless the checker proves the list right.
void prove(const TransferList& list, std::string_view title);

/// The list on a call's team, rotated to its root. It refers to both. Throws InputError, which
/// begins with `title`, if the team's graph lacks a path that it names.
Schedule schedule_for(const TransferList& list, const Call& call, std::string_view title);

}  // namespace weft::collectives
