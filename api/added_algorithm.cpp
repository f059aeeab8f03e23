#include "api/added_algorithm.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/custom/algorithm_file.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

/// The public enumeration can never change; the internal one may.
std::optional<v1::Operation> in_public(Operation operation) {
  switch (operation) {
    case Operation::all_reduce:
      return v1::Operation::all_reduce;
    case Operation::all_gather:
      return v1::Operation::all_gather;
    case Operation::reduce_scatter:
      return v1::Operation::reduce_scatter;
    case Operation::alltoall:
      return v1::Operation::alltoall;
    case Operation::broadcast:
      return v1::Operation::broadcast;
    case Operation::reduce:
      return v1::Operation::reduce;
    case Operation::sendrecv:
      break;
  }
  return std::nullopt;
}

}  // namespace

void check_registration(const Registration& added, const std::vector<Registration>& earlier) {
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
  if (std::ranges::count(earlier, added.name, &Registration::name) > 0) {
    refuse("the scenario already has one of that name");
  }
  if (added.operations.empty()) refuse("list at least one operation");
  if (!added.plan) refuse("its function is empty");
}

bool AddedAlgorithm::implements(Operation operation) const {
  return std::ranges::count(registration_->operations, in_public(operation)) > 0;
}

std::optional<std::string> AddedAlgorithm::obstacle(const Team& team) const {
  if (team.size() <= TransferList::most_ranks) return std::nullopt;
  return "a plan can be proved for at most " + counted(TransferList::most_ranks, "rank");
}

Schedule AddedAlgorithm::messages(const Call& call) const {
  const std::pair key(call.operation(), call.ranks());
  if (!proved_.contains(key)) proved_.emplace(key, plan_and_prove(key.first, key.second));
  return schedule_for(proved_.at(key), call);
}

TransferList AddedAlgorithm::plan_and_prove(Operation operation, int ranks) const {
  const v1::Plan plan = registration_->plan(in_public(operation).value(), ranks);
  const std::string title = fmt::format("the algorithm '{}' on {}", name(), counted(ranks, "rank"));
  if (plan.chunks > TransferList::most_chunks) {
    throw InputError(fmt::format("{}: it has {}; the most is {}", title,
                                 counted(plan.chunks, "chunk"),
                                 with_commas(TransferList::most_chunks)));
  }
  TransferList list{.operation = operation, .ranks = ranks, .chunks = plan.chunks};
  for (const std::vector<v1::Message>& step : plan.steps) {
    std::vector<Message>& sent = list.steps.emplace_back();
    for (const v1::Message& message : step) {
      sent.push_back({{message.from, message.to}, message.chunk, message.reduce});
    }
  }
  prove(list, title);
  return list;
}

}  // namespace weft
