#include "collectives/synthesis/export.hpp"

#include <ranges>
#include <unordered_map>

namespace weft::collectives::synthesis {

TransferList to_list(const Synthesis& made, const Team& team, Operation operation) {
  TransferList list{
      .operation = operation, .ranks = team.size(), .chunks = made.chunks, .steps = made.steps};
  std::unordered_map<int, int> renamed;
  for (Message& message : std::views::join(list.steps)) {
    if (message.hop.path < 0) continue;
    const auto [known, added] = renamed.try_emplace(message.hop.path, -1);
    if (added) known->second = list.add_path(NamedGraph::of(team).describe(message.hop));
    message.hop.path = known->second;
  }
  return list;
}

}  // namespace weft::collectives::synthesis
