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
  if (!added.plan) refuse("its function is empty");
}

bool FunctionAlgorithm::implements(Operation operation) const {
  return std::ranges::count(function_->operations, operation) > 0;
}

std::optional<std::string> FunctionAlgorithm::obstacle(const Team& team) const {
  if (team.size() <= TransferList::most_ranks) return std::nullopt;
  return "a plan can be proved for at most " + counted(TransferList::most_ranks, "rank");
}

Schedule FunctionAlgorithm::messages(const Call& call) const {
  const std::pair key(call.operation(), call.ranks());
  if (!proved_.contains(key)) proved_.emplace(key, plan_and_prove(key.first, key.second));
  return schedule_for(proved_.at(key), call);
}

TransferList FunctionAlgorithm::plan_and_prove(Operation operation, int ranks) const {
  TransferList list = function_->plan(operation, ranks);
  const std::string title = fmt::format("the algorithm '{}' on {}", name(), counted(ranks, "rank"));
  if (list.chunks > TransferList::most_chunks) {
    throw InputError(fmt::format("{}: it has {}; the most is {}", title,
                                 counted(list.chunks, "chunk"),
                                 with_commas(TransferList::most_chunks)));
  }
  prove(list, title);
  return list;
}

}  // namespace weft::collectives
