#include "backends/replay/stall.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/replay/transfer_text.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::backends {
namespace {

constexpr std::size_t most_lines = 12;

class StallReport {
 public:
  StallReport(const ReplayState& state, const workload::Workload& workload)
      : state_(state), workload_(workload) {}

  [[nodiscard]] std::string mismatch(int id) const {
    const Rendezvous& rendezvous = state_.rendezvous[id];
    const Party* first = nullptr;
    const Party* other = nullptr;
    state_.for_each_party(id, [&](const Party& party) { first = &party; });
    state_.for_each_party(id, [&](const Party& party) {
      const bool messages = state_.wiring.meetings[rendezvous.meeting].messages;
      if (&party != first && (messages || transfer_of(party) != rendezvous.transfer))
        other = &party;
    });
    return fmt::format(
        "ranks disagree about operation {} in group '{}': rank {} has {}, but rank {} has {}",
        rendezvous.turn + 1, group_of(rendezvous), rank_of(*first), in_full(*first),
        rank_of(*other), in_full(*other));
  }

  /// A line for the oldest unmatched operation of each meeting.
  [[nodiscard]] std::vector<std::string> waits() const {
    std::vector<std::string> lines;
    for (const ReplayState::Queue& queue : state_.queues) {
      if (queue.first >= 0) lines.push_back(describe_wait(queue.first));
    }
    return lines;
  }

 private:
  [[nodiscard]] int rank_of(const Party& party) const { return state_.streams[party.stream].rank; }
  [[nodiscard]] TransferId transfer_of(const Party& party) const {
    return state_.wiring.binding(rank_of(party), party.instruction->index).transfer;
  }
  [[nodiscard]] std::string group_of(const Rendezvous& rendezvous) const {
    return workload_.groups[state_.wiring.meetings[rendezvous.meeting].family].title();
  }

  static std::string in_full(const Party& party) {
    const workload::Op& op = *party.instruction->op;
    std::string text =
        fmt::format("{} of {}", transfer_kind(op), to_exact_string(transfer_size(op)));
    if (const auto* call = std::get_if<workload::op::Communicate>(&op.action)) {
      if (call->collective.root != 0) text += fmt::format(" at root {}", call->collective.root);
      if (call->collective.pair_sizes) text += " with its own sizes per pair";
      if (call->duration) text += " with a measured duration";
    }
    return text;
  }

  [[nodiscard]] bool finished(int rank) const {
    const RankState& state = state_.ranks[rank];
    for (int index = 0; index < state.streams(); ++index) {
      if (state_.streams[state.stream(index)].status != StreamState::Status::done) return false;
    }
    return true;
  }

  [[nodiscard]] std::string describe_wait(int id) const {
    const Rendezvous& rendezvous = state_.rendezvous[id];
    std::vector<int> present;
    state_.for_each_party(id, [&](const Party& party) { present.push_back(rank_of(party)); });
    std::ranges::sort(present);
    std::vector<int> absent;
    for (const int rank : state_.wiring.members_of(state_.wiring.meetings[rendezvous.meeting])) {
      if (!std::ranges::binary_search(present, rank)) absent.push_back(rank);
    }

    const workload::Op& op = *state_.parties[rendezvous.first_party].instruction->op;
    std::string what = fmt::format("{} in group '{}'", describe_transfer(op), group_of(rendezvous));
    if (const auto* message = std::get_if<workload::op::Message>(&op.action);
        message && message->tag != 0) {
      what += fmt::format(" with tag {}", message->tag);
    }
    if (rendezvous.delivered) {
      return fmt::format("{}'s {} is never received by {}", name_indices("rank", present), what,
                         name_indices("rank", absent));
    }
    const bool gone = std::ranges::all_of(absent, [this](int rank) { return finished(rank); });
    return fmt::format("{} {} at {} for {}{}", name_indices("rank", present),
                       present.size() == 1 ? "waits" : "wait", what, name_indices("rank", absent),
                       gone ? ", which finished without it" : "");
  }

  const ReplayState& state_;
  const workload::Workload& workload_;
};

}  // namespace

void report_stall(const Replay& replay, const workload::Workload& workload, Time now) {
  const StallReport report(replay.state(), workload);
  if (replay.mismatch() >= 0) throw InputError(report.mismatch(replay.mismatch()));

  std::vector<std::string> lines = report.waits();
  if (lines.size() > most_lines) {
    const auto more = static_cast<std::int64_t>(lines.size() - most_lines);
    lines.resize(most_lines);
    lines.push_back(fmt::format("and {} more", with_commas(more)));
  }
  throw RunError(fmt::format("deadlock at {}: nothing can advance\n  {}", to_string(now),
                             join(lines, "\n  ")));
}

}  // namespace weft::backends
