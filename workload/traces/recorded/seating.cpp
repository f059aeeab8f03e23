#include "workload/traces/recorded/seating.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::workload::recorded {
namespace {

/// The first few ranks, such as one node's, repeat. Any others, such as one for each pipeline
/// stage, stand for the ranks that follow them.
std::vector<int> choose_traces(const Recording& recording) {
  const std::vector<RankTrace>& traces = recording.traces;
  const int given = static_cast<int>(traces.size());
  const bool repeats = traces.back().rank == given - 1 && recording.ranks % given == 0;
  std::vector<int> trace_of_rank;
  for (int rank = 0, latest = 0; rank < recording.ranks; ++rank) {
    if (latest + 1 < given && traces[latest + 1].rank == rank) ++latest;
    trace_of_rank.push_back(repeats ? rank % given : latest);
  }
  return trace_of_rank;
}

class Usher {
 public:
  explicit Usher(const Recording& recording)
      : recording_(recording),
        seating_{.trace_of_rank = choose_traces(recording),
                 .family_of_group = std::vector(recording.groups.size(), -1)} {}

  Seating run() {
    // By trace: the first transfer in each of its groups.
    std::vector<std::map<int, const Transfer*>> uses;
    for (const RankTrace& trace : recording_.traces) {
      uses.emplace_back();
      for (const Transfer& transfer : trace.transfers) {
        if (uses.back().emplace(transfer.group, &transfer).second) add_group(trace, transfer);
      }
    }
    for (int rank = 0; rank < recording_.ranks; ++rank) {
      const int trace = seating_.trace_of_rank[rank];
      for (const auto& use : uses[trace]) seat(rank, recording_.traces[trace], *use.second);
    }
    return std::move(seating_);
  }

 private:
  [[noreturn]] void fail(const RankTrace& trace, const Transfer& use, std::string_view why) const {
    const ProcessGroup& group = recording_.groups[use.group];
    throw InputError(fmt::format("{}: its group '{}' (ranks {}) {}", trace.where(use), group.name,
                                 format_index_list(group.members), why));
  }

  [[nodiscard]] bool in_cluster(int rank) const { return rank >= 0 && rank < recording_.ranks; }

  int family_for(const ProcessGroup& group) {
    const auto [entry, added] = family_named_.try_emplace(group.family, seating_.families.size());
    if (added) {
      seating_.families.push_back({.name = group.family,
                                   .part = group.part,
                                   .waiting_part = default_waiting_part(group.part)});
      seated_.emplace_back();
    }
    return entry->second;
  }

  /// Adds a group to a family, unless some of its seats are taken or do not exist.
  bool take_seats(int family, const std::vector<int>& members) {
    const auto is_free = [&](int rank) {
      return in_cluster(rank) && !seated_[family].contains(rank);
    };
    if (!std::ranges::all_of(members, is_free)) return false;
    seated_[family].insert(members.begin(), members.end());
    seating_.families[family].members.push_back(members);
    return true;
  }

  void add_group(const RankTrace& trace, const Transfer& use) {
    const ProcessGroup& group = recording_.groups[use.group];
    if (std::ranges::count(group.members, trace.rank) == 0) {
      fail(trace, use, fmt::format("does not hold rank {}", trace.rank));
    }
    int& family = seating_.family_of_group[use.group];
    if (family >= 0) return;
    if (!std::ranges::all_of(group.members, [this](int rank) { return in_cluster(rank); })) {
      fail(trace, use, fmt::format("does not fit cluster.gpus, which is {}", recording_.ranks));
    }
    if (std::set(group.members.begin(), group.members.end()).size() != group.members.size()) {
      fail(trace, use, "lists a rank twice");
    }
    family = family_for(group);
    if (!take_seats(family, group.members)) fail(trace, use, "has other members in another file");
  }

  void seat(int rank, const RankTrace& trace, const Transfer& use) {
    const int family = seating_.family_of_group[use.group];
    if (seated_[family].contains(rank)) return;
    const std::vector<int>& members = recording_.groups[use.group].members;
    for (const int counterpart : members) {
      std::vector<int> shifted = members;
      for (int& member : shifted) member += rank - counterpart;
      if (take_seats(family, shifted)) return;
    }
    fail(trace, use,
         fmt::format("has no copy that would let rank {} mirror rank {}; give that rank's trace",
                     rank, trace.rank));
  }

  const Recording& recording_;
  Seating seating_;
  std::map<std::string, int> family_named_;
  std::vector<std::set<int>> seated_;  ///< By family.
};

}  // namespace

Seating seat_ranks(const Recording& recording) {
  return Usher(recording).run();
}

}  // namespace weft::workload::recorded
