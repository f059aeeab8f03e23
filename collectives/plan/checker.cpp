#include "collectives/plan/checker.hpp"

#include <unordered_map>

#include <boost/dynamic_bitset.hpp>
#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::collectives {
namespace {

/// The ranks whose inputs are summed in a chunk. None means that it holds nothing.
using Inputs = boost::dynamic_bitset<>;
using Flaw = std::optional<std::string>;

std::string describe(const Inputs& inputs) {
  std::vector<int> ranks;
  for (auto rank = inputs.find_first(); rank != Inputs::npos; rank = inputs.find_next(rank)) {
    ranks.push_back(static_cast<int>(rank));
  }
  return ranks.empty() ? "nothing" : "data from ranks " + format_index_list(ranks);
}

class Checker {
 public:
  /// The team is needed only to tell switches apart.
  Checker(const Collective& collective, int ranks, const Team* team, const Schedule& schedule)
      : collective_(collective), team_(team), schedule_(schedule), n_(ranks) {}

  Flaw run() {
    if (!chunk_count_fits()) {
      return fmt::format("{} chunks do not suit {} on {} ranks", schedule_.chunks,
                         to_string(collective_.operation), n_);
    }
    std::vector<Message> messages;
    for (int step = 0; step < schedule_.steps; ++step) {
      messages.clear();
      schedule_.generate(step, messages);
      if (const Flaw flaw = run_step(messages)) return fmt::format("step {}: {}", step, *flaw);
    }
    return check_outputs();
  }

 private:
  [[nodiscard]] bool chunk_count_fits() const {
    switch (collective_.operation) {
      case Operation::all_gather:
      case Operation::reduce_scatter:
        return schedule_.chunks > 0 && schedule_.chunks % n_ == 0;
      case Operation::alltoall:
        return schedule_.chunks > 0 && schedule_.chunks % (n_ * n_) == 0;
      case Operation::sendrecv:
        return schedule_.chunks == n_;
      default:
        return schedule_.chunks > 0;
    }
  }

  /// The only rank that has a chunk at the start, or -1 if each has its own contribution.
  [[nodiscard]] int origin(int chunk) const {
    switch (collective_.operation) {
      case Operation::all_gather:
      case Operation::sendrecv:
        return chunk % n_;
      case Operation::alltoall:
        return chunk / n_ % n_;
      case Operation::broadcast:
        return collective_.root;
      default:
        return -1;
    }
  }

  /// The only rank that needs a chunk at the end, or -1 if all do.
  [[nodiscard]] int destination(int chunk) const {
    switch (collective_.operation) {
      case Operation::reduce_scatter:
      case Operation::alltoall:
        return chunk % n_;
      case Operation::reduce:
        return collective_.root;
      case Operation::sendrecv:
        if (collective_.peer < 0) return (chunk + 1) % n_;
        return chunk == collective_.root ? collective_.peer : chunk;
      default:
        return -1;
    }
  }

  [[nodiscard]] int sender(const Hop& hop) const {
    return hop.from >= 0 ? hop.from : team_->sender_of(hop);
  }
  [[nodiscard]] std::string name(int holder) const {
    return holder < n_ ? fmt::format("rank {}", holder) : "a switch";
  }

  Inputs& held(int holder, int chunk) {
    const auto [entry, added] =
        held_.try_emplace(std::int64_t{holder} * schedule_.chunks + chunk, n_);
    if (added && holder < n_ && (origin(chunk) < 0 || origin(chunk) == holder)) {
      entry->second.set(holder);
    }
    return entry->second;
  }

  [[nodiscard]] bool well_formed(const Message& message) const {
    const auto [low, high] = std::minmax(message.hop.from, message.hop.to);
    if (message.chunk < 0 || message.chunk >= schedule_.chunks || high >= n_) return false;
    if (team_ != nullptr && low == Hop::network_switch) {
      return message.hop.link != no_link && high != Hop::nvswitch;
    }
    return low >= (team_ != nullptr ? Hop::nvswitch : 0) && low != high;
  }

  Flaw run_step(const std::vector<Message>& messages) {
    std::vector<Inputs> carried;
    for (const Message& message : messages) {
      if (!well_formed(message)) {
        return fmt::format("there is no chunk {} from {} to {}", message.chunk, message.hop.from,
                           message.hop.to);
      }
      const int from = sender(message.hop);
      carried.push_back(held(from, message.chunk));
      if (carried.back().none()) {
        return fmt::format("{} sends chunk {} before it has it", name(from), message.chunk);
      }
    }
    for (const Message& message : messages) {
      if (message.moves) held(sender(message.hop), message.chunk).reset();
    }
    for (std::size_t i = 0; const Message& message : messages) {
      const int to = sender(message.hop.reversed());
      Inputs& target = held(to, message.chunk);
      const Inputs& arriving = carried[i++];
      if (message.reduce && target.intersects(arriving)) {
        return fmt::format("{} adds {} to chunk {} twice", name(to), describe(target & arriving),
                           message.chunk);
      }
      target = message.reduce ? target | arriving : arriving;
    }
    return std::nullopt;
  }

  Flaw check_outputs() {
    for (int chunk = 0; chunk < schedule_.chunks; ++chunk) {
      Inputs wanted(n_);
      if (origin(chunk) < 0) {
        wanted.set();
      } else {
        wanted.set(origin(chunk));
      }
      const int only = destination(chunk);
      for (int rank = std::max(only, 0); rank < (only < 0 ? n_ : only + 1); ++rank) {
        if (held(rank, chunk) != wanted) {
          return fmt::format("rank {} ends with {} in chunk {}, but needs {}", rank,
                             describe(held(rank, chunk)), chunk, describe(wanted));
        }
      }
    }
    return std::nullopt;
  }

  const Collective& collective_;
  const Team* team_;
  const Schedule& schedule_;
  int n_;
  std::unordered_map<std::int64_t, Inputs> held_;
};

}  // namespace

std::optional<std::string> find_flaw(const Call& call, const Schedule& schedule) {
  return Checker(call.collective, call.ranks(), &call.team, schedule).run();
}

std::optional<std::string> find_flaw(const Collective& collective, int ranks,
                                     const Schedule& schedule) {
  return Checker(collective, ranks, nullptr, schedule).run();
}

}  // namespace weft::collectives
