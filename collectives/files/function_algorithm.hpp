#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "collectives/files/scheduled.hpp"
#include "collectives/files/transfer_list.hpp"

namespace weft::collectives {

/// The graph that joins a call's ranks, of which the root is the first.
struct CallGraph {
  std::vector<std::string> ranks;
  std::vector<NamedGraph::Link> links;
};

/// An algorithm that a user's program gives as a function.
struct AlgorithmFunction {
  std::string name;
  std::vector<Operation> operations;
  /// The transfers for that operation on that many ranks.
  std::function<TransferList(Operation, int ranks)> plan;
  /// Or else, those for one group's own graph.
  std::function<TransferList(Operation, const CallGraph&)> plan_on_graph;
};

/// Throws InputError if it is incomplete, or if a rule could not tell its name from another.
void check_function(const AlgorithmFunction& added, std::span<const AlgorithmFunction> earlier);

/// Runs such a function, which must outlive it. It keeps the plans that it has proved, so each run
/// has its own.
class FunctionAlgorithm final : public ScheduledAlgorithm {
 public:
  explicit FunctionAlgorithm(const AlgorithmFunction& function) : function_(&function) {}

  [[nodiscard]] std::string_view name() const override { return function_->name; }
  [[nodiscard]] bool implements(Operation operation) const override;
  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override;

 private:
  [[nodiscard]] Schedule messages(const Call& call) const override;
  [[nodiscard]] std::string title(int ranks) const;
  [[nodiscard]] TransferList proved(TransferList list) const;

  const AlgorithmFunction* function_;
  mutable std::map<std::pair<Operation, int>, TransferList> proved_;
};

}  // namespace weft::collectives
