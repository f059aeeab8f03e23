#include "collectives/files/function_algorithm.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/files/algorithm_file.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::collectives {

void check_function(const AlgorithmFunction& added, std::span<const AlgorithmFunction> earlier) {
  const auto refuse = [&added](std::string_view why) {
    throw InputError(fmt::format("cannot add the algorithm '{}': {}", added.name, why));
  };
  if (added.name.empty() || names_algorithm_file(added.name)) {
    refuse("it needs a name without a dot or a slash, which a rule would take for a path");
  }
  if (added.name == "auto" ||
      std::ranges::count(all_algorithms(), added.name, &Algorithm::name) > 0) {
    refuse("that name is built in");
  }
  if (std::ranges::count(earlier, added.name, &AlgorithmFunction::name) > 0) {
    refuse("the scenario already has one of that name");
  }
  if (added.operations.empty()) refuse("list at least one operation");
  if (!added.plan && !added.plan_on_graph) refuse("its function is empty");
}

bool FunctionAlgorithm::implements(Operation operation) const {
  return std::ranges::count(function_->operations, operation) > 0;
}

std::optional<std::string> FunctionAlgorithm::obstacle(const Team& team) const {
  if (team.size() <= TransferList::most_ranks) return std::nullopt;
  return "a plan can be proved for at most " + counted(TransferList::most_ranks, "rank");
}

Schedule FunctionAlgorithm::messages(const Call& call) const {
  const Operation operation = call.operation();
  const int ranks = call.ranks();
  if (function_->plan) {
    const std::pair key(operation, ranks);
    if (!proved_.contains(key)) proved_.emplace(key, proved(function_->plan(operation, ranks)));
    return schedule_for(proved_.at(key), call, title(ranks));
  }
  const int root = has_root(operation) ? call.collective.root : 0;
  const TransferList& list =
      call.team.remember(this, static_cast<int>(operation) * ranks + root, [&] {
        const NamedGraph& named = NamedGraph::of(call.team);
        CallGraph graph{.links = named.links()};
        for (int rank = 0; rank < ranks; ++rank)
          graph.ranks.push_back(named.rank_name((rank + root) % ranks));
        return proved(function_->plan_on_graph(operation, graph));
      });
  return schedule_for(list, call, title(ranks));
}

std::string FunctionAlgorithm::title(int ranks) const {
  return fmt::format("the algorithm '{}' on {}", name(), counted(ranks, "rank"));
}

TransferList FunctionAlgorithm::proved(TransferList list) const {
  if (list.chunks > TransferList::most_chunks) {
    throw InputError(fmt::format("{}: it has {}; the most is {}", title(list.ranks),
                                 counted(list.chunks, "chunk"),
                                 with_commas(TransferList::most_chunks)));
  }
  prove(list, title(list.ranks));
  return list;
}

}  // namespace weft::collectives
