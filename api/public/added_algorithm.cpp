#include "api/public/added_algorithm.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/files/algorithm_file.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::api {
namespace {

/// The public enumeration can never change; the internal one may.
std::optional<v1::Operation> in_public(collectives::Operation operation) {
  switch (operation) {
    case collectives::Operation::all_reduce:
      return v1::Operation::all_reduce;
    case collectives::Operation::all_gather:
      return v1::Operation::all_gather;
    case collectives::Operation::reduce_scatter:
      return v1::Operation::reduce_scatter;
    case collectives::Operation::alltoall:
      return v1::Operation::alltoall;
    case collectives::Operation::broadcast:
      return v1::Operation::broadcast;
    case collectives::Operation::reduce:
      return v1::Operation::reduce;
    case collectives::Operation::sendrecv:
      break;
  }
  return std::nullopt;
}

}  // namespace

void check_registration(const Registration& added, const std::vector<Registration>& earlier) {
  const auto refuse = [&added](std::string_view why) {
    throw InputError(fmt::format("cannot add the algorithm '{}': {}", added.name, why));
  };
  if (added.name.empty() || collectives::names_algorithm_file(added.name)) {
    refuse("it needs a name without a dot or a slash, which a rule would take for a path");
  }
  if (added.name == "auto" || std::ranges::count(collectives::all_algorithms(), added.name,
                                                 &collectives::Algorithm::name) > 0) {
    refuse("that name is built in");
  }
  if (std::ranges::count(earlier, added.name, &Registration::name) > 0) {
    refuse("the scenario already has one of that name");
  }
  if (added.operations.empty()) refuse("list at least one operation");
  if (!added.plan) refuse("its function is empty");
}

bool AddedAlgorithm::implements(collectives::Operation operation) const {
  return std::ranges::count(registration_->operations, in_public(operation)) > 0;
}

std::optional<std::string> AddedAlgorithm::obstacle(const collectives::Team& team) const {
  if (team.size() <= collectives::TransferList::most_ranks) return std::nullopt;
  return "a plan can be proved for at most " +
         counted(collectives::TransferList::most_ranks, "rank");
}

collectives::Schedule AddedAlgorithm::messages(const collectives::Call& call) const {
  const std::pair key(call.operation(), call.ranks());
  if (!proved_.contains(key)) proved_.emplace(key, plan_and_prove(key.first, key.second));
  return collectives::schedule_for(proved_.at(key), call);
}

collectives::TransferList AddedAlgorithm::plan_and_prove(collectives::Operation operation,
                                                         int ranks) const {
  const v1::Plan plan = registration_->plan(in_public(operation).value(), ranks);
  const std::string title = fmt::format("the algorithm '{}' on {}", name(), counted(ranks, "rank"));
  if (plan.chunks > collectives::TransferList::most_chunks) {
    throw InputError(fmt::format("{}: it has {}; the most is {}", title,
                                 counted(plan.chunks, "chunk"),
                                 with_commas(collectives::TransferList::most_chunks)));
  }
  collectives::TransferList list{.operation = operation, .ranks = ranks, .chunks = plan.chunks};
  for (const std::vector<v1::Message>& step : plan.steps) {
    std::vector<collectives::Message>& sent = list.steps.emplace_back();
    for (const v1::Message& message : step) {
      sent.push_back({{message.from, message.to}, message.chunk, message.reduce});
    }
  }
  collectives::prove(list, title);
  return list;
}

}  // namespace weft::api
